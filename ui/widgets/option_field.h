#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>

#include "ui/state/draft_options.h"

namespace wavtune {

/// The editor of one option, chosen by its row of the options table. A rejected value's error shows below it.
class OptionField : public QWidget {
    Q_OBJECT

public:
    /// The editor gets `objectName`, and the line with its fault that name plus "Fault".
    OptionField(DraftOptions& draft, const config::OptionSpec& spec, const QString& objectName);

    /// What an empty text field means, in place of the default.
    void setPlaceholder(const QString& text);

private:
    QWidget* makeCheckBox();
    QWidget* makeComboBox();
    QWidget* makeLineEdit();
    void browse(bool forFolder);
    Json typedValue() const;
    void checkTyping();
    void commit(const Json& value);
    void refresh();
    void showFault(const QString& fault);

    DraftOptions& draft_;
    const config::OptionSpec& spec_;
    std::string name_;
    // Exactly one of these three is not null.
    QCheckBox* checkBox_ = nullptr;
    QComboBox* comboBox_ = nullptr;
    QLineEdit* lineEdit_ = nullptr;
    QLabel* fault_;
};

/// A value as a person would type it; empty if it is not set.
QString spellingOf(const Json& value);

}  // namespace wavtune
