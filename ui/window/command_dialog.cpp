#include "ui/window/command_dialog.h"

#include <QDialogButtonBox>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/remote_paths.h"
#include "core/commands/export/exported_folder.h"

namespace wavtune {

CommandDialog::Form CommandDialog::exportForm(const QString& run) {
    return {
        "export",
        tr("Export model"),
        tr("Writes the run's best model into a new folder that holds none of your recordings, texts or "
           "paths."),
        {{tr("Run"), {}, QFileDialog::Directory, run}, {tr("New folder"), "--output_dir"}},
        {{tr("Half the size, in half precision"), "--weights=fp16"},
         {tr("A quarter of the size, in int8, which only wavtune loads"), "--weights=int8"},
         {tr("Also as ONNX, for phones and other programs"), "--onnx"},
         {tr("With its language model, which reveals much of the training text"), "--with_language_model"}}};
}

CommandDialog::Form CommandDialog::publishingForm(const QString& /*run*/) {
    const auto listFiles = [](const fs::path& folder) {
        const auto manifest = commands::ExportManifest::of(fs::weakly_canonical(folder));
        if (!manifest) {
            throw InputError("{}", tr("Choose a folder that Export model has written.").toStdString());
        }
        QStringList lines = {tr("These files will be uploaded:")};
        for (const std::string& file : manifest->files) {
            lines << QString::fromStdString(
                fmt::format("{} ({})", file, formatBytes(openRegularFile(folder / file).size)));
        }
        return lines.join('\n');
    };
    return {
        "export",
        tr("Publish model"),
        tr("Uploads an exported model to a private repository on Hugging Face. If it is interrupted, start "
           "it again."),
        {{tr("Exported folder")},
         {tr("Repository (owner/name)"), "--hub_model_id", std::nullopt},
         {tr("Access token"), {}, std::nullopt, {}, tr("The one that this computer has saved"), "HF_TOKEN"}},
        {{tr("Anyone may download it"), "--hub_private_repo=false"}},
        {"--push_to_hub"},
        listFiles};
}

CommandDialog::Form CommandDialog::languageModelForm(const QString& run) {
    return {"lm",
            tr("Build a language model"),
            tr("A language model favours likely words. It is tuned on the run's held-out clips, and the "
               "run's models "
               "use it if it helps there."),
            {{tr("Run"), {}, QFileDialog::Directory, run},
             {tr("Text"), "--ngram_text", QFileDialog::ExistingFile, {}, tr("The run's training text")}}};
}

CommandDialog::Form CommandDialog::alignmentForm(const QString& run) {
    return {
        "align",
        tr("Align a text with its recording"),
        tr("Cuts a long recording whose transcript has no times into clips. Then choose the output folder's "
           "clips.jsonl on the Data page."),
        {{tr("Recording"), {}, QFileDialog::ExistingFile},
         {tr("Text"), {}, QFileDialog::ExistingFile, {}, tr("The .txt file beside the recording")},
         {tr("Model"), "--model_name_or_path", QFileDialog::Directory, run},
         {tr("Output folder"), "--output_dir"}}};
}

CommandDialog::Form CommandDialog::locatingForm(const QString& run) {
    return {
        "locate",
        tr("Locate moved recordings"),
        tr("Finds a run's recordings by their content, so that its clips play and keep their corrections."),
        {{tr("Run"), {}, QFileDialog::Directory, run}, {tr("They are now in")}}};
}

CommandDialog::CommandDialog(const QString& program, const Form& form, QWidget* parent)
    : QDialog(parent),
      form_(form),
      preview_(paragraphLabel("commandPreview", "muted")),
      output_(new CommandView(program)),
      start_(namedButton("startCommand", tr("Start"), "primary")) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(form.title);
    setMinimumWidth(90 * fontMetrics().horizontalAdvance('0'));
    auto* layout = new QFormLayout(this);
    layout->addRow(paragraphLabel({}, "muted", form.explanation));
    for (const Field& field : form.fields) {
        addField(*layout, field);
    }
    for (const auto& [title, argument] : form.switches) {
        QCheckBox* box = switches_.emplace_back(new QCheckBox(title));
        layout->addRow(box);
        connect(box, &QCheckBox::clicked, this,
                [this, index = switches_.size() - 1] { clearRivalsOf(index); });
    }
    layout->addRow(preview_);
    preview_->setVisible(static_cast<bool>(form.preview));
    auto* buttons = new QDialogButtonBox;
    buttons->addButton(tr("Close"), QDialogButtonBox::RejectRole);
    buttons->addButton(start_, QDialogButtonBox::AcceptRole);
    layout->addRow(output_);
    layout->addRow(buttons);
    connect(buttons, &QDialogButtonBox::accepted, this, &CommandDialog::start);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(output_, &CommandView::stateChanged, this, &CommandDialog::check);
    check();
}

void CommandDialog::addField(QFormLayout& layout, const Field& field) {
    auto* editor = new QLineEdit(field.value);
    setNames(editor, QString("commandField%1").arg(editors_.size()), field.title);
    editor->setPlaceholderText(field.whenEmpty);
    editors_ << editor;
    editor->setEchoMode(field.variable.isEmpty() ? QLineEdit::Normal : QLineEdit::Password);
    QPushButton* choose = namedButton({}, tr("Choose…"));
    choose->setAutoDefault(false);
    auto* row = new QHBoxLayout;
    row->addWidget(editor, 1);
    row->addWidget(choose);

    layout.addRow(plainLabel({}, "", field.title), row);
    choose->setVisible(field.mode.has_value());
    connect(editor, &QLineEdit::textChanged, this, &CommandDialog::check);
    connect(choose, &QPushButton::clicked, this, [this, editor, field] {
        connect(openFileDialog(this, field.title, *field.mode), &QFileDialog::fileSelected, editor,
                &QLineEdit::setText);
    });
}

void CommandDialog::clearRivalsOf(qsizetype chosen) {
    const auto optionOf = [this](qsizetype index) { return form_.switches[index].second.section('=', 0, 0); };
    for (qsizetype index = 0; index < switches_.size(); ++index) {
        if (index != chosen && optionOf(index) == optionOf(chosen)) {
            switches_[index]->setChecked(false);
        }
    }
}

void CommandDialog::check() {
    bool isComplete = true;
    for (const QLineEdit* editor : editors_) {
        isComplete = isComplete && !(editor->text().trimmed() + editor->placeholderText()).isEmpty();
    }
    try {
        const fs::path first = expandHome(toPath(editors_.front()->text().trimmed()));
        preview_->setText(form_.preview && !first.empty() ? form_.preview(first) : QString());
    } catch (const std::exception& error) {
        preview_->setText(error.what());
        isComplete = false;
    }
    start_->setEnabled(isComplete && !output_->isRunning());
}

void CommandDialog::start() {
    QStringList arguments = {form_.command};
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (qsizetype index = 0; index < editors_.size(); ++index) {
        const fs::path value = expandHome(toPath(editors_[index]->text().trimmed()));
        const QString& flag = form_.fields[index].flag;
        if (const QString& variable = form_.fields[index].variable; !value.empty() && !variable.isEmpty()) {
            environment.insert(variable, toQString(value));
        } else if (!value.empty()) {
            // A whole path is never taken for an option.
            const bool isRemote = isHostName(value.native().substr(0, value.native().find(':'))) &&
                                  value.native().find(':') != std::string::npos;
            arguments << (flag.isEmpty() ? toQString(isRemote ? value : fs::absolute(value))
                                         : flag + '=' + toQString(value));
        }
    }
    for (qsizetype index = 0; index < switches_.size(); ++index) {
        if (switches_[index]->isChecked()) {
            arguments << form_.switches[index].second;
        }
    }
    output_->run(arguments + form_.arguments, environment);
}

}  // namespace wavtune
