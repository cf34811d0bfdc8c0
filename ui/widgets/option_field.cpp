#include "ui/widgets/option_field.h"

#include <QFileDialog>
#include <QMenu>
#include <QWheelEvent>

#include "core/base/error.h"
#include "core/commands/ssh/host.h"
#include "ui/widgets/controls.h"

namespace wavtune {
namespace {

bool takesPath(const config::OptionSpec& spec) {
    return spec.type == config::OptionType::Path || spec.type == config::OptionType::PathOrName;
}

}  // namespace

QString spellingOf(const Json& value) {
    if (value.is_array()) {
        QStringList items;
        for (const Json& item : value) {
            items << spellingOf(item);
        }
        return items.join(' ');
    }
    if (value.is_number_float()) {
        return QString::fromStdString(fmt::format("{}", value.get<double>()));
    }
    return QString::fromStdString(value.is_null() ? "" : asText(value));
}

OptionField::OptionField(DraftOptions& draft, const config::OptionSpec& spec, const QString& objectName)
    : draft_(draft), spec_(spec), name_(spec.name), fault_(paragraphLabel(objectName + "Fault", "error")) {
    const bool isFlag = spec.type == config::OptionType::Flag;
    QWidget* editor = isFlag && !spec.fallback.is_null() ? makeCheckBox()
                      : isFlag || !spec.choices.empty()  ? makeComboBox()
                                                         : makeLineEdit();
    setNames(editor, objectName, QString::fromStdString(name_));
    editor->setAccessibleDescription(QString::fromUtf8(spec.help));
    setFocusProxy(editor);

    auto* row = new QHBoxLayout;
    row->setSpacing(6);
    row->addWidget(editor, 1);
    if (!spec.unit.empty()) {
        QLabel* unit = plainLabel({}, "muted", QString::fromUtf8(spec.unit));
        row->addWidget(unit);
    }
    if (takesPath(spec)) {
        auto* menu = new QMenu(this);
        menu->addAction(tr("Choose a folder…"), this, [this] { browse(true); });
        menu->addAction(tr("Choose a file…"), this, [this] { browse(false); });
        QPushButton* button = namedButton(objectName + "Browse", tr("Browse"));
        button->setAccessibleName(tr("Browse for %1").arg(name_.c_str()));
        if (name_.ends_with("_file")) {  // A dataset may be a file or a folder.
            button->setMenu(menu);
        } else {
            connect(button, &QPushButton::clicked, this, [this] { browse(true); });
        }
        row->addWidget(button);
    }
    auto* layout = marginlessLayout<QVBoxLayout>(this, /*spacing=*/2);
    layout->addLayout(row);
    layout->addWidget(fault_);
    connect(&draft, &DraftOptions::changed, this, &OptionField::refresh);
    refresh();
}

void OptionField::setPlaceholder(const QString& text) {
    lineEdit_->setPlaceholderText(text);
}

QWidget* OptionField::makeCheckBox() {
    checkBox_ = new QCheckBox;
    connect(checkBox_, &QCheckBox::clicked, this, [this](bool isOn) { commit(isOn); });
    return checkBox_;
}

QWidget* OptionField::makeComboBox() {
    comboBox_ = new Steady<QComboBox>;
    if (spec_.fallback.is_null()) {
        comboBox_->addItem(tr("not set"), QString());
    }
    static const std::vector<std::string_view> kFlagChoices = {"true", "false"};
    for (const std::string_view choice :
         spec_.type == config::OptionType::Flag ? kFlagChoices : spec_.choices) {
        if (choice != "int8") {  // Nothing can be trained in it.
            comboBox_->addItem(QString::fromUtf8(choice), QString::fromUtf8(choice));
        }
    }
    connect(comboBox_, &QComboBox::activated, this, [this] {
        const std::string choice = comboBox_->currentData().toString().toStdString();
        commit(choice.empty() ? Json() : Json(choice));
    });
    return comboBox_;
}

QWidget* OptionField::makeLineEdit() {
    lineEdit_ = new QLineEdit;
    const QString fallback = spellingOf(spec_.fallback);
    lineEdit_->setPlaceholderText(fallback.isEmpty() ? tr("not set") : fallback);
    if (name_ == "token") {
        lineEdit_->setEchoMode(QLineEdit::Password);
    }
    connect(lineEdit_, &QLineEdit::textEdited, this, &OptionField::checkTyping);
    connect(lineEdit_, &QLineEdit::editingFinished, this, [this] {
        if (lineEdit_->isModified()) {
            commit(typedValue());
        }
    });
    return lineEdit_;
}

void OptionField::browse(bool forFolder) {
    const QString title = QString::fromStdString(name_);
    const QString path = forFolder ? QFileDialog::getExistingDirectory(this, title, lineEdit_->text())
                                   : QFileDialog::getOpenFileName(this, title, lineEdit_->text());
    if (!path.isEmpty()) {
        commit(toPath(path).native());
    }
}

Json OptionField::typedValue() const {
    const QString text = lineEdit_->text().trimmed();
    if (text.isEmpty()) {
        return nullptr;
    }
    if (spec_.type != config::OptionType::List) {
        return takesPath(spec_) ? commands::resolveAddedHost(text.toStdString()) : text.toStdString();
    }
    Json items = Json::array();
    for (const QString& item : text.split(' ', Qt::SkipEmptyParts)) {
        items.push_back(item.toStdString());
    }
    return items;
}

void OptionField::checkTyping() {
    try {
        if (!takesPath(spec_)) {  // Any text is a path, and resolving one may wait for a disk.
            config::Options().set(name_, typedValue());
        }
        showFault({});
    } catch (const InputError& error) {
        showFault(error.what());
    }
}

void OptionField::commit(const Json& value) {
    if (lineEdit_ != nullptr) {
        lineEdit_->setModified(false);
    }
    try {
        draft_.set(name_, value);
    } catch (const InputError& error) {
        draft_.setFault(name_, error.what());
    }
}

void OptionField::refresh() {
    if (lineEdit_ != nullptr && lineEdit_->isModified()) {
        return;  // Someone is typing.
    }
    const auto fault = draft_.faults().find(name_);
    showFault(fault == draft_.faults().end() ? QString() : fault->second);
    const Json& value = draft_.options().value(name_);
    if (checkBox_ != nullptr) {
        checkBox_->setChecked(value == true);
    } else if (comboBox_ != nullptr) {
        comboBox_->setCurrentIndex(comboBox_->findData(spellingOf(value)));
    } else if (fault == draft_.faults().end()) {
        // Setting even the same text clears the field's own history, so that Ctrl+Z reaches the draft's.
        lineEdit_->setText(takesPath(spec_) && value.is_string() ? toQString(shownPath(asText(value)))
                                                                 : spellingOf(value));
        lineEdit_->setToolTip(takesPath(spec_) && !value.is_null() ? plainToolTip(lineEdit_->text())
                                                                   : QString());
    }
}

void OptionField::showFault(const QString& fault) {
    showIfAny(fault_, fault);
    if (lineEdit_ != nullptr) {
        setLook(lineEdit_, fault.isEmpty() ? "" : "invalid");
    }
}

}  // namespace wavtune
