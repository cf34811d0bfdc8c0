#pragma once

#include <QComboBox>
#include <QDialog>
#include <QGridLayout>
#include <QLineEdit>

#include "core/config/options.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// Asks which settings to vary, and their values. It deletes itself when it is closed.
class SweepDialog : public QDialog {
    Q_OBJECT

public:
    SweepDialog(config::Options draft, QWidget* parent);

    /// As `--vary` takes them.
    std::vector<std::string> entries() const;

private:
    void addRow(QGridLayout& grid);
    QString suggestedValues(const std::string& option) const;
    void check();

    config::Options draft_;
    std::vector<std::pair<QComboBox*, QLineEdit*>> rows_;
    QLabel* outcome_;
    QPushButton* start_;
};

}  // namespace wavtune
