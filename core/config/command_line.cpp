#include "core/config/command_line.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/config/hf_flags.h"
#include "core/config/places.h"
#include "core/config/typography.h"

namespace wavtune {
namespace {

using Words = std::span<const std::string>;

bool startsOption(const std::string& word) {
    return word.starts_with("--");
}

std::string takeWord(Words& words) {
    std::string word = words.front();
    words = words.subspan(1);
    requirePlainOption(word);
    return word;
}

std::string plainValue(const OptionSpec& spec, std::string value) {
    requirePlainValue(spec, value);
    return value;
}

/// The flag that `--no_x` turns off; else null.
const OptionSpec* negatedFlag(const std::string& name) {
    if (!name.starts_with("no_")) {
        return nullptr;
    }
    const HfFlag* foreign = findHfFlag(name.substr(3));
    const OptionSpec* spec = foreign != nullptr ? &foreign->spec : findOption(name.substr(3));
    return spec != nullptr && spec->type == OptionType::Flag ? spec : nullptr;
}

/// Whether the word names something on the disk. Punctuation such as `.` does so by chance.
bool namesExistingPath(const std::string& word) {
    std::error_code hidden;
    return word.find_first_not_of("./") != std::string::npos && fs::exists(word, hidden);
}

bool isRunOrModelOrConfig(const fs::path& path) {
    constexpr int64_t kMostConfigBytes = 64 * int64_t{1024};
    std::error_code hidden;
    if (path.extension() == ".json" && fs::file_size(path, hidden) <= kMostConfigBytes) {
        return readFile(path, kMostConfigBytes).find("model_name_or_path") != std::string::npos;
    }
    return fs::exists(path / "run.json", hidden) || fs::exists(path / "config.json", hidden);
}

/// Whether a word after a list's first is the command's own argument.
bool endsList(const OptionSpec& spec, const std::string& word) {
    return namesPlaces(spec) ? isRunOrModelOrConfig(word)
                             : word.find_first_of("./") != std::string::npos && namesExistingPath(word);
}

Json takeValue(const OptionSpec& spec, Words& words) {
    const auto valueFollows = [&words] { return !words.empty() && !startsOption(words.front()); };
    if (spec.type == OptionType::Flag) {
        return valueFollows() && parseBoolean(words.front()) ? Json(takeWord(words)) : Json(true);
    }
    if (!valueFollows()) {
        // Such as --fsdp, which once took words and now stands alone.
        if (spec.type == OptionType::List && findHfFlag(spec.name) != nullptr) {
            return true;
        }
        throw InputError("--{} needs a value. {}", spec.name, spec.help);
    }
    if (spec.type != OptionType::List) {
        return plainValue(spec, takeWord(words));
    }
    Json items = Json::array();
    while (valueFollows() && (items.empty() || !endsList(spec, words.front()))) {
        items.push_back(plainValue(spec, takeWord(words)));
    }
    return items;
}

}  // namespace

CommandLine::CommandLine(Words words, const std::set<std::string>& switches, bool takesFolder) {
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
        const OptionSpec* negated = negatedFlag(name);
        if (switches.contains(name) && !hasValue) {
            switches_.insert(name);
        } else if (negated != nullptr && !hasValue) {
            assignments_.push_back({negated, name.substr(3), false});
        } else {
            const OptionSpec& spec = requireFlag(name);
            Json value = hasValue ? Json(plainValue(spec, word.substr(equals + 1))) : takeValue(spec, words);
            assignments_.push_back({&spec, name, std::move(value)});
        }
    }
    if (takesFolder) {
        takeFolderBackFromList();
    }
}

/// A bare name may be a word as well as a folder, so it counts as one only where the command has no other
/// argument.
void CommandLine::takeFolderBackFromList() {
    for (auto& [spec, flag, value] : assignments_) {
        if (positionals_.empty() && value.is_array() && value.size() > 1 && !namesPlaces(*spec) &&
            namesExistingPath(value.back())) {
            positionals_.push_back(value.back());
            value.erase(value.size() - 1);
        }
    }
}

void CommandLine::applyTo(Options& options) const {
    // First, so that a flag beats a config file's other way of saying the same thing, but not another flag's.
    for (const auto& [spec, flag, value] : assignments_) {
        if (!spec->outrankedBy.empty()) {
            options.set(spec->outrankedBy, nullptr);
        }
    }
    for (const auto& [spec, flag, value] : assignments_) {
        options.set(flag, value);
    }
}

}  // namespace wavtune
