#include "ui/pages/transcribe/transcribe_page.h"

#include <QMenu>
#include <QShortcut>

#include "core/launch/control/side_evaluation.h"
#include "ui/base/icons.h"
#include "ui/pages/transcribe/transcript_export.h"
#include "ui/widgets/train_again_dialog.h"

namespace wavtune {

TranscribePage::TranscribePage(OpenRun& openRun)
    : openRun_(openRun),
      archive_(new ArchiveWatch(openRun.trainer(), this)),
      microphone_(new Microphone(this)),
      utterances_(new UtteranceTable(this)),
      recordBar_(new RecordBar(*microphone_)),
      transcriber_(new Transcriber(*archive_)),
      news_(paragraphLabel("transcribeNews", "muted")),
      title_(new ElidedLabel("recordingTitle")),
      path_(new ElidedLabel("recordingPlace", "muted")),
      list_(new ArchiveCard(*archive_)),
      view_(new TranscriptView(*utterances_, makeHeading())),
      contentOrHint_(new QStackedWidget) {
    setObjectName("transcribePage");
    QLabel* hint =
        paragraphLabel("transcribeHint", "muted",
                       tr("Add recordings of any length, drop files or folders here, or record.\n"
                          "Then read along, correct the text, export it, and train a better model on it."));
    auto* content = new QWidget;
    auto* columns = marginlessLayout<QHBoxLayout>(content, /*spacing=*/8);
    columns->addWidget(list_);
    columns->addWidget(view_, 1);
    contentOrHint_->addWidget(emptyState(glyphIcon(Glyph::Microphone, &Theme::muted), hint));
    contentOrHint_->addWidget(content);
    news_->hide();
    QPushButton* more = namedButton("moreTranscribing", tr("More"));
    more->setMenu(makeMoreMenu());

    auto* bar = new QHBoxLayout;
    bar->addWidget(makeAddButton());
    bar->addWidget(recordBar_);
    bar->addSpacing(16);
    bar->addWidget(transcriber_, 1);
    bar->addWidget(more);
    auto* layout = marginlessLayout<QVBoxLayout>(this, /*spacing=*/8);
    layout->addLayout(bar);
    layout->addWidget(progressView("searchProgress", archive_->searching(), tr("Looking for recordings…")));
    layout->addWidget(news_);
    layout->addWidget(contentOrHint_, 1);
    connectParts();
}

QPushButton* TranscribePage::makeAddButton() {
    QPushButton* button = namedButton("addRecordings", tr("Add"));
    button->setIcon(glyphIcon(Glyph::Folder, &Theme::muted));
    button->setToolTip(tr("Add recordings, or ELAN and TextGrid files whose segments are to be filled in"));
    button->setMenu(new QMenu(button));
    for (const auto& [title, mode] :
         {std::pair(tr("Files…"), QFileDialog::ExistingFiles), {tr("A folder…"), QFileDialog::Directory}}) {
        button->menu()->addAction(title, this, [this, kind = mode] {
            connect(openFileDialog(this, tr("Add recordings"), kind), &QFileDialog::filesSelected, this,
                    [this](const QStringList& names) {
                        std::vector<std::string> paths;
                        std::ranges::transform(names, std::back_inserter(paths), toPath);
                        add(paths);
                    });
        });
    }
    setFocusProxy(button);
    return button;
}

QMenu* TranscribePage::makeMoreMenu() {
    auto* menu = new QMenu(this);
    menu->addAction(tr("Transcribe only this recording"), transcriber_, &Transcriber::transcribeShown);
    menu->addAction(tr("Transcribe all after the queued runs"), this,
                    [this] { transcriber_->transcribeAll(/*queues=*/true); });
    menu->addAction(tr("Take this recording off the list"), this, [this] {
        if (shown_) {
            archive_->remove(shown_->recording);
        }
    });
    menu->addSeparator();
    QAction* own =
        menu->addAction(tr("Go back to the window's own list"), this, [this] { archive_->open({}); });
    connect(menu, &QMenu::aboutToShow, this,
            [this, own] { own->setEnabled(archive_->archive().root() != train::ownArchiveFolder()); });
    return menu;
}

QBoxLayout* TranscribePage::makeHeading() {
    title_->setFont(std::unique_ptr<QLabel>(headingLabel({}, 1))->font());
    auto* exporting = new TranscriptExport(*utterances_);
    auto* row = new QHBoxLayout;
    row->addWidget(title_);
    row->addWidget(path_, 1);
    row->addWidget(exporting);
    connect(exporting, &TranscriptExport::reported, this, &TranscribePage::report);
    return row;
}

void TranscribePage::connectParts() {
    connect(new QShortcut(Qt::CTRL | Qt::Key_R, this), &QShortcut::activated, recordBar_,
            &RecordBar::toggleRecording);
    connect(microphone_, &Microphone::recorded, this, [this](const fs::path& file, const QString& problem) {
        report(problem, true);
        if (!file.empty()) {
            transcribesAdded_ = problem.isEmpty();
            archive_->add({file});
        }
    });
    connect(microphone_, &Microphone::changed, this, [this] {
        if (microphone_->isRecording() && microphone_->seconds() == 0) {
            view_->pause();  // The microphone would pick up the playback.
            report({}, false);
        }
    });
    connect(archive_, &ArchiveWatch::reported, this, &TranscribePage::report);
    connect(archive_, &ArchiveWatch::added, this, [this](const eval::Recording& recording) {
        list_->choose(recording.id);
        if (std::exchange(transcribesAdded_, false)) {
            transcriber_->transcribeShown();
        }
    });
    connect(list_, &ArchiveCard::chosenChanged, this, &TranscribePage::showChosenRecording);
    connect(list_, &ArchiveCard::lineChosen, this, [this](double seconds) {
        if (shown_) {
            view_->goTo(shown_->recording.id, seconds);
        }
    });
    connect(list_, &ArchiveCard::reported, this, &TranscribePage::report);
    connect(list_, &ArchiveCard::trainingRequested, this,
            [this] { utterances_->afterSaving([this] { askToTrain(); }); });
    view_->setGuide([this] { return list_->goToNextSuggestion(); });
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
            archive_->reload();
        });
}

void TranscribePage::add(const std::vector<std::string>& paths) {
    report({}, false);
    transcribesAdded_ = false;
    archive_->add(paths);
}

void TranscribePage::showEvent(QShowEvent* /*event*/) {
    archive_->setWatching(true);
    offerModels();
}

void TranscribePage::hideEvent(QHideEvent* /*event*/) {
    archive_->setWatching(false);
}

void TranscribePage::showChosenRecording() {
    const eval::RecordingStatus* chosen = list_->chosen();
    contentOrHint_->setCurrentIndex(chosen != nullptr ? 1 : 0);
    if (chosen == nullptr) {
        shown_.reset();
        utterances_->close();
        return;
    }
    const eval::Recording& recording = chosen->recording;
    // A new draft must not replace the line that the user is typing in.
    if (shown_ && shown_->recording == recording &&
        (shown_->draftTime == chosen->draftTime || view_->isBeingCorrected())) {
        return;
    }
    shown_ = *chosen;
    title_->setText(toQString(recording.file.filename()));
    path_->setText(dotted({clockText(recording.seconds), shortPath(recording.file.parent_path())}));
    path_->setToolTip(plainToolTip(toQString(recording.file)));
    transcriber_->setShownRecording(recording.id);
    utterances_->open(archive_->archive(), recording);
}

void TranscribePage::offerModels() {
    using Offer = std::pair<std::vector<train::RunSummary>, std::vector<std::string>>;
    listing_.start(
        [root = archive_->archive().root()] {
            Offer offer{train::RunCatalog().refresh(), launch::modelsToEvaluate(root)};
            std::erase_if(offer.first, [](const train::RunSummary& run) {
                return run.models.empty() || (run.best && run.best->accuracy);
            });
            return offer;
        },
        [this](Offer offer) {
            runs_ = std::move(offer.first);
            transcriber_->offerModels(runs_, offer.second);
        },
        [this](const QString& cause) { report(cause, true); });
}

void TranscribePage::askToTrain() {
    auto* dialog = new TrainAgainDialog(openRun_, runs_, archive_->archive(), this);
    connect(dialog, &TrainAgainDialog::newRunRequested, this, &TranscribePage::newRunRequested);
    dialog->open();
}

void TranscribePage::report(const QString& message, bool isProblem) {
    news_->setText(message);
    setLook(news_, isProblem ? "error" : "muted");
    news_->setVisible(!message.isEmpty());
}

}  // namespace wavtune
