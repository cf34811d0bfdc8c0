#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavtune {

/// HF's name for every split together.
inline constexpr std::string_view kAllSplits = "all";

/// `train`, `train[100:]` or `train[:10%]`. A negative bound counts from the end.
struct SplitTerm {
    std::string name;
    std::optional<int64_t> from;
    std::optional<int64_t> to;
    bool inPercent = false;

    /// The first of `count` rows that it takes, and the one after its last, as HF datasets rounds them.
    std::pair<int64_t, int64_t> rangeOf(int64_t count) const;
};

/// Terms joined by `+`. Throws InputError for anything else.
std::vector<SplitTerm> parseSplitExpression(std::string_view text);

}  // namespace wavtune
