#include "ui/pages/review/analysis/error_lines.h"

#include "ui/base/theme.h"
#include "ui/pages/review/analysis/errors_panel.h"
#include "ui/state/target_view.h"

namespace wavtune {
namespace {

/// `widest` is the rate at the cell's right edge.
LineCell estimateCell(const Estimate& estimate, double widest) {
    LineCell cell{estimateText(estimate)};
    if (estimate.hasInterval() && widest > 0) {
        cell.range = {estimate.low / widest, estimate.high / widest};
    }
    return cell;
}

}  // namespace

QString breakdownTitle(const Breakdown& breakdown) {
    const QStringList titles = {
        ErrorsPanel::tr("By label"), ErrorsPanel::tr("By speaker"), ErrorsPanel::tr("By duration"),
        ErrorsPanel::tr("Seen and unseen words"),
        ErrorsPanel::tr("By the column %1").arg(QString::fromStdString(breakdown.name))};
    return titles[static_cast<int>(breakdown.kind)];
}

QString sliceTitle(const Breakdown& breakdown, int row) {
    if (breakdown.kind == Breakdown::Kind::Familiarity && row < 2) {
        return row == 0 ? ErrorsPanel::tr("Seen") : ErrorsPanel::tr("Unseen");
    }
    return visibleCellText(breakdown.slices[row].name);
}

Lines linesOfSlices(const std::shared_ptr<const ErrorAnalysis>& analysis, const Breakdown& breakdown) {
    const bool countsWords = breakdown.kind == Breakdown::Kind::Familiarity;
    QStringList columns = {{}, countsWords ? ErrorsPanel::tr("Words") : ErrorsPanel::tr("Clips")};
    if (!viewOf(analysis->target).hasWords) {
        columns << (breakdown.kind == Breakdown::Kind::Label ? ErrorsPanel::tr("Recall")
                                                             : ErrorsPanel::tr("Accuracy"));
    } else {
        columns << ErrorsPanel::tr("WER") << ErrorsPanel::tr("CER");
    }
    double widestWer = 0;
    double widestCer = 0;
    for (const Slice& slice : breakdown.slices) {
        widestWer = std::fmax(widestWer, slice.wer.high);
        widestCer = std::fmax(widestCer, slice.cer.high);
    }
    const auto cellAt = [=, &breakdown](int row, int column) -> LineCell {
        const Slice& slice = breakdown.slices[row];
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

Lines linesOfConfusions(const std::shared_ptr<const std::vector<Confusion>>& confusions) {
    const auto cellAt = [confusions](int row, int column) -> LineCell {
        const Confusion& confusion = (*confusions)[row];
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

Lines linesOfMatrix(const ClassScores& scores, const std::vector<std::string>& classes) {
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

}  // namespace wavtune
