#include "core/config/command_line.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/config/hf_flags.h"
#include "core/config/places.h"

namespace wavtune::config {
namespace {

constexpr std::array<std::string_view, 7> kTypographicDashes = {"\u2010", "\u2011", "\u2012", "\u2013",
                                                                "\u2014", "\u2015", "\u2212"};
constexpr std::array<std::string_view, 6> kTypographicQuotes = {"\u2018", "\u2019", "\u201C",
                                                                "\u201D", "\u201E", "\u2033"};
constexpr std::array<std::string_view, 4> kTypographicSpaces = {"\u00A0", "\u202F", "\u2009", "\u200B"};

/// The first of `marks` that is in `text`; empty if none is.
std::string_view markIn(std::string_view text, const auto& marks) {
    const auto found = std::ranges::find_if(
        marks, [text](std::string_view mark) { return text.find(mark) != std::string_view::npos; });
    return found == marks.end() ? std::string_view() : *found;
}

bool isExistingPath(const std::string& word) {
    std::error_code unreadable;
    return fs::exists(word, unreadable);
}

[[noreturn]] void refusePasted(const std::string& place, const std::string& what, std::string_view plain) {
    throw InputError("{:.120} has {}, as text pasted from a web page often does; type {} instead", place,
                     what, plain);
}

using Words = std::span<const std::string>;

bool startsOption(const std::string& word) {
    return word.starts_with("--");
}

/// Throws InputError, naming the character, if `word` would be an option but for that.
void requirePlainOption(const std::string& word) {
    const size_t nameStart = word.find_first_of("abcdefghijklmnopqrstuvwxyz");
    if (nameStart == std::string::npos || isExistingPath(word)) {
        return;
    }
    std::string lead = word.substr(0, nameStart);
    std::erase(lead, '-');
    const std::string_view dash = markIn(lead, kTypographicDashes);
    const bool isAllDashes = !dash.empty() && (lead == dash || lead == fmt::format("{0}{0}", dash));
    const bool isOption = word.starts_with("--");
    const std::string name = word.substr(0, word.find('='));
    if (const std::string_view found = isOption ? markIn(name, kTypographicDashes) : dash;
        isOption ? !found.empty() : isAllDashes && word.size() > nameStart + 2) {
        refusePasted(word, fmt::format("the typographic dash {}", found),
                     isOption ? "-" : "two hyphens, --,");
    }
    if (word.find("--") != std::string::npos && !markIn(name, kTypographicSpaces).empty()) {
        refusePasted(word, "a typographic space", "an ordinary one");
    }
    if (word.starts_with(" --")) {
        throw InputError(
            "'{:.80}' starts with a space; remove the \\ before it, which belongs at a line's end", word);
    }
}

std::string takeWord(Words& words) {
    std::string word = words.front();
    words = words.subspan(1);
    requirePlainOption(word);
    return word;
}

/// Throws InputError, naming the character, if a value of `spec` has such quotes around it or such a sign.
void requirePlainValue(const OptionSpec& spec, const std::string& value) {
    const auto place = [&spec] { return fmt::format("the value of --{}", spec.name); };
    const bool isNumber = spec.type == OptionType::Integer || spec.type == OptionType::Number;
    if (const std::string_view dash = markIn(value, kTypographicDashes); isNumber && !dash.empty()) {
        refusePasted(place(), fmt::format("the typographic dash {}", dash), "a hyphen, -,");
    }
    // A list may be of characters or of rules for text, where any quote is meant as it is.
    const bool isFreeText = spec.type == OptionType::List && spec.group == OptionGroup::Data;
    const bool isJson = value.starts_with('{') && value.find('"') == std::string::npos;
    const size_t quoteBytes = kTypographicQuotes.front().size();
    const std::string_view quote =
        markIn(std::string_view(value).substr(0, isJson ? value.size() : quoteBytes), kTypographicQuotes);
    if (!quote.empty() && value != quote && !isFreeText && !isExistingPath(value)) {
        refusePasted(place(), fmt::format("the typographic quote {}", quote), "a straight one, \" or ',");
    }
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

CommandLine CommandLine::withTexts(
    const std::function<std::string(const OptionSpec*, const std::string&)>& change) const {
    CommandLine line = *this;
    for (std::string& word : line.positionals_) {
        word = change(nullptr, word);
    }
    for (Assignment& assignment : line.assignments_) {
        for (Json& item : assignment.value) {  // A value that is no list is its own only item.
            item = item.is_string() ? Json(change(assignment.spec, item)) : item;
        }
    }
    return line;
}

std::vector<std::string> CommandLine::words() const {
    std::vector<std::string> all;
    for (const auto& [spec, flag, value] : assignments_) {
        all.push_back(value.is_array() ? "--" + flag : fmt::format("--{}={}", flag, asText(value)));
        for (const Json& item : value.is_array() ? value : Json::array()) {
            all.push_back(item);
        }
    }
    for (const std::string& name : switches_) {
        all.push_back("--" + name);
    }
    all.emplace_back("--");
    all.insert(all.end(), positionals_.begin(), positionals_.end());
    return all;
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

}  // namespace wavtune::config
