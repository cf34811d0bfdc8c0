#include "core/config/typography.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"

namespace wavtune {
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

}  // namespace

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

}  // namespace wavtune
