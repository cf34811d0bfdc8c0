#pragma once

#include <string>
#include <vector>

#include "core/eval/analysis/error_analysis.h"
#include "core/eval/analysis/evaluation_change.h"

namespace wavtune {

/// A table in words, for a terminal or a page.
struct Figures {
    std::string title;
    std::vector<std::string> header;
    std::vector<std::vector<std::string>> rows;
    size_t textColumns = 1;  ///< the others hold numbers
    std::string note;
};

/// "8.6 % (7.9 to 9.4)"
std::string describeEstimate(const Estimate& estimate);

/// Says that it is missing, or is a space, where a cell would be blank.
std::string visibleText(const std::string& text);

Figures scoreFigures(const ErrorAnalysis& analysis);
Figures breakdownFigures(const Breakdown& breakdown, bool isClassification, size_t mostRows);

/// Each breakdown that is not scattered, then the confusions.
std::vector<Figures> errorFigures(const ErrorAnalysis& analysis, size_t mostRows);

Figures changeFigures(const EvaluationChange& change, bool isClassification);

/// In aligned columns, with a blank line after it.
std::string asPlainText(const Figures& figures);

}  // namespace wavtune
