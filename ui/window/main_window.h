#pragma once

#include <QListWidget>
#include <QMainWindow>
#include <QStackedWidget>

#include "core/platform/devices/devices.h"
#include "ui/base/icons.h"
#include "ui/state/chosen_host.h"
#include "ui/state/open_run.h"

namespace wavtune {

class Appearance;
class DataPage;
class LaunchBar;
class ManualWindow;
class ModelPage;
class ReviewPage;
class NewRun;
class StartPage;
class TranscribePage;

/// A side bar of pages around the new run and the open run. It only wires them together.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    /// `trainer` is the `wavtune` program that runs are started with.
    explicit MainWindow(const fs::path& trainer, const std::string& nvmlLibrary = platform::kNvmlLibrary);
    ~MainWindow() override;

    ChosenHost& chosenHost() { return *host_; }
    OpenRun& openRun() { return *openRun_; }
    NewRun& newRun() { return *newRun_; }
    Appearance& appearance() { return *appearance_; }

    /// Takes a run, a config, a model, a recording or data to the page that is meant for it.
    void open(const fs::path& path);
    /// On this computer, once it has PyTorch's libraries.
    void startDemo();

protected:
    bool event(QEvent* event) override;
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    /// A set-up page edits the draft, and has the launch bar below it.
    enum class PageKind { Plain, Setup };

    QWidget* makeSideBar();
    void addPages();
    void addPage(QWidget* page, const QString& title, Glyph glyph, PageKind kind = PageKind::Plain);
    bool showsDraft() const { return setupPages_.contains(pages_->widget(pageList_->currentRow())); }
    void showPage(QWidget* page);
    void enterPage(QWidget* page);

    void addFileMenu();
    void addEditMenu();
    void addViewMenu();
    void addRunMenu();
    void addToolsMenu();
    void addHelpMenu();

    void showManual();
    void startNewRun();
    void chooseRunFolder();
    void chooseConfig();
    void importConfig(const fs::path& file);
    void refuse(const QString& cause);

    Appearance* appearance_;
    ChosenHost* host_;
    OpenRun* openRun_;
    NewRun* newRun_;
    QListWidget* pageList_;
    QStackedWidget* pages_;
    LaunchBar* launchBar_;
    StartPage* start_;
    DataPage* data_;
    ModelPage* model_;
    ReviewPage* review_;
    TranscribePage* transcribe_;
    ManualWindow* manual_ = nullptr;  ///< made when first opened
    QList<QWidget*> setupPages_;
    BackgroundJob opening_;
};

}  // namespace wavtune
