#pragma once

#include <string_view>
#include <vector>

#include "core/config/option_table.h"

namespace wavtune::config {

/// What becomes of a flag that HF's scripts have and the options table does not.
enum class FlagFate {
    Translated,  ///< into options
    NotNeeded,   ///< noted once
    Refused,     ///< unless its value asks for nothing
};

struct HfFlag {
    /// Its type says only how many words it takes. Its help is its meaning, the reason or the alternative.
    OptionSpec spec;
    FlagFate fate;
    /// For a refused flag: the values that are accepted, besides false, 0, -1 and nothing.
    std::vector<std::string_view> harmless;
};

/// Of TrainingArguments, from 2021 to today, and of the five speech scripts.
const std::vector<HfFlag>& hfFlags();

/// Null if there is none.
const HfFlag* findHfFlag(std::string_view name);

/// Whether interpretOptions() turns the option into others, so that a form has no use for it.
bool standsForOtherOptions(const OptionSpec& spec);

}  // namespace wavtune::config
