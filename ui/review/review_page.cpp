#include "ui/review/review_page.h"

#include <algorithm>

#include <QHeaderView>
#include <QShortcut>
#include <QSplitter>

#include "ui/review/outcome_card.h"

namespace wavtune {
namespace {

bool isSameEvaluation(const RecordedEvaluation& a, const RecordedEvaluation& b) {
    return a.step == b.step && a.time == b.time;
}

}  // namespace

ReviewPage::ReviewPage(const RunSession& session)
    : session_(session),
      hint_(paragraphLabel("reviewHint", "muted")),
      content_(new QWidget),
      chooser_(new QComboBox),
      totals_(new ElidedLabel("totals")),
      problem_(paragraphLabel("reviewProblem", "alert")),
      model_(new PredictionTable(this)),
      table_(new QTableView),
      clipCard_(new ClipCard) {
    setObjectName("reviewPage");
    addWidget(emptyState(glyphIcon(Glyph::Wave, &Theme::muted), hint_));
    addWidget(content_);

    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setHandleWidth(10);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(makeTableCard());
    splitter->addWidget(clipCard_);
    splitter->setSizes({5200, 4800});  // Only their ratio counts.
    auto* layout = new QVBoxLayout(content_);
    layout->setContentsMargins({});
    layout->setSpacing(10);
    layout->addWidget(new OutcomeCard(session));
    layout->addWidget(splitter, 1);

    connect(&session, &RunSession::opened, this, &ReviewPage::forgetRun);
    connect(&session, &RunSession::changed, this, &ReviewPage::refresh);
    connect(chooser_, &QComboBox::currentIndexChanged, this, &ReviewPage::loadChosen);
    connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& row) {
                if (row.isValid()) {
                    clipCard_->showClip(model_->clipAt(row.row()), session_.folder().root());
                }
            });
    connect(new QShortcut(Qt::Key_Space, clipCard_), &QShortcut::activated, clipCard_,
            &ClipCard::togglePlaying);
}

QWidget* ReviewPage::makeTableCard() {
    chooser_->setObjectName("evaluationChooser");
    chooser_->setAccessibleName(tr("Evaluation"));
    chooser_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    totals_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);

    table_->setObjectName("predictions");
    table_->setAccessibleName(tr("Predictions"));
    table_->setModel(model_);
    table_->setSelectionBehavior(QAbstractItemView::SelectRows);
    table_->setSelectionMode(QAbstractItemView::SingleSelection);
    table_->setTabKeyNavigation(false);
    table_->setAlternatingRowColors(true);
    table_->setShowGrid(false);
    table_->setWordWrap(false);
    table_->verticalHeader()->hide();
    table_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 10);
    const int digitWidth = fontMetrics().horizontalAdvance('0');
    QHeaderView* header = table_->horizontalHeader();
    header->setHighlightSections(false);
    header->setDefaultSectionSize(10 * digitWidth);
    header->resizeSection(PredictionTable::Name, 22 * digitWidth);
    header->setSectionResizeMode(PredictionTable::Reference, QHeaderView::Stretch);
    header->setSectionResizeMode(PredictionTable::Predicted, QHeaderView::Stretch);
    header->setSortIndicator(PredictionTable::Wer, Qt::DescendingOrder);
    table_->setSortingEnabled(true);
    header->setSortIndicatorShown(false);  // It would cover right-aligned titles; the model draws its own.

    auto* top = new QHBoxLayout;
    top->setSpacing(10);
    top->addWidget(headingLabel(tr("Evaluation"), 1));
    top->addWidget(chooser_);
    top->addWidget(totals_, 1);
    auto* card = new Card;
    card->body()->addLayout(top);
    card->body()->addWidget(problem_);
    card->body()->addWidget(table_, 1);
    return card;
}

void ReviewPage::showEvent(QShowEvent* event) {
    QStackedWidget::showEvent(event);
    refresh();
}

void ReviewPage::forgetRun() {
    const QSignalBlocker quiet(chooser_);
    listed_.clear();
    chooser_->clear();
    loading_.cancel();
    showClips({});
}

void ReviewPage::refresh() {
    if (!isVisible()) {
        return;
    }
    const auto& evaluations = session_.history().evaluations();
    if (evaluations.empty()) {
        forgetRun();
        hint_->setText(
            session_.state() == RunState::None
                ? tr("No run is open.\nOpen one from Start to read and hear its predictions.")
                : tr("This run has no evaluation yet.\nPredictions appear here after the first; a run "
                     "evaluates when its config has an eval_file."));
        setCurrentIndex(0);
    } else if (!std::equal(evaluations.rbegin(), evaluations.rend(), listed_.begin(), listed_.end(),
                           isSameEvaluation)) {
        setCurrentWidget(content_);
        listEvaluations();
    }
}

void ReviewPage::listEvaluations() {
    // Whoever has gone back to an older evaluation stays there; everyone else gets the newest.
    const int was = chooser_->currentIndex();
    const std::optional<RecordedEvaluation> held = was > 0 ? std::optional(listed_[was]) : std::nullopt;
    const auto& evaluations = session_.history().evaluations();
    listed_.assign(evaluations.rbegin(), evaluations.rend());

    const QSignalBlocker quiet(chooser_);
    chooser_->clear();
    bool staysOnHeld = false;
    for (const RecordedEvaluation& evaluation : listed_) {
        chooser_->addItem(
            dotted({tr("Step %1").arg(evaluation.step), tr("WER %1").arg(percentText(evaluation.wer))}));
        if (held && isSameEvaluation(*held, evaluation)) {
            chooser_->setCurrentIndex(chooser_->count() - 1);
            staysOnHeld = true;
        }
    }
    if (!staysOnHeld) {
        loadChosen();
    }
}

void ReviewPage::loadChosen() {
    const fs::path& root = session_.folder().root();
    const RecordedEvaluation& chosen = listed_[chooser_->currentIndex()];
    const RecordedEvaluation& first = listed_.back();
    const fs::path before = first.step == 0 && chosen.step > 0 ? root / first.predictions : fs::path();
    totals_->setText(tr("Reading the predictions…"));
    loading_.start([file = root / chosen.predictions, before] { return loadScoredClips(file, before); },
                   [this](std::vector<ScoredClip> clips) { showClips(std::move(clips)); },
                   [this](const QString& cause) {
                       showClips({});
                       problem_->setText(cause);
                       problem_->show();
                   });
}

void ReviewPage::showClips(std::vector<ScoredClip> clips) {
    const bool wasEmpty = model_->rowCount() == 0;
    const bool isEmpty = clips.empty();
    model_->setClips(std::move(clips));
    totals_->setText(isEmpty ? QString() : model_->totals());
    problem_->hide();
    clipCard_->setVisible(!isEmpty);
    if (isEmpty) {
        clipCard_->clear();
        return;
    }
    int chosenRow = 0;
    for (int row = 0; clipCard_->clip() && row < model_->rowCount(); ++row) {
        if (clipCard_->clip()->isSameAudio(model_->clipAt(row))) {
            chosenRow = row;
            break;
        }
    }
    table_->selectRow(chosenRow);
    if (wasEmpty && isVisible()) {
        table_->setFocus();
    }
}

}  // namespace wavtune
