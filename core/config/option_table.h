#pragma once

#include <limits>
#include <string_view>
#include <vector>

#include "core/base/json.h"

namespace wavtune::config {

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

/// What an option bears on. Commands take options by these, and some are passed on or compared by them.
enum OptionTag : uint16_t {
    kInference = 1U << 0U,  ///< loading and running a model
    kDecoding = 1U << 1U,
    kHotWords = 1U << 2U,
    kReading = 1U << 3U,    ///< how a dataset's rows are read
    kTextRules = 1U << 4U,  ///< how transcripts are normalised
    kEvalData = 1U << 5U,   ///< which clips are evaluated
    kHoldout = 1U << 6U,    ///< which clips are held out
    kScoring = 1U << 7U,    ///< all else that an evaluation takes
    kMemory = 1U << 8U,     ///< the memory plan is made anew if it changes
    kFixed = 1U << 9U,      ///< a resumed run keeps its first value
    kPersonal = 1U << 10U,  ///< its value may name people, so reports leave it out
    // Each option of a run has one of these by its group. See hasTag().
    kRunData = 1U << 11U,
    kRunSetting = 1U << 12U,
};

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
    unsigned tags = 0;
    std::vector<std::string_view> alsoFor;  ///< commands that take it, whatever its tags

    /// Whether it has any of the tags in `mask`.
    bool hasTag(unsigned mask) const {
        const unsigned ofRun = !onlyFor.empty() ? 0 : group == OptionGroup::Data ? kRunData : kRunSetting;
        return ((tags | ofRun) & mask) != 0;
    }
};

/// Every option. The command line, config files, validation, `--help` and docs/options.md all come from here.
const std::vector<OptionSpec>& optionTable();

/// The names of the options that have any of the tags in `mask`, in the table's order.
std::vector<std::string> optionsTagged(unsigned mask);

/// The names of the options, besides the folder, in which these runs' saved options differ.
std::vector<std::string> optionsThatDiffer(const std::vector<Json>& saved);

/// By name or alias; null if there is none.
const OptionSpec* findOption(std::string_view name);

std::string_view titleOf(OptionGroup group);

}  // namespace wavtune::config
