#include <QActionGroup>
#include <QMenuBar>
#include <QMessageBox>
#include <QUndoGroup>

#include "ui/base/appearance.h"
#include "ui/draft/launch_bar.h"
#include "ui/main_window.h"
#include "ui/model/model_page.h"
#include "ui/start/runtime_dialog.h"

namespace wavtune {

void MainWindow::addFileMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&File"));
    menu->addAction(tr("&New run"), QKeySequence::New, this, &MainWindow::startNewRun);
    menu->addAction(tr("&Open a run…"), QKeySequence::Open, this, &MainWindow::chooseRunFolder);
    menu->addAction(tr("Try the &demo"), session_, &RunSession::startDemo);
    menu->addSeparator();
    menu->addAction(tr("&Import a config…"), Qt::CTRL | Qt::Key_I, this, &MainWindow::chooseConfig);
    QAction* exporting = menu->addAction(tr("&Export config…"), Qt::CTRL | Qt::Key_E, this, [this] {
        if (!showsDraft()) {
            showPage(model_);  // It is the draft that is exported, not the run that is open.
        }
        launchBar_->request(LaunchBar::Action::Export);
    });
    connect(setup_, &RunSetup::changed, exporting,
            [this, exporting] { exporting->setEnabled(setup_->data().isChosen()); });
    menu->addSeparator();
    menu->addAction(tr("&Quit"), Qt::CTRL | Qt::Key_Q, this, &QWidget::close);
}

void MainWindow::addEditMenu() {
    // Undo works only while a set-up page is shown, so that a key never changes something out of sight.
    auto* stacks = new QUndoGroup(this);
    stacks->addStack(&setup_->draft().undoStack());
    connect(pageList_, &QListWidget::currentRowChanged, stacks, [this, stacks] {
        stacks->setActiveStack(showsDraft() ? &setup_->draft().undoStack() : nullptr);
    });
    QAction* undo = stacks->createUndoAction(this);
    QAction* redo = stacks->createRedoAction(this);
    undo->setShortcut(QKeySequence::Undo);
    redo->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});

    QMenu* menu = menuBar()->addMenu(tr("&Edit"));
    menu->addActions({undo, redo});
    menu->addSeparator();
    menu->addAction(tr("All &options"), Qt::CTRL | Qt::Key_Comma, this, [this] {
        showPage(model_);
        model_->showAllOptions();
    });
    menu->addAction(tr("Read the &data and the model again"), Qt::Key_F5, setup_, &RunSetup::reload);
}

void MainWindow::addViewMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&View"));
    for (int row = 0; row < pages_->count(); ++row) {
        const QKeySequence keys(QString("Ctrl+%1").arg(row + 1));
        pageList_->item(row)->setToolTip(keys.toString(QKeySequence::NativeText));
        menu->addAction(pageList_->item(row)->text(), keys, this,
                        [this, row] { enterPage(pages_->widget(row)); });
    }
    menu->addSeparator();
    auto* schemes = new QActionGroup(this);
    using enum Appearance::Scheme;
    for (const auto& [scheme, title] :
         {std::pair(System, tr("Colours of the &system")), {Light, tr("&Light")}, {Dark, tr("&Dark")}}) {
        QAction* action =
            menu->addAction(title, this, [this, wanted = scheme] { appearance_->choose(wanted); });
        action->setCheckable(true);
        action->setChecked(scheme == appearance_->chosen());
        schemes->addAction(action);
    }
    menu->addSeparator();
    menu->addAction(tr("&Full screen"), Qt::Key_F11, this,
                    [this] { setWindowState(windowState() ^ Qt::WindowFullScreen); });
}

void MainWindow::addRunMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&Run"));
    QAction* start = menu->addAction(tr("Start &training"), Qt::CTRL | Qt::Key_Return, this,
                                     [this] { launchBar_->request(LaunchBar::Action::Start); });
    QAction* enqueue = menu->addAction(tr("Add to &queue"), Qt::CTRL | Qt::SHIFT | Qt::Key_Return, this,
                                       [this] { launchBar_->request(LaunchBar::Action::Queue); });
    menu->addSeparator();
    QAction* save = menu->addAction(tr("Save &now"), session_, &RunSession::save);
    QAction* stop = menu->addAction(tr("&Stop"), session_, &RunSession::stop);
    QAction* resume = menu->addAction(tr("&Resume"), session_, &RunSession::resume);
    const auto enable = [=, this] {
        const bool canLaunch = showsDraft() && setup_->data().isChosen();
        start->setEnabled(canLaunch);
        enqueue->setEnabled(canLaunch);
        save->setEnabled(session_->canSave());
        stop->setEnabled(session_->canStop());
        resume->setEnabled(session_->canResume());
    };
    connect(pageList_, &QListWidget::currentRowChanged, menu, enable);
    connect(setup_, &RunSetup::changed, menu, enable);
    connect(session_, &RunSession::changed, menu, enable);
}

void MainWindow::addHelpMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&Help"));
    menu->addAction(tr("&PyTorch's libraries…"), this, [this] { (new LibTorchDialog(this))->open(); });
    menu->addAction(tr("&About wavtune"), this, [this] {
        QMessageBox::about(
            this, tr("About wavtune"),
            tr("wavtune %1 fine-tunes wav2vec2 speech models.\n\nIt is free software under the GNU "
               "GPL, version 3 or later, and uses Qt %2.")
                .arg(WAVTUNE_VERSION, qVersion()));
    });
}

}  // namespace wavtune
