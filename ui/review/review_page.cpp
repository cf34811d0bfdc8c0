#include "ui/review/review_page.h"

#include <QKeyEvent>
#include <QShortcut>
#include <QSplitter>

#include "ui/review/clip/clip_card.h"
#include "ui/review/evaluations/evaluation_bar.h"
#include "ui/review/export_button.h"
#include "ui/review/score_card.h"
#include "ui/review/table_card.h"

namespace wavtune {
namespace {

/// Without a run, scores are kept in the cache folder, as the predictions are.
fs::path homeOfScores(const fs::path& runFolder) {
    return runFolder.empty() ? fs::absolute(cacheFolder()) : runFolder;
}

}  // namespace

ReviewPage::ReviewPage(RunSession& session)
    : session_(session),
      keeper_(new ScoreKeeper(this)),
      table_(new TableCard(*keeper_)),
      export_(new ExportButton(*table_, *keeper_)),
      bar_(new EvaluationBar(session, export_)),
      clipCard_(new ClipCard),
      scoreCard_(new ScoreCard(*keeper_)),
      body_(new QStackedWidget),
      hint_(paragraphLabel("reviewHint", "muted")),
      problem_(paragraphLabel("reviewProblem", "alert")) {
    setObjectName("reviewPage");
    body_->addWidget(emptyState(glyphIcon(Glyph::Wave, &Theme::muted), hint_));
    body_->addWidget(makeContent());
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(8);
    layout->addWidget(bar_);
    layout->addWidget(problem_);
    layout->addWidget(body_, 1);
    addShortcuts();

    EvaluationChooser* chooser = &bar_->chooser();
    connect(&session, &RunSession::changed, this, &ReviewPage::refresh);
    connect(chooser, &EvaluationChooser::runChanged, this, &ReviewPage::turnToRun);
    connect(chooser, &EvaluationChooser::chosenChanged, this, &ReviewPage::refresh);
    connect(table_, &TableCard::chosenChanged, this, &ReviewPage::showChosenClip);
    connect(keeper_, &ScoreKeeper::changed, this, &ReviewPage::showProblems);
    connect(export_, &ExportButton::reported, bar_, &EvaluationBar::report);
    connect(export_, &QPushButton::pressed, scoreCard_, &ScoreCard::saveTyping);
    // A newer evaluation must not slip other predictions under someone who is scoring.
    connect(scoreCard_, &ScoreCard::scored, chooser, [this, chooser] {
        if (chooser->chosen() == shown_) {
            chooser->hold();
        }
    });
    connect(scoreCard_, &ScoreCard::focusReleased, table_->view(), qOverload<>(&QWidget::setFocus));
    connect(scoreCard_, &ScoreCard::nextClipRequested, this, [this] {
        if (table_->chooseNext()) {
            clipCard_->playFromStart();
        }
    });
    turnToRun();
}

ReviewPage::~ReviewPage() {
    scoreCard_->saveTyping();
    // The widgets refer to the keeper, which as the first child would go first.
    delete body_;
}

void ReviewPage::transcribe(const fs::path& audio) {
    bar_->transcribe(audio);
}

QWidget* ReviewPage::makeContent() {
    auto* below = new QWidget;
    auto* row = new QHBoxLayout(below);
    row->setContentsMargins({});
    row->setSpacing(8);
    row->addWidget(clipCard_, 3);
    row->addWidget(scoreCard_, 1);
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setHandleWidth(8);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(table_);
    splitter->addWidget(below);
    splitter->setSizes({4200, 5800});  // Only their ratio counts.
    return splitter;
}

void ReviewPage::addShortcuts() {
    // Text fields keep their letters and digits, by Qt's own rule.
    const auto onKey = [this](const QKeySequence& keys, auto action) {
        auto* shortcut = new QShortcut(keys, table_);  // and so only while there are predictions
        shortcut->setAutoRepeat(false);
        connect(shortcut, &QShortcut::activated, this, action);
    };
    for (const Verdict verdict : kVerdicts) {
        onKey(Qt::Key_1 + static_cast<int>(verdict), [this, verdict] { scoreCard_->give(verdict); });
    }
    TransportBar* transport = &clipCard_->transport();
    onKey(Qt::Key_C, [this] { scoreCard_->editCorrection(); });
    onKey(Qt::Key_N, [this] { scoreCard_->editNote(); });
    onKey(Qt::Key_P, [this] { scoreCard_->usePrediction(); });
    onKey(Qt::Key_R, [this] { clipCard_->playFromStart(); });
    onKey(Qt::Key_L, [transport] { transport->toggleLooping(); });
    onKey(Qt::Key_S, [transport] { transport->slowDown(); });
    onKey(Qt::CTRL | Qt::Key_Space, [transport] { transport->togglePlaying(); });
    onKey(QKeySequence::Find, [this] { table_->filters().startSearch(); });
    for (QWidget* view : clipCard_->views() + QList{table_->view()}) {  // Buttons keep their Space.
        new QShortcut(Qt::Key_Space, view, transport, &TransportBar::togglePlaying, Qt::WidgetShortcut);
    }
}

bool ReviewPage::event(QEvent* event) {
    if (event->type() == QEvent::Show || event->type() == QEvent::Hide) {
        keeper_->setWatching(event->type() == QEvent::Show);
    }
    if (event->type() == QEvent::Show && !event->spontaneous()) {
        refresh();
        table_->view()->setFocus();
    }
    if (event->type() == QEvent::FocusIn && table_->isVisible()) {
        table_->view()->setFocus();  // The window hands the focus to the page, and the keys work the table.
    }
    return takeUndoKey(*event) || QWidget::event(event);
}

// Not a shortcut, which would clash with the window's own Undo.
bool ReviewPage::takeUndoKey(QEvent& event) {
    if (event.type() != QEvent::ShortcutOverride && event.type() != QEvent::KeyPress) {
        return false;
    }
    const auto& key = static_cast<QKeyEvent&>(event);
    if (!key.matches(QKeySequence::Undo) && !key.matches(QKeySequence::Redo)) {
        return false;
    }
    if (event.type() == QEvent::KeyPress) {
        key.matches(QKeySequence::Undo) ? scoreCard_->undo() : scoreCard_->redo();
    }
    event.accept();
    return true;
}

void ReviewPage::turnToRun() {
    shown_.reset();
    loading_.cancel();
    loadFailure_.clear();
    table_->setClips(nullptr);  // First, so that what is being typed is saved with the run that it is about.
    table_->filters().reset();
    keeper_->open(ReviewFolder(homeOfScores(bar_->chooser().runFolder())).scores());
}

void ReviewPage::refresh() {
    if (!isVisible()) {
        return;
    }
    const std::optional<ListedEvaluation> chosen = bar_->chooser().chosen();
    const bool appears = chosen && body_->currentIndex() == 0;
    body_->setCurrentIndex(chosen ? 1 : 0);
    if (appears) {
        table_->view()->setFocus();
    }
    if (!chosen) {
        hint_->setText(
            session_.state() == RunState::None
                ? tr("No run is open.\nOpen one to read and hear its predictions, evaluate a model, "
                     "or drop an audio file here.")
                : tr("This run has no evaluation yet.\nPredictions appear here after the first; a "
                     "run evaluates when it has evaluation data."));
        shown_.reset();
        loading_.cancel();
        loadFailure_.clear();
        table_->setClips(nullptr);
    } else if (chosen != shown_) {
        load(*chosen);
    }
    showProblems();
}

void ReviewPage::load(const ListedEvaluation& evaluation) {
    if (!shown_ || shown_->beforeTraining != evaluation.beforeTraining) {
        beforeTraining_.reset();
    }
    shown_ = evaluation;
    loadingEarlier_.cancel();
    table_->awaitClips();
    const auto take = [this](const SharedClips& set, const QString& failure) {
        loadFailure_ = failure;
        export_->setFolders(homeOfScores(bar_->chooser().runFolder()), shown_->runFolder);
        table_->setClips(set);
        showProblems();
        if (set && !beforeTraining_ && !shown_->beforeTraining.empty()) {
            // It only adds to a later evaluation, so it comes second, and is not missed if it is gone.
            loadingEarlier_.start([file = shown_->beforeTraining] { return loadSharedClips(file); },
                                  [this](SharedClips earlier) {
                                      beforeTraining_ = std::move(earlier);
                                      showEarlierPrediction();
                                  },
                                  [](const QString& /*cause*/) {});
        }
    };
    loading_.start([file = evaluation.predictions] { return loadSharedClips(file); },
                   [take](const SharedClips& set) { take(set, {}); },
                   [take](const QString& cause) { take(nullptr, cause); });
}

void ReviewPage::showChosenClip() {
    if (const std::optional<int> chosen = table_->chosen(); chosen && shown_) {
        const ClipSet& set = *table_->listed().set();
        scoreCard_->showClip(set.clips[*chosen]);
        clipCard_->showClip(set.clips[*chosen], set.hasReferences, shown_->runFolder);
        showEarlierPrediction();
    } else {
        scoreCard_->showClip(std::nullopt);
        clipCard_->clear();
    }
}

void ReviewPage::showEarlierPrediction() {
    // Every evaluation of a run lists its clips in the same order.
    const std::optional<int> chosen = table_->chosen();
    const bool isKnown = chosen && clipCard_->clip() && beforeTraining_ &&
                         *chosen < std::ssize(beforeTraining_->clips) &&
                         ClipKey::of(beforeTraining_->clips[*chosen]) == ClipKey::of(*clipCard_->clip());
    clipCard_->showEarlier(isKnown ? std::optional(beforeTraining_->clips[*chosen].predictedText)
                                   : std::nullopt);
}

void ReviewPage::showProblems() {
    QStringList problems = {loadFailure_};
    if (shown_ && !keeper_->problem().isEmpty()) {
        problems << (keeper_->takesEdits() ? tr("Scores: %1.") : tr("Scoring is off: %1."))
                        .arg(keeper_->problem());
    }
    problems.removeAll(QString());
    problem_->setText(problems.join('\n'));
    problem_->setVisible(!problems.isEmpty());
}

}  // namespace wavtune
