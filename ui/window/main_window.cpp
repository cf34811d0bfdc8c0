#include "ui/window/main_window.h"

#include <QActionGroup>
#include <QDropEvent>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QUndoGroup>

#include "core/commands/host/draft_calls.h"
#include "ui/base/appearance.h"
#include "ui/pages/data/data_page.h"
#include "ui/pages/devices/devices_page.h"
#include "ui/pages/model/model_page.h"
#include "ui/pages/monitor/monitor_page.h"
#include "ui/pages/review/review_page.h"
#include "ui/pages/runs/runs_page.h"
#include "ui/pages/start/start_page.h"
#include "ui/pages/transcribe/transcribe_page.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/host_file_dialog.h"
#include "ui/window/command_dialog.h"
#include "ui/window/host_chooser.h"
#include "ui/window/launch_bar.h"
#include "ui/window/libtorch_dialog.h"
#include "ui/window/manual_window.h"

namespace wavtune {
namespace {

constexpr const char* kGeometrySetting = "window/geometry";

std::vector<std::string> draggedPaths(const QDropEvent& event) {
    std::vector<std::string> paths;
    for (const QUrl& url : event.mimeData()->urls()) {
        if (url.isLocalFile()) {
            paths.push_back(toPath(url.toLocalFile()));
        }
    }
    return paths;
}

}  // namespace

MainWindow::MainWindow(const fs::path& trainer, const std::string& nvmlLibrary)
    : appearance_(new Appearance(this)),
      host_(new ChosenHost(this)),
      openRun_(new OpenRun(trainer, this)),
      newRun_(new NewRun(*host_, nvmlLibrary, this)),
      pageList_(new QListWidget),
      pages_(new QStackedWidget),
      launchBar_(new LaunchBar(*newRun_, *openRun_)),
      start_(new StartPage(*host_)),
      data_(new DataPage(*newRun_)),
      model_(new ModelPage(*newRun_)),
      review_(new ReviewPage(*openRun_)),
      transcribe_(new TranscribePage(*openRun_)) {
    setWindowTitle("wavtune");
    setWindowIcon(applicationIcon());
    setStyleSheet(Theme::current().styleSheet());
    setAcceptDrops(true);
    if (!restoreGeometry(QSettings().value(kGeometrySetting).toByteArray())) {
        resize(QSize(1280, 720).boundedTo(screen()->availableSize()));
    }

    setCentralWidget(new QWidget);
    auto* layout = new QGridLayout(centralWidget());
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(makeSideBar(), 0, 0, 2, 1);
    layout->addWidget(pages_, 0, 1);
    layout->setRowStretch(0, 1);
    pages_->setObjectName("pages");
    pages_->setContentsMargins(16, 12, 16, 12);
    addPages();
    layout->addWidget(launchBar_, 1, 1);  // After the pages, so that Tab reaches it last.
    connect(pageList_, &QListWidget::currentRowChanged, this, [this](int row) {
        pages_->setCurrentIndex(row);
        launchBar_->setVisible(showsDraft());
    });
    addFileMenu();
    addEditMenu();
    addViewMenu();
    addRunMenu();
    addToolsMenu();
    addHelpMenu();
    enterPage(start_);
}

MainWindow::~MainWindow() {
    delete takeCentralWidget();  // The pages refer to the new run and the open run, so they are destroyed
                                 // first.
}

void MainWindow::addPages() {
    auto* devices = new DevicesPage(*newRun_);
    auto* monitor = new MonitorPage(*openRun_);
    auto* runs = new RunsPage(*openRun_, *host_);

    addPage(start_, tr("Start"), Glyph::Home);
    addPage(data_, tr("Data"), Glyph::Table, PageKind::Setup);
    addPage(model_, tr("Model"), Glyph::Layers, PageKind::Setup);
    addPage(devices, tr("Devices"), Glyph::Chip, PageKind::Setup);
    addPage(monitor, tr("Monitor"), Glyph::Curve);
    addPage(review_, tr("Review"), Glyph::Wave);
    addPage(runs, tr("Runs"), Glyph::Folder);
    addPage(transcribe_, tr("Transcribe"), Glyph::Microphone);

    connect(start_, &StartPage::newRunRequested, this, &MainWindow::startNewRun);
    connect(start_, &StartPage::demoRequested, this, &MainWindow::startDemo);
    connect(start_, &StartPage::openRequested, this, &MainWindow::chooseRunFolder);
    connect(start_, &StartPage::importRequested, this, &MainWindow::chooseConfig);
    connect(model_, &ModelPage::importRequested, this, &MainWindow::chooseConfig);
    connect(start_, &StartPage::runChosen, this,
            [this](const QString& folder) { openRun_->open(toPath(folder)); });
    connect(monitor, &MonitorPage::reviewRequested, this, [this] { showPage(review_); });
    connect(runs, &RunsPage::draftRequested, this, [this](const config::Options& options) {
        newRun_->adopt(tr("copy of a run's settings"), options);
        enterPage(model_);
    });

    connect(runs, &RunsPage::comparisonRequested, this,
            [this](const fs::path& baseline, const fs::path& run) {
                const auto compare = [this, baseline, run] {
                    if (openRun_->folder().root() == run) {
                        enterPage(review_);
                        review_->compareWith(baseline);
                    }
                };
                connect(openRun_, &OpenRun::opened, this, compare, Qt::SingleShotConnection);
                openRun_->open(run);
            });

    connect(transcribe_, &TranscribePage::newRunRequested, this, [this](const fs::path& manifest) {
        startNewRun();
        newRun_->chooseData(manifest);
    });
    connect(openRun_, &OpenRun::refused, this, &MainWindow::refuse);
    connect(launchBar_, &LaunchBar::sweepStarted, this, [this, runs] { showPage(runs); });
    connect(openRun_, &OpenRun::queued, this, [this, runs] { showPage(runs); });
    connect(openRun_, &OpenRun::opened, this, [this, monitor] {
        setWindowTitle(tr("%1 – wavtune").arg(toQString(openRun_->folder().root().filename())));
        enterPage(monitor);
    });
    connect(openRun_, &OpenRun::finished, this, [this] {
        if (openRun_->isDemo()) {
            showPage(review_);
        }
    });
}

QWidget* MainWindow::makeSideBar() {
    setNames(pageList_, "pageList", tr("Pages"));
    pageList_->setIconSize({20, 20});
    pageList_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setLook(pageList_, "pages");

    auto* brand = new QHBoxLayout;
    brand->setContentsMargins(6, 0, 0, 10);
    brand->addWidget(iconView(applicationIcon(), 28));
    brand->addWidget(headingLabel("wavtune", 1.25), 1);

    QLabel* outlives =
        paragraphLabel("outlivesHint", "muted", tr("The run goes on if you close this window."));
    outlives->setMargin(6);
    outlives->hide();
    connect(openRun_, &OpenRun::changed, outlives,
            [this, outlives] { outlives->setVisible(openRun_->canStop()); });

    auto* bar = new QFrame;
    setLook(bar, "sideBar");
    bar->setFixedWidth(fontMetrics().height() * 11);
    auto* layout = new QVBoxLayout(bar);
    layout->setContentsMargins(10, 16, 10, 10);
    layout->addLayout(brand);
    layout->addWidget(pageList_, 1);
    layout->addWidget(outlives);
    layout->addWidget(new HostChooser(*host_));
    return bar;
}

void MainWindow::addPage(QWidget* page, const QString& title, Glyph glyph, PageKind kind) {
    if (kind == PageKind::Setup) {
        setupPages_ << page;
    }
    page->setAccessibleName(title);
    pages_->addWidget(page);
    pageList_->addItem(new QListWidgetItem(glyphIcon(glyph, &Theme::muted), title));
}

void MainWindow::showPage(QWidget* page) {
    start_->showRefusal({});
    pageList_->setCurrentRow(pages_->indexOf(page));
}

void MainWindow::enterPage(QWidget* page) {
    showPage(page);
    page->setFocus();
}

void MainWindow::open(const fs::path& path) {
    const commands::Host host = commands::Host::of(path);
    const auto route = [this, host, path](commands::PathKind kind) {
        if (!host.isLocal()) {
            host_->choose(host);
            // Configs are imported, and recordings transcribed, only from this computer.
            kind = kind == commands::PathKind::Model || kind == commands::PathKind::Data
                       ? kind
                       : commands::PathKind::Run;
        }
        switch (kind) {
        case commands::PathKind::Run:
            openRun_->open(path);
            break;
        case commands::PathKind::Config:
            importConfig(path);
            break;
        case commands::PathKind::Model:
            newRun_->chooseModel(path);
            enterPage(model_);
            break;
        case commands::PathKind::Archive:
            transcribe_->openArchive(path);
            enterPage(transcribe_);
            break;
        case commands::PathKind::Audio:
        case commands::PathKind::Data:
            if (kind == commands::PathKind::Audio ||
                (pages_->currentWidget() == transcribe_ && host.isLocal())) {
                showPage(transcribe_);
                transcribe_->add({path});
                break;
            }
            newRun_->chooseData(path);
            enterPage(data_);
            break;
        }
    };
    opening_.start([host, path] { return host.call(commands::kKindOfPath, path); }, route,
                   [this](const QString& cause) { refuse(cause); });
}

void MainWindow::startDemo() {
    LibTorchDialog::require(this, [this] { openRun_->startDemo(); });
}

void MainWindow::showManual() {
    if (manual_ == nullptr) {
        manual_ = new ManualWindow(this);
    }
    manual_->show();
    manual_->raise();
    manual_->activateWindow();
}

void MainWindow::startNewRun() {
    newRun_->startAfresh();
    enterPage(data_);
}

void MainWindow::chooseRunFolder() {
    if (!host_->host().isLocal()) {
        connect(HostFileDialog::ask(host_->host(), tr("Open a run"), this), &HostFileDialog::chosen, this,
                &MainWindow::open);
    } else if (const QString folder = QFileDialog::getExistingDirectory(this, tr("Open a run"));
               !folder.isEmpty()) {
        open(toPath(folder));
    }
}

void MainWindow::chooseConfig() {
    const QString file =
        QFileDialog::getOpenFileName(this, tr("Import a config"), {}, tr("Configs (*.json);;All files (*)"));
    if (!file.isEmpty()) {
        importConfig(toPath(file));
    }
}

void MainWindow::importConfig(const fs::path& file) {
    opening_.start(
        [file, draft = newRun_->options(), worldSize = std::ssize(newRun_->devices().chosen())] {
            return launch::importOptions(file, draft, std::max<int64_t>(1, worldSize));
        },
        [this, file](const launch::ImportedOptions& imported) {
            newRun_->adoptImport(file, imported);
            if (imported.notes.empty()) {
                enterPage(data_);
            } else {
                showPage(model_);
                model_->showRecipes();
            }
        },
        [this](const QString& cause) { refuse(cause); });
}

void MainWindow::refuse(const QString& cause) {
    if (showsDraft()) {
        launchBar_->refuse(cause);
    } else {
        showPage(start_);
        start_->showRefusal(withControlsNamed(cause));
    }
}

bool MainWindow::event(QEvent* event) {
    if (event->type() == QEvent::ApplicationPaletteChange) {
        setStyleSheet(Theme::current().styleSheet());
    }
    return QMainWindow::event(event);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    QSettings().setValue(kGeometrySetting, saveGeometry());
    QMainWindow::closeEvent(event);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    // Only the Transcribe page takes several.
    if (const size_t count = draggedPaths(*event).size();
        count == 1 || (count > 1 && transcribe_->isVisible())) {
        event->setDropAction(Qt::CopyAction);  // A move would have the file manager delete the original.
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    const std::vector<std::string> paths = draggedPaths(*event);
    paths.size() == 1 ? open(paths.front()) : transcribe_->add(paths);
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

void MainWindow::addFileMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&File"));
    menu->addAction(tr("&New run"), QKeySequence::New, this, &MainWindow::startNewRun);
    menu->addAction(tr("&Open a run…"), QKeySequence::Open, this, &MainWindow::chooseRunFolder);
    menu->addAction(tr("Try the &demo"), this, &MainWindow::startDemo);
    menu->addSeparator();
    menu->addAction(tr("&Import a config…"), Qt::CTRL | Qt::Key_I, this, &MainWindow::chooseConfig);
    QAction* exporting = menu->addAction(tr("&Export config…"), Qt::CTRL | Qt::Key_E, this, [this] {
        if (!showsDraft()) {
            showPage(model_);  // This exports the draft, not the open run.
        }
        launchBar_->request(LaunchBar::Action::Export);
    });
    connect(newRun_, &NewRun::changed, exporting,
            [this, exporting] { exporting->setEnabled(newRun_->data().isChosen()); });
    menu->addSeparator();
    menu->addAction(tr("&Quit"), Qt::CTRL | Qt::Key_Q, this, &QWidget::close);
}

void MainWindow::addEditMenu() {
    // Undo works only while a set-up page is shown, so that a key never changes something out of sight.
    auto* stacks = new QUndoGroup(this);
    stacks->addStack(&newRun_->draft().undoStack());
    connect(pageList_, &QListWidget::currentRowChanged, stacks, [this, stacks] {
        stacks->setActiveStack(showsDraft() ? &newRun_->draft().undoStack() : nullptr);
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
    menu->addAction(tr("Read the &data and the model again"), Qt::Key_F5, newRun_, &NewRun::reload);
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
    QAction* sweep =
        menu->addAction(tr("Try se&veral…"), this, [this] { launchBar_->request(LaunchBar::Action::Sweep); });
    menu->addSeparator();
    QAction* save = menu->addAction(tr("Save &now"), openRun_, &OpenRun::save);
    QAction* stop = menu->addAction(tr("&Stop"), openRun_, &OpenRun::stop);
    QAction* resume = menu->addAction(tr("&Resume"), openRun_, &OpenRun::resume);
    const auto enable = [=, this] {
        const bool canLaunch = showsDraft() && newRun_->data().isChosen();
        start->setEnabled(canLaunch);
        enqueue->setEnabled(canLaunch);
        sweep->setEnabled(canLaunch);
        save->setEnabled(openRun_->canSave());
        stop->setEnabled(openRun_->canStop());
        resume->setEnabled(openRun_->canResume());
    };
    connect(pageList_, &QListWidget::currentRowChanged, menu, enable);
    connect(newRun_, &NewRun::changed, menu, enable);
    connect(openRun_, &OpenRun::changed, menu, enable);
}

void MainWindow::addToolsMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&Tools"));
    for (const auto formOf :
         {CommandDialog::exportForm, CommandDialog::publishingForm, CommandDialog::languageModelForm,
          CommandDialog::alignmentForm, CommandDialog::locatingForm}) {
        const CommandDialog::Form form = formOf({});
        menu->addAction(tr("%1…").arg(form.title), this,
                        [this, formOf] {
                            (new CommandDialog(toQString(openRun_->trainer()),
                                               formOf(toQString(shownPath(openRun_->folder().root()))), this))
                                ->open();
                        })
            ->setObjectName("tool_" + (form.preview ? "publish" : form.command));
    }
}

void MainWindow::addHelpMenu() {
    QMenu* menu = menuBar()->addMenu(tr("&Help"));
    menu->addAction(tr("&Manual"), Qt::Key_F1, this, &MainWindow::showManual);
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
