#include "ui/pages/transcribe/transcribe_page.h"

#include <QDateTime>
#include <QMenu>
#include <QShortcut>

#include "core/speech/audio/audio.h"
#include "ui/base/icons.h"
#include "ui/base/text.h"
#include "ui/widgets/controls.h"

namespace wavtune {

TranscriptExport::TranscriptExport(const UtteranceTable& utterances)
    : QPushButton(tr("Export")), utterances_(utterances) {
    setObjectName("exportTranscript");
    setMenu(new QMenu(this));
    for (const auto& [name, title] : {std::pair("txt", tr("Text")),
                                      {"srt", tr("SRT subtitles")},
                                      {"vtt", tr("WebVTT subtitles")},
                                      {"textgrid", tr("Praat TextGrid")},
                                      {"eaf", tr("ELAN annotations")},
                                      {"json", tr("JSON with word times")},
                                      {"jsonl", tr("Manifest of training clips")}}) {
        menu()->addAction(tr("%1…").arg(title), this,
                          [this, format = eval::transcriptFormatsNamed(name).front(), kind = title] {
                              askWhere(format, kind);
                          });
    }
    setEnabled(false);
    connect(&utterances, &UtteranceTable::modelReset, this,
            [this] { setEnabled(utterances_.rowCount() > 0); });
}

void TranscriptExport::askWhere(const eval::TranscriptFormat& format, const QString& title) {
    const std::optional<eval::KeptTranscript>& open = utterances_.transcript();
    if (!open) {
        return;
    }
    const fs::path suggested = fs::path(open->entry.audio).replace_extension(format.extension);
    const QString extension = toQString(format.extension);
    auto* dialog =
        saveFileDialog(this, tr("Export the transcript"), tr("%1 (*%2)").arg(title, extension), suggested);
    connect(dialog, &QFileDialog::fileSelected, this, [this, format, kept = *open](const QString& name) {
        emit reported(tr("Writing %1…").arg(name), false);
        writing_.add(
            [format, kept, name] {
                format.save(toPath(name), kept.corrected());
                return name;
            },
            [this](const QString& file) { emit reported(tr("Wrote %1").arg(file), false); },
            [this](const QString& cause) { emit reported(tr("Nothing was exported: %1").arg(cause), true); });
    });
}

TranscribePage::TranscribePage(OpenRun& openRun)
    : openRun_(openRun),
      microphone_(new Microphone(this)),
      utterances_(new UtteranceTable(this)),
      recordBar_(new RecordBar(*microphone_)),
      transcriber_(new Transcriber(openRun.trainer())),
      news_(paragraphLabel("transcribeNews", "muted")),
      title_(new ElidedLabel("recordingTitle")),
      path_(new ElidedLabel("recordingPlace", "muted")),
      entryChooser_(new QComboBox),
      view_(new TranscriptView(*utterances_, makeHeading())),
      viewOrHint_(new QStackedWidget) {
    setObjectName("transcribePage");
    QPushButton* choose = namedButton("openRecording", tr("Open a recording…"));
    choose->setIcon(glyphIcon(Glyph::Folder, &Theme::muted));
    setFocusProxy(choose);
    QLabel* hint = paragraphLabel(
        "transcribeHint", "muted",
        tr("Open a recording of any length, drop one here, or record one.\n"
           "Then read along, correct the text, and export subtitles, annotations or training clips."));
    viewOrHint_->addWidget(emptyState(glyphIcon(Glyph::Microphone, &Theme::muted), hint));
    viewOrHint_->addWidget(view_);
    news_->hide();

    auto* bar = new QHBoxLayout;
    bar->addWidget(choose);
    bar->addWidget(recordBar_);
    bar->addSpacing(16);
    bar->addWidget(transcriber_, 1);
    auto* layout = marginlessLayout<QVBoxLayout>(this, /*spacing=*/8);
    layout->addLayout(bar);
    layout->addWidget(news_);
    layout->addWidget(viewOrHint_, 1);

    connect(choose, &QPushButton::clicked, this, &TranscribePage::chooseRecording);
    connect(new QShortcut(Qt::CTRL | Qt::Key_R, this), &QShortcut::activated, recordBar_,
            &RecordBar::toggleRecording);
    connect(microphone_, &Microphone::recorded, this, &TranscribePage::takeRecording);
    connect(microphone_, &Microphone::changed, this, [this] {
        if (microphone_->isRecording() && microphone_->seconds() == 0) {
            view_->pause();  // The microphone would pick up the playback.
            report({}, false);
        }
    });
    connect(transcriber_, &Transcriber::reported, this, &TranscribePage::report);
    connect(transcriber_, &Transcriber::kept, this, [this](const eval::TranscriptEntry& entry) {
        // Switching transcripts would interrupt a user who is correcting this one.
        if (entry.audio == audio_ && !view_->isBeingCorrected()) {
            showEntry(entry);
        } else {
            report(tr("The new transcript of %1 is first in the list of transcripts.")
                       .arg(shortPath(entry.audio)),
                   false);
        }
        refresh();
    });
    connect(utterances_, &UtteranceTable::unreadable, this,
            [this](const QString& cause) { report(cause, true); });
    connect(
        utterances_, &UtteranceTable::saved, this, [this, hasFailed = false](const QString& problem) mutable {
            if (!problem.isEmpty()) {
                report(tr("Your corrections are not saved yet; export them before you close the window. %1")
                           .arg(problem),
                       true);
            } else if (hasFailed) {
                report({}, false);
            }
            hasFailed = !problem.isEmpty();
        });
}

QLayout* TranscribePage::makeHeading() {
    title_->setFont(std::unique_ptr<QLabel>(headingLabel({}, 1))->font());
    setNames(entryChooser_, "keptTranscripts", tr("Transcripts"));
    entryChooser_->setToolTip(tr("Every transcript that you have made, with its corrections"));
    entryChooser_->setPlaceholderText(tr("Earlier transcripts"));
    entryChooser_->setFixedWidth(fontMetrics().height() * 25);
    auto* exporting = new TranscriptExport(*utterances_);
    auto* row = new QHBoxLayout;
    row->addWidget(title_);
    row->addWidget(path_, 1);
    row->addWidget(entryChooser_);
    row->addWidget(exporting);
    connect(entryChooser_, &QComboBox::activated, this,
            [this](int chosen) { showEntry(entries_.at(chosen)); });
    connect(exporting, &TranscriptExport::reported, this, &TranscribePage::report);
    return row;
}

void TranscribePage::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void TranscribePage::chooseRecording() {
    auto* dialog = openFileDialog(this, tr("Open a recording"), QFileDialog::ExistingFile,
                                  toQString(audio_.parent_path()));
    connect(dialog, &QFileDialog::fileSelected, this, [this](const QString& file) {
        report({}, false);
        open(toPath(file));
    });
}

void TranscribePage::openRecording(const fs::path& audio, bool transcribes) {
    const fs::path file = fs::absolute(audio);
    opening_.start(
        [file] {
            return std::pair(speech::probeAudio(file).seconds,
                             eval::listTranscripts(eval::transcriptsFolder()));
        },
        [this, file, transcribes](std::pair<double, std::vector<eval::TranscriptEntry>> found) {
            const double seconds = found.first;
            entries_ = std::move(found.second);
            // Another length means another recording under the same name.
            const auto newest = std::ranges::find_if(entries_, [&](const eval::TranscriptEntry& entry) {
                return entry.audio == file && std::abs(entry.duration - seconds) < 0.01;
            });
            if (newest != entries_.end()) {
                showEntry(*newest);
                return;
            }
            shownFolder_.clear();
            utterances_->close();
            showRecording(file, seconds);
            view_->showUntranscribed(file, seconds);
            if (transcribes) {
                transcriber_->start();
            }
        },
        [this](const QString& cause) { report(cause, true); });
}

void TranscribePage::takeRecording(const fs::path& file, const QString& problem) {
    report(problem, true);
    if (!file.empty()) {
        openRecording(file, /*transcribes=*/problem.isEmpty());
    }
}

void TranscribePage::showRecording(const fs::path& audio, double seconds) {
    audio_ = audio;
    title_->setText(toQString(audio.filename()));
    path_->setText(dotted({clockText(seconds), shortPath(audio.parent_path())}));
    path_->setToolTip(plainToolTip(toQString(audio)));
    transcriber_->setAudio(audio);
    viewOrHint_->setCurrentWidget(view_);
    listEntries();
}

void TranscribePage::showEntry(const eval::TranscriptEntry& entry) {
    shownFolder_ = entry.folder;
    utterances_->open(entry.folder);
    showRecording(entry.audio, entry.duration);
}

void TranscribePage::refresh() {
    listing_.start(
        [run = openRun_.folder().root()] {
            return std::pair(eval::listTranscripts(eval::transcriptsFolder()), launch::modelsToEvaluate(run));
        },
        [this](std::pair<std::vector<eval::TranscriptEntry>, std::vector<std::string>> found) {
            entries_ = std::move(found.first);
            for (const eval::TranscriptEntry& entry : entries_) {
                found.second.push_back(entry.model);
            }
            transcriber_->offerModels(found.second);
            listEntries();
            if (audio_.empty() && !entries_.empty()) {
                showEntry(entries_.front());
            }
        },
        [this](const QString& cause) { report(cause, true); });
}

void TranscribePage::listEntries() {
    entryChooser_->clear();
    int shown = -1;
    for (const eval::TranscriptEntry& entry : entries_) {
        const QDateTime made = QDateTime::fromSecsSinceEpoch(static_cast<int64_t>(entry.time));
        shown = entry.folder == shownFolder_ ? entryChooser_->count() : shown;
        entryChooser_->addItem(
            dotted({toQString(fs::path(entry.audio).filename()), toQString(fs::path(entry.model).filename()),
                    QLocale().toString(made, QLocale::ShortFormat)}));
    }
    entryChooser_->setCurrentIndex(shown);
    entryChooser_->setVisible(!entries_.empty());
}

void TranscribePage::report(const QString& message, bool isProblem) {
    news_->setText(message);
    setLook(news_, isProblem ? "error" : "muted");
    news_->setVisible(!message.isEmpty());
}

}  // namespace wavtune
