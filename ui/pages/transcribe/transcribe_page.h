#pragma once

#include <QStackedWidget>

#include "ui/pages/transcribe/archive_card.h"
#include "ui/pages/transcribe/record_bar.h"
#include "ui/pages/transcribe/transcriber.h"
#include "ui/pages/transcribe/transcript_view.h"
#include "ui/state/open_run.h"

namespace wavtune {

/// Takes recordings from files, folders or the microphone to corrected transcripts, and those to training.
class TranscribePage : public QWidget {
    Q_OBJECT

public:
    explicit TranscribePage(OpenRun& openRun);

    /// Adds files and folders to the archive, and shows the first recording.
    void add(const std::vector<std::string>& paths);
    /// Shows the output folder of `wavtune transcribe`, in place of the window's own archive.
    void openArchive(const fs::path& folder) { archive_->open(folder); }

signals:
    /// Asks to set up a first run on a manifest of checked lines.
    void newRunRequested(const std::filesystem::path& manifest);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    QPushButton* makeAddButton();
    QBoxLayout* makeHeading();
    QMenu* makeMoreMenu();
    void connectParts();
    void showChosenRecording();
    void offerModels();
    void askToTrain();
    void report(const QString& message, bool isProblem);

    OpenRun& openRun_;
    ArchiveWatch* archive_;
    Microphone* microphone_;
    UtteranceTable* utterances_;
    RecordBar* recordBar_;
    Transcriber* transcriber_;
    QLabel* news_;
    QLabel* title_;
    QLabel* path_;
    ArchiveCard* list_;
    TranscriptView* view_;
    QStackedWidget* contentOrHint_;
    std::optional<eval::RecordingStatus> shown_;
    bool transcribesAdded_ = false;
    std::vector<train::RunSummary> runs_;  ///< those with a model that transcribes, the newest first
    BackgroundJob listing_;
};

}  // namespace wavtune
