#include "core/data/sources/split_expression.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/parse_number.h"
#include "core/base/unicode.h"
#include "core/data/layouts/layout.h"

namespace wavtune {
namespace {

/// False if it is not a bound. An empty one is left open.
bool readSliceBound(std::string_view written, bool inPercent, std::optional<int64_t>& bound) {
    std::string text(trimmed(written));
    if (text.empty()) {
        return true;
    }
    if (text.ends_with('%') != inPercent) {
        return false;
    }
    std::erase(text, '_');
    bound = parseNumber<int64_t>(text.substr(0, text.size() - (inPercent ? 1 : 0)));
    return bound && (!inPercent || (*bound >= -100 && *bound <= 100));
}

std::optional<SplitTerm> readSplitTerm(std::string_view text) {
    const size_t open = text.find('[');
    SplitTerm term{std::string(trimmed(text.substr(0, open)))};
    if (term.name.empty() || term.name.find_first_of("]%") != std::string::npos) {
        return std::nullopt;
    }
    if (open == std::string_view::npos) {
        return term;
    }
    const std::vector<std::string_view> bounds = cutAt(text.substr(open + 1, text.size() - open - 2), ':');
    term.inPercent = text.find('%') != std::string_view::npos;
    const bool isSlice = text.ends_with(']') && bounds.size() == 2 &&
                         readSliceBound(bounds[0], term.inPercent, term.from) &&
                         readSliceBound(bounds[1], term.inPercent, term.to);
    return isSlice ? std::optional(term) : std::nullopt;
}

}  // namespace

std::pair<int64_t, int64_t> SplitTerm::rangeOf(int64_t count) const {
    const auto rowOf = [&](int64_t bound) {
        if (inPercent) {  // Python rounds a half to the even side, as llrint does.
            bound = std::llrint(static_cast<double>(bound * count) / 100);
        }
        return std::clamp<int64_t>(bound < 0 ? count + bound : bound, 0, count);
    };
    const int64_t first = from ? rowOf(*from) : 0;
    return {first, std::max(first, to ? rowOf(*to) : count)};
}

std::vector<SplitTerm> parseSplitExpression(std::string_view text) {
    std::vector<SplitTerm> terms;
    for (const std::string_view part : cutAt(text, '+')) {
        const std::optional<SplitTerm> term = readSplitTerm(trimmed(part));
        if (!term) {
            throw InputError(
                "'{:.100}' is not a split; write one like train, train+validation, train[:10%] or "
                "train[100:]",
                printable(text));
        }
        terms.push_back(*term);
    }
    return terms;
}

}  // namespace wavtune
