#include "ui/pages/review/review_page.h"

#include <QEvent>
#include <QKeyEvent>
#include <QShortcut>

#include "ui/base/icons.h"
#include "ui/pages/review/analysis/compare_panel.h"
#include "ui/pages/review/analysis/errors_panel.h"
#include "ui/pages/review/clip/clip_card.h"
#include "ui/pages/review/evaluations/evaluation_bar.h"
#include "ui/pages/review/review_buttons.h"
#include "ui/pages/review/score_card.h"
#include "ui/pages/review/table_card.h"

namespace wavtune {
namespace {

/// Without a run, scores are kept in the cache folder, as the predictions are.
fs::path homeOfScores(const fs::path& runFolder) {
    return runFolder.empty() ? fs::absolute(cacheFolder()) : runFolder;
}

// These widths count digits of the window's font.
constexpr int kPanelWidth = 62;
constexpr int kWidthForPanelAndScores = 215;

}  // namespace

ReviewPage::ReviewPage(OpenRun& openRun)
    : openRun_(openRun),
      keeper_(new ScoreKeeper(this)),
      views_(new QTabBar),
      labels_(new LabelsButton(openRun, *keeper_)),
      table_(new TableCard(*keeper_, views_, labels_->trainButton())),
      export_(new ExportButton(*table_, *keeper_)),
      bar_(new EvaluationBar(openRun, {labels_, export_})),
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
    auto* layout = marginlessLayout<QVBoxLayout>(this, /*spacing=*/8);
    layout->addWidget(bar_);
    layout->addWidget(problem_);
    layout->addWidget(body_, 1);
    addShortcuts();
    connectViews();
    connectLabels();

    EvaluationChooser* chooser = &bar_->chooser();
    connect(&openRun, &OpenRun::changed, this, &ReviewPage::refresh);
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

QWidget* ReviewPage::makeContent() {
    auto* below = new QWidget;
    auto* row = marginlessLayout<QHBoxLayout>(below, /*spacing=*/8);
    row->addWidget(clipCard_, 3);
    row->addWidget(scoreCard_, 1);
    QSplitter* splitter = verticalSplitter(table_, below, 42);
    splitter->setHandleWidth(8);
    // The splitter updates its minimum width late when the view changes, and the window would grow meanwhile.
    splitter->setMinimumWidth(60 * fontMetrics().horizontalAdvance('0'));
    auto* content = new QWidget;
    auto* columns = marginlessLayout<QHBoxLayout>(content, /*spacing=*/8);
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
    connect(labels_, &LabelsButton::dialogClosed, this, [this] { bar_->chooser().findSideEvaluations(); });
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
    keeper_->open(train::ReviewFolder(homeOfScores(bar_->chooser().runFolder())).scores());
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
            openRun_.state() == train::RunState::None
                ? tr("No run is open.\nOpen one to read and hear its predictions, or evaluate a model.")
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
    const std::vector<eval::Spot> spots = table_->spotsOfChosen();
    scoreCard_->showClip(set->clips[*chosen]);
    clipCard_->showClip(set, *chosen, shown_->runFolder, spots);
    showBaseline();
    // Stepping through the clips of a confusion plays the confused word in each.
    if (wasAskedToPlay ||
        (table_->listed().query().spots && std::ranges::any_of(spots, &eval::Spot::hasWord))) {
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

void ReviewPage::connectViews() {
    setNames(views_, "reviewViews", tr("Views"));
    views_->setToolTip(tr("V goes to the next view"));
    views_->setDrawBase(false);
    views_->setExpanding(false);
    views_->setUsesScrollButtons(false);
    views_->setStyleSheet("QTabBar::tab { padding: 4px 10px; }");
    for (const QString& title : {tr("Clips"), tr("Errors"), tr("Compare")}) {
        views_->addTab(title);
    }
    connect(views_, &QTabBar::currentChanged, this, &ReviewPage::arrangeViews);
    connect(views_, &QTabBar::currentChanged, this, &ReviewPage::showBaseline);
    connect(errors_, &ErrorsPanel::focused, this, &ReviewPage::focusOn);
    connect(compare_, &ComparePanel::focused, this, &ReviewPage::focusOn);
    connect(compare_, &ComparePanel::compared, this, &ReviewPage::showBaseline);
    arrangeViews();
}

void ReviewPage::compareWith(const fs::path& baseline) {
    awaitedBaseline_ = baseline;
    views_->setCurrentIndex(Compare);
}

void ReviewPage::arrangeViews() {
    const int digit = fontMetrics().horizontalAdvance('0');
    const int view = views_->currentIndex();
    const bool isNarrow = view != Clips && width() < kWidthForPanelAndScores * digit;
    // Hide before showing, or the window would grow to hold both.
    if (view != Errors) {
        errors_->hide();
    }
    compare_->setVisible(view == Compare);
    errors_->setVisible(view == Errors);
    scoreCard_->setVisible(!isNarrow);
    table_->setNarrow(isNarrow);
    errors_->setFixedWidth(kPanelWidth * digit);
    compare_->setFixedWidth(kPanelWidth * digit);
}

void ReviewPage::focusOn(const ClipFocus& focus) {
    // A newer evaluation would replace the clips that the user is listening to.
    if (bar_->chooser().chosen() == shown_) {
        bar_->chooser().hold();
    }
    playsNextChosen_ = true;
    table_->filters().focusOn(focus);
}

void ReviewPage::showBaseline() {
    const std::optional<int> chosen = table_->chosen();
    const std::string* text =
        chosen && views_->currentIndex() == Compare ? compare_->baselineTextOf(*chosen) : nullptr;
    clipCard_->setBaseline(text != nullptr ? std::optional(RivalText{tr("Baseline"), *text}) : std::nullopt);
}

void ReviewPage::addShortcuts() {
    // Qt gives letters and digits to a focused text field before any shortcut.
    const auto onKey = [this](const QKeySequence& keys, auto action) {
        auto* shortcut = new QShortcut(keys, table_);  // The table is visible only with predictions.
        shortcut->setAutoRepeat(false);
        connect(shortcut, &QShortcut::activated, this, action);
    };
    // A side panel may have replaced the score card.
    const auto scoreCard = [this] {
        if (scoreCard_->isHidden()) {
            views_->setCurrentIndex(Clips);
        }
        return scoreCard_;
    };
    for (const eval::Verdict verdict : eval::kVerdicts) {
        onKey(Qt::Key_1 + static_cast<int>(verdict), [scoreCard, verdict] { scoreCard()->give(verdict); });
    }
    TransportBar* transport = &clipCard_->transport();
    onKey(Qt::Key_C, [scoreCard] { scoreCard()->editCorrection(); });
    onKey(Qt::Key_N, [scoreCard] { scoreCard()->editNote(); });
    onKey(Qt::Key_P, [scoreCard] { scoreCard()->usePrediction(); });
    onKey(Qt::Key_R, [this] { clipCard_->playFromStart(); });
    onKey(Qt::Key_W, [this] { clipCard_->playMarkedWord(); });
    onKey(Qt::Key_I, [this] { clipCard_->toggleLetters(); });
    onKey(Qt::Key_V, [this] { views_->setCurrentIndex((views_->currentIndex() + 1) % views_->count()); });
    onKey(Qt::Key_L, [transport] { transport->toggleLooping(); });
    onKey(Qt::Key_S, [transport] { transport->slowDown(); });
    onKey(Qt::CTRL | Qt::Key_Space, [transport] { transport->togglePlaying(); });
    onKey(QKeySequence::Find, [this] { table_->filters().startSearch(); });
    for (QWidget* view :
         clipCard_->views() + QList{table_->view()}) {  // Space still presses a focused button.
        new QShortcut(Qt::Key_Space, view, transport, &TransportBar::togglePlaying, Qt::WidgetShortcut);
    }
}

// A shortcut would clash with the window's own Undo.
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

}  // namespace wavtune
