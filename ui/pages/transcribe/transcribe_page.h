#pragma once

#include <QPushButton>
#include <QStackedWidget>

#include "core/eval/transcript/transcript_formats.h"
#include "ui/pages/transcribe/record_bar.h"
#include "ui/pages/transcribe/transcriber.h"
#include "ui/pages/transcribe/transcript_view.h"
#include "ui/pages/transcribe/utterance_table.h"
#include "ui/state/open_run.h"

namespace wavtune {

/// A menu of the formats that the open transcript can be written in, with its corrections.
class TranscriptExport : public QPushButton {
    Q_OBJECT

public:
    explicit TranscriptExport(const UtteranceTable& utterances);

signals:
    void reported(const QString& message, bool isProblem);

private:
    void askWhere(const eval::TranscriptFormat& format, const QString& title);

    const UtteranceTable& utterances_;
    BackgroundJob writing_;
};

/// Takes a recording from a file or the microphone to a corrected, exported transcript.
class TranscribePage : public QWidget {
    Q_OBJECT

public:
    explicit TranscribePage(OpenRun& openRun);

    /// Opens a recording with its newest transcript, if it has one.
    void open(const fs::path& audio) { openRecording(audio, /*transcribes=*/false); }

protected:
    void showEvent(QShowEvent* event) override;

private:
    QLayout* makeHeading();
    void chooseRecording();
    void openRecording(const fs::path& audio, bool transcribes);
    void takeRecording(const fs::path& file, const QString& problem);
    void showRecording(const fs::path& audio, double seconds);
    void showEntry(const eval::TranscriptEntry& entry);
    /// Reloads the lists of stored transcripts and of models.
    void refresh();
    void listEntries();
    void report(const QString& message, bool isProblem);

    OpenRun& openRun_;
    Microphone* microphone_;
    UtteranceTable* utterances_;
    RecordBar* recordBar_;
    Transcriber* transcriber_;
    QLabel* news_;
    QLabel* title_;
    QLabel* path_;
    QComboBox* entryChooser_;
    TranscriptView* view_;
    QStackedWidget* viewOrHint_;
    fs::path audio_;
    fs::path shownFolder_;  ///< of the transcript; empty if the recording has none
    std::vector<eval::TranscriptEntry> entries_;
    BackgroundJob opening_;
    BackgroundJob listing_;
};

}  // namespace wavtune
