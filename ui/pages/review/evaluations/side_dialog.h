#pragma once

#include <functional>

#include <QComboBox>
#include <QDialog>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>

#include "core/launch/control/side_evaluation.h"

namespace wavtune {

/// Asks which model is to evaluate which dataset, and where.
class SideDialog : public QDialog {
    Q_OBJECT

public:
    struct Offer {
        std::vector<std::string> models;  ///< the first is proposed
        bool runHasData = false;
        bool findsBadLabels = false;
        bool takesTrainingData = false;
    };

    SideDialog(const Offer& offer, QWidget* parent);

    launch::SideRequest request() const;

private:
    void addDataRows(QFormLayout& form);
    void addLanguageModelRow(QFormLayout& form);
    /// A button that lets the user pick, and hands over what was picked.
    QPushButton* pickButton(const QString& text, const QString& title, QFileDialog::FileMode mode,
                            const std::function<void(const QStringList&)>& picked);
    void check();

    Offer offer_;
    QComboBox* model_;
    QLineEdit* data_;
    QLineEdit* split_ = nullptr;
    QLineEdit* languageModel_ = nullptr;
    QComboBox* device_;
    QPushButton* start_;
};

}  // namespace wavtune
