#include "ui/review/review_page.h"

#include <QEvent>
#include <QSplitter>

#include "ui/base/icons.h"
#include "ui/review/analysis/compare_panel.h"
#include "ui/review/analysis/errors_panel.h"
#include "ui/review/clip/clip_card.h"
#include "ui/review/evaluations/evaluation_bar.h"
#include "ui/review/export_button.h"
#include "ui/review/labels_button.h"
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
      views_(new QTabBar),
      labels_(new LabelsButton(session, *keeper_)),
      table_(new TableCard(*keeper_, views_, labels_->trainButton())),
      export_(new ExportButton(*table_, *keeper_)),
      bar_(new EvaluationBar(session, {labels_, export_})),
      clipCard_(new ClipCard),
      scoreCard_(new ScoreCard(*keeper_)),
      errors_(new ErrorsPanel),
      compare_(new ComparePanel(bar_->chooser())),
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
    connectViews();
    connectLabels();

    EvaluationChooser* chooser = &bar_->chooser();
    connect(&session, &RunSession::changed, this, &ReviewPage::refresh);
    connect(chooser, &EvaluationChooser::runChanged, this, &ReviewPage::turnToRun);
    connect(chooser, &EvaluationChooser::chosenChanged, this, &ReviewPage::refresh);
    connect(table_, &TableCard::chosenChanged, this, &ReviewPage::showChosenClip);
    connect(keeper_, &ScoreKeeper::changed, this, &ReviewPage::showProblems);
    connect(export_, &ExportButton::reported, bar_, &EvaluationBar::report);
    connect(export_, &QPushButton::pressed, scoreCard_, &ScoreCard::saveTyping);
    // A newer evaluation must not replace the predictions while the user scores them.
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
    // The widgets refer to the keeper, which Qt would delete first because it is the first child.
    delete body_;
    delete bar_;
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
    // The splitter updates its minimum width late when the view changes, and the window would grow meanwhile.
    splitter->setMinimumWidth(60 * fontMetrics().horizontalAdvance('0'));
    auto* content = new QWidget;
    auto* columns = new QHBoxLayout(content);
    columns->setContentsMargins({});
    columns->setSpacing(8);
    columns->addWidget(splitter, 1);
    columns->addWidget(errors_);
    columns->addWidget(compare_);
    return content;
}

void ReviewPage::connectLabels() {
    connect(labels_, &LabelsButton::shownClipsAsked, this, [this] {
        views_->setCurrentIndex(Clips);
        table_->rankByDoubt();
    });
    connect(labels_, &LabelsButton::datasetAsked, bar_, &EvaluationBar::rank);
    connect(labels_, &LabelsButton::aboutToTrain, scoreCard_, &ScoreCard::saveTyping);
    connect(labels_, &LabelsButton::reported, bar_, &EvaluationBar::report);
    connect(bar_, &EvaluationBar::ranked, this, [this](const fs::path& folder) { awaitedRanking_ = folder; });
}

bool ReviewPage::event(QEvent* event) {
    if (event->type() == QEvent::Show || event->type() == QEvent::Hide) {
        keeper_->setWatching(event->type() == QEvent::Show);
    }
    if (event->type() == QEvent::Show && !event->spontaneous()) {
        refresh();
        table_->view()->setFocus();
    }
    if (event->type() == QEvent::Resize) {
        arrangeViews();
    }
    if (event->type() == QEvent::FocusIn && table_->isVisible()) {
        table_->view()->setFocus();  // The page's keys act on the table.
    }
    return takeUndoKey(*event) || QWidget::event(event);
}

void ReviewPage::turnToRun() {
    shown_.reset();
    loading_.cancel();
    loadFailure_.clear();
    showClips(nullptr);  // This comes first, so that typed text is saved with the run that it belongs to.
    table_->filters().reset();
    compare_->setBaseline({});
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
        showClips(nullptr);
    } else if (chosen != shown_) {
        load(*chosen);
    }
    showProblems();
}

void ReviewPage::load(const ListedEvaluation& evaluation) {
    shown_ = evaluation;
    table_->awaitClips();
    const auto take = [this](const SharedClips& set, const QString& failure) {
        loadFailure_ = failure;
        export_->setFolders(homeOfScores(bar_->chooser().runFolder()),
                            {shown_->runFolder, shown_->predictions});
        showClips(set);
        showProblems();
    };
    loading_.start([file = evaluation.predictions] { return loadSharedClips(file); },
                   [take](const SharedClips& set) { take(set, {}); },
                   [take](const QString& cause) { take(nullptr, cause); });
}

void ReviewPage::showClips(const SharedClips& set) {
    const ListedEvaluation evaluation = shown_.value_or(ListedEvaluation());
    playsNextChosen_ = false;
    table_->setClips(set);
    errors_->setClips(set, evaluation.runFolder);
    compare_->setClips(set, evaluation);
    std::vector<HistoryRow::Stop> stops;
    for (const ListedEvaluation& each : set ? bar_->chooser().history() : std::vector<ListedEvaluation>()) {
        stops.push_back({each.step, each.predictions});
    }
    clipCard_->history().setStops(std::move(stops));
    if (set && evaluation.runFolder == awaitedRanking_) {
        awaitedRanking_.clear();
        views_->setCurrentIndex(Clips);
        table_->rankByDoubt();
    }
    if (set && !awaitedBaseline_.empty()) {
        compare_->setBaseline(std::exchange(awaitedBaseline_, {}));
    }
}

void ReviewPage::showChosenClip() {
    const std::optional<int> chosen = table_->chosen();
    const bool wasAskedToPlay = std::exchange(playsNextChosen_, false);
    if (!chosen || !shown_) {
        scoreCard_->showClip(std::nullopt);
        clipCard_->clear();
        return;
    }
    const SharedClips& set = table_->listed().set();
    const std::vector<Spot> spots = table_->spotsOfChosen();
    scoreCard_->showClip(set->clips[*chosen]);
    clipCard_->showClip(set, *chosen, shown_->runFolder, spots);
    showBaseline();
    // Stepping through the clips of a confusion plays the confused word in each.
    if (wasAskedToPlay || (table_->listed().query().spots && std::ranges::any_of(spots, &Spot::hasWord))) {
        clipCard_->playMarkedWord();
    }
}

void ReviewPage::showProblems() {
    QStringList problems = {loadFailure_};
    if (shown_ && !keeper_->problem().isEmpty()) {
        problems << (keeper_->takesEdits() ? tr("Scores: %1.") : tr("Scoring is off: %1."))
                        .arg(keeper_->problem());
    }
    problems.removeAll(QString());
    showIfAny(problem_, problems.join('\n'));
}

}  // namespace wavtune
