#include "ui/pages/review/analysis/errors_panel.h"

#include "ui/base/theme.h"
#include "ui/state/run_format.h"
#include "ui/state/target_view.h"

namespace wavtune {
namespace {

/// `widest` is the rate at the cell's right edge.
LineCell estimateCell(const eval::Estimate& estimate, double widest) {
    LineCell cell{estimateText(estimate)};
    if (estimate.hasInterval() && widest > 0) {
        cell.range = {estimate.low / widest, estimate.high / widest};
    }
    return cell;
}

void offerAgain(QComboBox& box, const QStringList& titles) {
    const QSignalBlocker quiet(box);
    if (!titles.isEmpty()) {  // With none, keep the choice for the next evaluation.
        const QString chosen = box.currentText();
        box.clear();
        box.addItems(titles);
        box.setCurrentText(chosen);
    }
    box.setVisible(!titles.isEmpty());
}

QString breakdownTitle(const eval::Breakdown& breakdown) {
    const QStringList titles = {
        ErrorsPanel::tr("By label"), ErrorsPanel::tr("By speaker"), ErrorsPanel::tr("By duration"),
        ErrorsPanel::tr("Seen and unseen words"),
        ErrorsPanel::tr("By the column %1").arg(QString::fromStdString(breakdown.name))};
    return titles[static_cast<int>(breakdown.kind)];
}

QString sliceTitle(const eval::Breakdown& breakdown, int row) {
    if (breakdown.kind == eval::Breakdown::Kind::Familiarity && row < 2) {
        return row == 0 ? ErrorsPanel::tr("Seen") : ErrorsPanel::tr("Unseen");
    }
    return visibleCellText(breakdown.slices[row].name);
}

/// `breakdown` is one of the analysis's, which the result keeps alive.
Lines linesOfSlices(const std::shared_ptr<const eval::ErrorAnalysis>& analysis,
                    const eval::Breakdown& breakdown) {
    const bool countsWords = breakdown.kind == eval::Breakdown::Kind::Familiarity;
    QStringList columns = {{}, countsWords ? ErrorsPanel::tr("Words") : ErrorsPanel::tr("Clips")};
    if (!viewOf(analysis->target).hasWords) {
        columns << (breakdown.kind == eval::Breakdown::Kind::Label ? ErrorsPanel::tr("Recall")
                                                                   : ErrorsPanel::tr("Accuracy"));
    } else {
        columns << ErrorsPanel::tr("WER") << ErrorsPanel::tr("CER");
    }
    double widestWer = 0;
    double widestCer = 0;
    for (const eval::Slice& slice : breakdown.slices) {
        widestWer = std::fmax(widestWer, slice.wer.high);
        widestCer = std::fmax(widestCer, slice.cer.high);
    }
    const auto cellAt = [=, &breakdown](int row, int column) -> LineCell {
        const eval::Slice& slice = breakdown.slices[row];
        switch (column) {
        case 0:
            return {sliceTitle(breakdown, row)};
        case 1:
            return {QString::number(countsWords ? slice.words.referenceLength : slice.clips)};
        case 2:
            return viewOf(analysis->target).hasWords ? estimateCell(slice.wer, widestWer)
                                                     : estimateCell(slice.wer.complement(), 1);
        default:
            return estimateCell(slice.cer, widestCer);
        }
    };
    return {columns, static_cast<int>(breakdown.slices.size()), cellAt};
}

Lines linesOfConfusions(const std::shared_ptr<const std::vector<eval::Confusion>>& confusions) {
    const auto cellAt = [confusions](int row, int column) -> LineCell {
        const eval::Confusion& confusion = (*confusions)[row];
        return {QStringList{visibleCellText(confusion.said), visibleCellText(confusion.heard),
                            QString::number(confusion.spots.size()),
                            confusion.said.empty() ? QString() : QString::number(confusion.chances)}
                    .at(column)};
    };
    return {{ErrorsPanel::tr("Reference"), ErrorsPanel::tr("Prediction"), ErrorsPanel::tr("Times"),
             ErrorsPanel::tr("Out of")},
            static_cast<int>(confusions->size()),
            cellAt,
            2};
}

/// Labels down and predictions across, shaded by their share of the label's clips.
Lines linesOfMatrix(const speech::ClassScores& scores, const std::vector<std::string>& classes) {
    QStringList titles;
    std::ranges::transform(classes, std::back_inserter(titles), visibleCellText);
    const auto cellAt = [scores, classes, titles](int row, int column) -> LineCell {
        const int64_t count = scores.count(classes[row], classes[column]);
        const int64_t support = scores.support(classes[row]);
        LineCell cell{
            count > 0 ? QString::number(count) : QString(),
            ErrorsPanel::tr("%1 taken for %2: %3 of %4")
                .arg(titles[row], titles[column], QString::number(count), QString::number(support))};
        if (const Theme theme = Theme::current(); count > 0) {
            const float share = static_cast<float>(count) / static_cast<float>(support);
            cell.ground = blend(theme.surface, row == column ? theme.good : theme.error,
                                0.1F + 0.35F * std::sqrt(share));
        }
        return cell;
    };
    return {
        .columns = titles, .rows = static_cast<int>(titles.size()), .cellAt = cellAt, .rowTitles = titles};
}

}  // namespace

ErrorsPanel::ErrorsPanel()
    : scores_(paragraphLabel("errorScores")),
      remark_(paragraphLabel("errorRemark", "muted")),
      breakdown_(new QComboBox),
      slices_(new LineView("slices", tr("Scores of parts of the data"))),
      unit_(new QComboBox),
      confusions_(new LineView("confusions", tr("Confusions"))) {
    setAccessibleName(tr("Where the errors are"));
    setNames(breakdown_, "breakdown", tr("How to cut the data"));
    breakdown_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    setNames(unit_, "confusionUnit", tr("Kind of confusion"));
    body()->addWidget(headingLabel(accessibleName(), 1));
    body()->addWidget(scores_);
    body()->addWidget(breakdown_);
    body()->addWidget(slices_, 2);
    body()->addWidget(unit_);
    body()->addWidget(confusions_, 3);
    body()->addWidget(remark_);

    connect(breakdown_, &QComboBox::currentIndexChanged, this, &ErrorsPanel::listSlices);
    connect(unit_, &QComboBox::currentIndexChanged, this, &ErrorsPanel::listConfusions);
    connect(slices_, &LineView::opened, this, &ErrorsPanel::openSlice);
    connect(confusions_, &LineView::opened, this, &ErrorsPanel::openConfusion);
}

void ErrorsPanel::setClips(SharedClips set, const fs::path& runFolder) {
    set_ = std::move(set);
    runFolder_ = runFolder;
    isStale_ = set_ != nullptr;
    analysing_.cancel();
    showAnalysis(nullptr, set_ ? tr("Analysing…") : QString());
    analyse();
}

void ErrorsPanel::showEvent(QShowEvent* /*event*/) {
    analyse();
}

void ErrorsPanel::analyse() {
    if (!isVisible() || !std::exchange(isStale_, false)) {
        return;
    }
    analysing_.start(
        [set = set_, run = runFolder_] {
            return std::make_shared<const eval::ErrorAnalysis>(eval::analyseErrors(*set, run));
        },
        [this](const std::shared_ptr<const eval::ErrorAnalysis>& analysis) {
            QStringList remarks = {tr("Click a line to hear its clips. In brackets: 95 % intervals.")};
            if (analysis->unalignedClips > 0) {
                remarks << tr("Clips too long to align: %1.").arg(analysis->unalignedClips);
            }
            showAnalysis(analysis, remarks.join(' '));
        },
        [this](const QString& cause) { showAnalysis(nullptr, cause); });
}

void ErrorsPanel::showAnalysis(std::shared_ptr<const eval::ErrorAnalysis> analysis, const QString& remark) {
    analysis_ = std::move(analysis);
    scores_->setText(analysis_ ? describeScores() : remark);
    remark_->setText(analysis_ ? remark : QString());
    QStringList breakdowns;
    QStringList units;
    if (analysis_) {
        std::ranges::transform(analysis_->breakdowns, std::back_inserter(breakdowns), breakdownTitle);
        units = viewOf(analysis_->target).confusionTitles;
    }
    offerAgain(*breakdown_, breakdowns);
    offerAgain(*unit_, units);
    listSlices();
    listConfusions();
}

QString ErrorsPanel::describeScores() const {
    const eval::Slice& all = analysis_->all;
    const QString caveat = caveatText(analysis_->trainedClips, all.clips);
    if (analysis_->macroF1) {
        return tr("Accuracy %1\nMacro F1 %2")
                   .arg(estimateText(all.wer.complement()), estimateText(*analysis_->macroF1)) +
               caveat;
    }
    QString text =
        dotted({tr("WER %1").arg(estimateText(all.wer)), tr("CER %1").arg(estimateText(all.cer))}) + caveat;
    if (const std::optional<eval::RateChange>& beam = analysis_->beamSearch) {
        text += '\n' + tr("Greedy WER %1, against the beam: p = %2")
                           .arg(estimateText(beam->before), QString::number(beam->pValue, 'f', 3));
    }
    return text;
}

void ErrorsPanel::listSlices() {
    const bool hasAny = analysis_ && !analysis_->breakdowns.empty();
    slices_->setLines(hasAny ? linesOfSlices(analysis_, analysis_->breakdowns.at(breakdown_->currentIndex()))
                             : Lines());
}

bool ErrorsPanel::showsMatrix() const {
    return !viewOf(analysis_->target).hasWords && unit_->currentIndex() == 0;
}

const std::vector<eval::Confusion>& ErrorsPanel::listedConfusions() const {
    return unit_->currentIndex() == 0 || !viewOf(analysis_->target).hasWords ? analysis_->confusions
                                                                             : analysis_->letterConfusions;
}

void ErrorsPanel::listConfusions() {
    if (!analysis_) {
        confusions_->setLines({});
    } else if (showsMatrix()) {
        classes_ = analysis_->classes.classes();
        confusions_->setLines(linesOfMatrix(analysis_->classes, classes_));
    } else {
        confusions_->setLines(linesOfConfusions({analysis_, &listedConfusions()}));
    }
}

void ErrorsPanel::openSlice(int row) {
    const eval::Breakdown& breakdown = analysis_->breakdowns.at(breakdown_->currentIndex());
    const QString title = sliceTitle(breakdown, row);
    confusions_->clearSelection();
    emit focused(
        {breakdown.kind == eval::Breakdown::Kind::Familiarity ? tr("%1 and wrong").arg(title) : title,
         {analysis_, &breakdown.slices.at(row).spots}});
}

void ErrorsPanel::openConfusion(int row, int column) {
    const auto titleOf = [](const std::string& reference, const std::string& hypothesis) {
        return tr("%1 → %2").arg(visibleCellText(reference), visibleCellText(hypothesis));
    };
    slices_->clearSelection();
    if (!showsMatrix()) {
        const eval::Confusion& confusion = listedConfusions().at(row);
        emit focused({titleOf(confusion.said, confusion.heard), {analysis_, &confusion.spots}});
        return;
    }
    auto spots = std::make_shared<std::vector<eval::Spot>>();
    for (int clip = 0; clip < std::ssize(set_->clips); ++clip) {
        if (set_->clips[clip].label == classes_[row] &&
            set_->clips[clip].predictedLabel == classes_[column]) {
            spots->push_back({clip});
        }
    }
    emit focused({titleOf(classes_[row], classes_[column]), spots});
}

}  // namespace wavtune
