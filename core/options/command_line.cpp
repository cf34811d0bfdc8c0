#include "core/options/command_line.h"

#include <algorithm>

#include "core/base/error.h"

namespace wavtune {
namespace {

using Words = std::span<const std::string>;

bool startsOption(const std::string& word) {
    return word.starts_with("--");
}

std::string takeWord(Words& words) {
    std::string word = words.front();
    words = words.subspan(1);
    return word;
}

Json takeValue(const OptionSpec& spec, Words& words) {
    const auto valueFollows = [&words] { return !words.empty() && !startsOption(words.front()); };
    if (spec.type == OptionType::Flag) {
        return valueFollows() && parseBoolean(words.front()) ? Json(takeWord(words)) : Json(true);
    }
    if (!valueFollows()) {
        throw InputError("--{} needs a value. {}", spec.name, spec.help);
    }
    if (spec.type != OptionType::List) {
        return takeWord(words);
    }
    Json items = Json::array();
    while (valueFollows()) {
        items.push_back(takeWord(words));
    }
    return items;
}

}  // namespace

CommandLine::CommandLine(Words words, const std::set<std::string>& switches) {
    while (!words.empty()) {
        const std::string word = takeWord(words);
        if (word == "--") {
            positionals_.insert(positionals_.end(), words.begin(), words.end());
            break;
        }
        if (!startsOption(word)) {
            positionals_.push_back(word);
            continue;
        }
        const size_t equals = word.find('=');
        const bool hasValue = equals != std::string::npos;
        std::string name = word.substr(0, equals).substr(2);
        std::ranges::replace(name, '-', '_');
        const OptionSpec* negated = name.starts_with("no_") ? findOption(name.substr(3)) : nullptr;
        if (switches.contains(name) && !hasValue) {
            switches_.insert(name);
        } else if (negated != nullptr && negated->type == OptionType::Flag && !hasValue) {
            assignments_.emplace_back(negated, false);
        } else {
            const OptionSpec& spec = requireOption(name);
            assignments_.emplace_back(&spec,
                                      hasValue ? Json(word.substr(equals + 1)) : takeValue(spec, words));
        }
    }
}

void CommandLine::applyTo(Options& options) const {
    // First, so that a flag beats a config file's other way of saying the same thing, but not another flag's.
    for (const auto& [spec, value] : assignments_) {
        if (!spec->outrankedBy.empty()) {
            options.set(spec->outrankedBy, nullptr);
        }
    }
    for (const auto& [spec, value] : assignments_) {
        options.set(spec->name, value);
    }
}

}  // namespace wavtune
