#include "ui/window/export_dialog.h"

#include <fmt/format.h>

#include <QClipboard>
#include <QFontDatabase>
#include <QGuiApplication>
#include <QLineEdit>

#include "core/base/shell_word.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/option_field.h"

namespace wavtune {
namespace {

QString commandFor(const fs::path& file, const Options& options) {
    std::string command = "wavtune train " + shellWord(file.native());
    // These options apply to one launch only, so a config file never holds them.
    for (const OptionSpec& spec : optionTable()) {
        if (!spec.saved && spec.group == OptionGroup::Output && options.value(spec.name) != spec.fallback) {
            command += fmt::format(" --{} {}", spec.name,
                                   shellWord(spellingOf(options.value(spec.name)).toStdString()));
        }
    }
    return QString::fromStdString(command);
}

}  // namespace

ExportDialog::ExportDialog(const fs::path& file, const Options& options, QWidget* parent) : QDialog(parent) {
    setObjectName("exportDialog");
    setWindowTitle(tr("Config exported"));
    setAttribute(Qt::WA_DeleteOnClose);
    setMinimumWidth(fontMetrics().averageCharWidth() * 96);

    auto* command = new QLineEdit(commandFor(file, options));
    setNames(command, "exportCommand", tr("Command"));
    command->setReadOnly(true);
    command->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    command->setCursorPosition(0);
    QPushButton* copy = namedButton("copyCommand", tr("Copy"), "primary");
    QPushButton* close = namedButton("closeExport", tr("Close"));
    QLabel* remarks = paragraphLabel(
        "exportRemarks", "muted",
        tr("The run goes to %1; add --output_dir to choose another folder. Paths near the file are relative "
           "to it, so move them along with it.")
                .arg(shortPath(options.text("output_dir"))) +
            (options.has("token") ? " " + tr("The token is not in the file: set HF_TOKEN where it runs.")
                                  : ""));

    auto* row = new QHBoxLayout;
    row->addWidget(command, 1);
    row->addWidget(copy);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(18, 16, 18, 14);
    layout->setSpacing(10);
    layout->addWidget(headingLabel(tr("This command runs it without the window"), 1.15));
    layout->addLayout(row);
    layout->addWidget(remarks);
    layout->addWidget(close, 0, Qt::AlignTrailing);
    connect(close, &QPushButton::clicked, this, &QDialog::accept);
    connect(copy, &QPushButton::clicked, this, [command, copy] {
        QGuiApplication::clipboard()->setText(command->text());
        copy->setText(tr("Copied"));
    });
}

}  // namespace wavtune
