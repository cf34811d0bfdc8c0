#pragma once

#include <memory>

#include "core/eval/analysis/error_analysis.h"
#include "ui/pages/review/analysis/line_view.h"

namespace wavtune {

QString breakdownTitle(const Breakdown& breakdown);
QString sliceTitle(const Breakdown& breakdown, int row);

/// `breakdown` is one of the analysis's, which the result keeps alive.
Lines linesOfSlices(const std::shared_ptr<const ErrorAnalysis>& analysis, const Breakdown& breakdown);
Lines linesOfConfusions(const std::shared_ptr<const std::vector<Confusion>>& confusions);

/// Labels down and predictions across, shaded by their share of the label's clips.
Lines linesOfMatrix(const ClassScores& scores, const std::vector<std::string>& classes);

}  // namespace wavtune
