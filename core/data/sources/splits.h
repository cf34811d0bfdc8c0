#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/clips/dataset.h"

namespace wavtune::data {

enum class SplitRole { Training, Validation, Test, None };

/// How the standard names of such splits begin, in the order of preference.
inline constexpr std::array<std::string_view, 5> kValidationPrefixes = {"validation", "dev", "valid-", "val-",
                                                                        "train-dev"};
inline constexpr std::array<std::string_view, 2> kTestPrefixes = {"test", "eval"};

SplitRole roleOfSplit(std::string_view name);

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

/// The value of DataSource::split that takes each dataset's validation or test split. Empty if none has one.
/// A split that the source's own expression takes whole is trained on, and does not count.
std::optional<std::string> defaultSplitFor(SplitRole role, const DataSource& training, Reporter& reporter);

/// Whether a split of the source, or a file or folder that it reads whole, is named as test data.
bool readsTestData(const DataSource& source);

}  // namespace wavtune::data
