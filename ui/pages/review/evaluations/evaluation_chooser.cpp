#include "ui/pages/review/evaluations/evaluation_chooser.h"

#include "core/commands/host/review_calls.h"
#include "ui/base/text.h"
#include "ui/state/run_format.h"

namespace wavtune {
namespace {

QString lastNameOf(const std::string& path) {
    return toQString(path).section('/', -1, -1, QString::SectionSkipEmpty);
}

ListedEvaluation listingOf(const train::RecordedEvaluation& recorded, const fs::path& run) {
    const QString step = recorded.set.empty()
                             ? EvaluationChooser::tr("Step %1").arg(recorded.step)
                             : EvaluationChooser::tr("%1, step %2")
                                   .arg(toQString(recorded.set), QString::number(recorded.step));
    return {.title = dotted({step, headlineText(recorded)}),
            .runFolder = run,
            .predictions = run / recorded.predictions,
            .time = recorded.time,
            .step = recorded.step,
            .set = recorded.set};
}

ListedEvaluation listingOf(const launch::SideEvaluation& side) {
    const QString model = lastNameOf(side.model);
    const QString data = lastNameOf(side.data);
    QString title = EvaluationChooser::tr("%1, transcribed by %2").arg(data, model);
    if (side.wer) {
        title = dotted({EvaluationChooser::tr("%1 on %2").arg(model, data),
                        headlineText({.wer = *side.wer,
                                      .samples = side.clips,
                                      .accuracy = side.accuracy,
                                      .trainedSamples = side.trainedClips})});
    } else if (side.clips > 1) {
        title = EvaluationChooser::tr("%1 files, transcribed by %2").arg(QString::number(side.clips), model);
    }
    return {.title = title,
            .runFolder = side.folder,
            .predictions = train::RunFolder(side.folder).predictions(),
            .details = dotted({toQString(side.model), toQString(side.data)})};
}

}  // namespace

EvaluationChooser::EvaluationChooser(const OpenRun& openRun) : openRun_(openRun) {
    setObjectName("evaluationChooser");
    setAccessibleName(tr("Evaluation"));
    setPlaceholderText(tr("Earlier results…"));
    setFocusPolicy(Qt::TabFocus);
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    setMinimumContentsLength(30);
    connect(this, &QComboBox::currentIndexChanged, this, [this](int row) {
        if (row >= 0) {
            held_ = row == 0 && !own_.empty() ? std::nullopt : chosen();
        }
        emit chosenChanged();
    });
    connect(&openRun, &OpenRun::opened, this, &EvaluationChooser::followOpenRun);
    connect(&openRun, &OpenRun::changed, this, &EvaluationChooser::followOpenRun);
    findSideEvaluations();
}

std::optional<ListedEvaluation> EvaluationChooser::chosen() const {
    return currentIndex() >= 0 ? std::optional(listed_.at(currentIndex())) : std::nullopt;
}

std::vector<ListedEvaluation> EvaluationChooser::history() const {
    std::vector<ListedEvaluation> sameSet;
    if (const std::optional<ListedEvaluation> shown = chosen(); shown && shown->runFolder == runFolder_) {
        std::copy_if(own_.rbegin(), own_.rend(), std::back_inserter(sameSet),
                     [&shown](const ListedEvaluation& each) { return each.set == shown->set; });
    }
    return sameSet;
}

void EvaluationChooser::findSideEvaluations(const fs::path& folder) {
    finding_.start(
        [run = runFolder_] { return commands::Host::of(run).call(commands::kSideEvaluationsOf, run); },
        [this, folder](const std::vector<launch::SideEvaluation>& found) {
            side_.clear();
            for (const launch::SideEvaluation& side : found) {
                side_.push_back(listingOf(side));
                held_ = side.folder == folder ? side_.back() : held_;
            }
            relist();
        },
        [this](const QString& cause) { setToolTip(plainToolTip(cause)); });
}

void EvaluationChooser::followOpenRun() {
    const train::RunHistory& history = openRun_.history();
    const fs::path run = history.startTime() ? openRun_.folder().root() : fs::path();
    const std::vector<train::RecordedEvaluation>& recorded = history.evaluations();
    const std::vector<train::RecordedEvaluation>& others = history.otherEvaluations();
    const bool isOtherRun = run != std::exchange(runFolder_, run);
    if (!isOtherRun && recorded.size() + others.size() == own_.size() &&
        (recorded.empty() || recorded.back().time == own_.front().time)) {
        return;
    }
    own_.clear();
    for (const auto* evaluations : {&recorded, &others}) {
        std::transform(evaluations->rbegin(), evaluations->rend(), std::back_inserter(own_),
                       [&run](const train::RecordedEvaluation& each) { return listingOf(each, run); });
    }
    if (isOtherRun) {
        side_.clear();
        held_.reset();
        findSideEvaluations();
        emit runChanged();
    }
    relist();
}

void EvaluationChooser::relist() {
    QSignalBlocker quiet(this);
    clear();
    listed_ = own_;
    listed_.insert(listed_.end(), side_.begin(), side_.end());
    int row = own_.empty() ? -1 : 0;
    for (const ListedEvaluation& evaluation : listed_) {
        row = evaluation == held_ ? count() : row;
        addItem(evaluation.title);
        if (!evaluation.details.isEmpty()) {
            setItemData(count() - 1, plainToolTip(evaluation.details), Qt::ToolTipRole);
        }
    }
    setCurrentIndex(row);
    quiet.unblock();
    emit chosenChanged();
}

}  // namespace wavtune
