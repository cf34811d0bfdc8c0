#include "ui/pages/runs/run_upkeep.h"

#include <QDesktopServices>
#include <QDialogButtonBox>
#include <QFile>
#include <QFormLayout>
#include <QLineEdit>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QStandardPaths>

#include "core/base/format.h"
#include "core/commands/host/run_calls.h"

namespace wavtune {
namespace {

constexpr int kStockMilliseconds = 10'000;

void moveRunToTrash(const fs::path& folder) {
    if (train::isGoing(train::summarizeRun(train::RunFolder(folder)).state)) {
        throw InputError("{}", RunUpkeep::tr("The run is going; stop it first.").toStdString());
    }
    // Without this folder, Qt 6.4 makes a trash wherever the program was started.
    fs::create_directories(toPath(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation)));
    if (QFile file(toQString(folder)); !file.moveToTrash()) {
        throw InputError("{}", RunUpkeep::tr("%1 could not be moved to the trash: %2")
                                   .arg(file.fileName(), file.errorString())
                                   .toStdString());
    }
}

}  // namespace

RunUpkeep::RunUpkeep() : QPushButton(tr("&More")), details_(new ElidedLabel("runDetails", "muted")) {
    setObjectName("moreForRun");
    setMenu(new QMenu(this));
    addItem("labelRun", tr("&Rename, or add a note…"), [this] { askForLabel(); });
    show_ = addItem("showRunFolder", tr("&Show the folder"),
                    [this] { QDesktopServices::openUrl(QUrl::fromLocalFile(toQString(run_.folder))); });
    addItem("compareSiblings", tr("&Compare all runs in its folder"),
            [this] { emit siblingsRequested(run_.folder.parent_path()); });
    menu()->addSeparator();
    free_ = addItem("freeCheckpoints", tr("&Free the checkpoints…"), [this] { askToFree(); });
    forget_ = addItem("forgetRun", tr("Take off the &list"), [this] {
        emit changeRequested(
            [folder = run_.folder] { commands::Host::of(folder).call(commands::kForgetRun, folder); });
    });
    bin_ = addItem("binRun", tr("Move to the &trash…"), [this] { askToBin(); });
}

QAction* RunUpkeep::addItem(const char* objectName, const QString& title, const std::function<void()>& act) {
    QAction* action = menu()->addAction(title, this, act);
    action->setObjectName(objectName);
    return action;
}

void RunUpkeep::setRun(const train::RunSummary* run) {
    setEnabled(run != nullptr);
    const train::RunSummary before = std::exchange(run_, run != nullptr ? *run : train::RunSummary());
    if (run_.folder != before.folder || run_.state != before.state || run_.models != before.models) {
        stock_.reset();
        sinceStock_.invalidate();
        measuring_.cancel();
    }
    if (run != nullptr && !measuring_.isRunning() &&
        (!sinceStock_.isValid() || sinceStock_.hasExpired(kStockMilliseconds))) {
        sinceStock_.start();
        measuring_.start(
            [folder = run_.folder] {
                return commands::Host::of(folder).call(commands::kTakeStockOfRun, folder);
            },
            [this](const launch::RunStock& stock) {
                stock_ = stock;
                display();
            },
            [this](const QString& cause) { details_->setText(cause); });
    }
    display();
}

void RunUpkeep::display() {
    const bool isHere = commands::Host::of(run_.folder).isLocal();
    const bool hasEnded = run_.state == train::RunState::Finished || train::isCutShort(run_.state);
    show_->setEnabled(isHere);
    free_->setEnabled(stock_ && stock_->checkpointBytes > 0);
    forget_->setEnabled(!train::isGoing(run_.state));
    bin_->setEnabled(isHere && hasEnded && stock_);
    QStringList parts = {stock_ ? tr("%1 on disk").arg(formatBytes(stock_->bytes).c_str()) : QString(),
                         QString::fromStdString(run_.label.note).simplified()};
    parts.removeAll(QString());
    details_->setText(dotted(parts));
    details_->setToolTip(run_.label.note.empty() ? QString()
                                                 : plainToolTip(QString::fromStdString(run_.label.note)));
}

void RunUpkeep::askForLabel() {
    auto* dialog = new QDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Name and note"));
    auto* name = new QLineEdit(QString::fromStdString(run_.label.name));
    auto* note = new QPlainTextEdit(QString::fromStdString(run_.label.note));
    setNames(name, "runName", tr("Name"));
    setNames(note, "runNote", tr("Note"));
    name->setPlaceholderText(toQString(run_.folder.filename()));
    note->setTabChangesFocus(true);
    auto* buttons = new QDialogButtonBox;
    buttons->addButton(tr("Cancel"), QDialogButtonBox::RejectRole);
    buttons->addButton(namedButton("saveRunLabel", tr("Save"), "primary"), QDialogButtonBox::AcceptRole);
    auto* form = new QFormLayout(dialog);
    form->addRow(plainLabel({}, "", name->accessibleName()), name);
    form->addRow(plainLabel({}, "", note->accessibleName()), note);
    form->addRow(
        paragraphLabel({}, "muted", tr("The folder keeps its name, since other runs may refer to it.")));
    form->addRow(buttons);
    connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    connect(dialog, &QDialog::accepted, this, [this, name, note, folder = run_.folder] {
        const train::RunLabel label{name->text().simplified().toStdString(),
                                    note->toPlainText().trimmed().toStdString()};
        emit changeRequested(
            [folder, label] { commands::Host::of(folder).call(commands::kLabelRun, folder, label); });
    });
    dialog->open();
}

void RunUpkeep::askToFree() {
    confirm(tr("Delete %1 of checkpoints of “%2”?")
                .arg(formatBytes(stock_->checkpointBytes).c_str(), toQString(run_.name())),
            run_.state == train::RunState::Finished
                ? tr("The best and the final model stay. The run can then no longer be trained for longer.")
                : tr("The best model and the newest checkpoint stay, so the run can still be resumed."),
            tr("Delete"),
            [folder = run_.folder] { commands::Host::of(folder).call(commands::kFreeCheckpoints, folder); });
}

void RunUpkeep::askToBin() {
    // It is taken anew, since a correction may have been made a moment ago.
    measuring_.start(
        [folder = run_.folder] { return launch::takeStockOfRun(folder); },
        [this](const launch::RunStock& stock) {
            QStringList facts = {tr("%1 goes there with all that is in it: %2.")
                                     .arg(shortPath(run_.folder), formatBytes(stock.bytes).c_str())};
            if (stock.corrections > 0) {
                facts << tr("That includes your corrections of its clips: %L1.").arg(stock.corrections);
            }
            if (!stock.dependents.empty()) {
                facts << tr(
                    "These runs took their model or data from it, and could then not be repeated, nor "
                    "perhaps resumed:");
            }
            for (const fs::path& dependent : stock.dependents) {
                facts << shortPath(dependent);
            }
            confirm(tr("Move “%1” to the trash?").arg(toQString(run_.name())), facts.join('\n'),
                    tr("Move to the trash"), [folder = run_.folder] { moveRunToTrash(folder); });
        },
        [this](const QString& cause) { details_->setText(cause); });
}

void RunUpkeep::confirm(const QString& question, const QString& facts, const QString& verb,
                        const std::function<void()>& change) {
    auto* box =
        new QMessageBox(QMessageBox::NoIcon, verb, question + "\n\n" + facts, QMessageBox::NoButton, this);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setDefaultButton(box->addButton(tr("Cancel"), QMessageBox::RejectRole));
    QPushButton* agree = box->addButton(verb, QMessageBox::DestructiveRole);
    agree->setObjectName("agreeToChange");
    connect(agree, &QPushButton::clicked, this, [this, change] { emit changeRequested(change); });
    box->open();
}

}  // namespace wavtune
