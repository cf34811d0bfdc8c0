#pragma once

#include <limits>
#include <string_view>
#include <vector>

#include "core/base/json.h"

namespace wavtune {

enum class OptionType {
    Flag,
    Integer,
    Number,
    Text,
    List,        ///< of texts
    Path,        ///< made absolute
    PathOrName,  ///< made absolute if such a path exists
    Object,      ///< a JSON object, or text that spells one
    Settings,    ///< an Object, or the Path of a file that holds one
};

enum class OptionGroup { Model, Data, Regularisation, Training, Evaluation, Output, Hardware };

struct OptionSpec {
    std::string_view name;
    OptionType type;
    Json fallback;  ///< the default; null where it is "not set", which the help explains
    OptionGroup group;
    std::string_view help;
    double min = 0;
    double max = std::numeric_limits<int32_t>::max();
    std::string_view unit;
    std::vector<std::string_view> choices;
    std::vector<std::string_view> aliases;
    std::string_view outrankedBy;  ///< an option that wins if both are set, unless only this one is a flag
    std::string_view choiceOf;     ///< for a flag that only picks the like-named choice of that option
    void (*check)(const std::string& text) = nullptr;  ///< throws InputError
    bool saved = true;                                 ///< false: never written to run.json
    std::string_view onlyFor;  ///< a command other than `train`, if no run has use for the option
};

/// Every option. The command line, config files, validation, `--help` and docs/options.md all come from here.
const std::vector<OptionSpec>& optionTable();

/// By name or alias; null if there is none.
const OptionSpec* findOption(std::string_view name);

std::string_view titleOf(OptionGroup group);

}  // namespace wavtune
