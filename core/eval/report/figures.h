#pragma once

#include <string>
#include <vector>

#include "core/eval/analysis/error_analysis.h"
#include "core/eval/analysis/evaluation_change.h"

namespace wavtune::eval {

/// A table of formatted cells, for a terminal or an HTML page.
struct Figures {
    std::string title;
    std::vector<std::string> header;
    std::vector<std::vector<std::string>> rows;
    size_t textColumns = 1;  ///< the others hold numbers
    std::string note;
};

/// "8.6 % (7.9 to 9.4)"
std::string describeEstimate(const Estimate& estimate);

/// Returns "(none)" or "(space)" where a cell would look blank, and otherwise `text`.
std::string visibleText(const std::string& text);

Figures scoreFigures(const ErrorAnalysis& analysis);
Figures breakdownFigures(const Breakdown& breakdown, config::Target target, size_t maxRows);

/// Returns a table for each breakdown that is not scattered, then the tables of confusions.
std::vector<Figures> errorFigures(const ErrorAnalysis& analysis, size_t maxRows);

Figures changeFigures(const EvaluationChange& change, config::Target target);

/// Lays the table out in aligned columns, with a blank line after it.
std::string asPlainText(const Figures& figures);

}  // namespace wavtune::eval
