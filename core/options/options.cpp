#include "core/options/options.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/scoring/error_rate.h"

namespace wavtune {
namespace {

[[noreturn]] void refuseValue(const OptionSpec& spec, const Json& value, const std::string& expected) {
    throw InputError("--{} must be {}, not {:.80}", spec.name, expected, toLine(value));
}

Json checkedFlag(const OptionSpec& spec, const Json& value) {
    const std::optional<bool> flag =
        parseBoolean(value.is_string() ? value.get<std::string>() : toLine(value));
    if (!flag) {
        refuseValue(spec, value, "true or false");
    }
    return *flag;
}

Json checkedNumber(const OptionSpec& spec, const Json& value) {
    const bool whole = spec.type == OptionType::Integer;
    const std::string text = value.is_string() ? value.get<std::string>() : toLine(value);
    double number = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (failure != std::errc() || end != text.data() + text.size() || !std::isfinite(number) ||
        (whole && number != std::floor(number))) {
        refuseValue(spec, value, whole ? "a whole number" : "a number such as 0.5 or 3e-4");
    }
    if (number < spec.min || number > spec.max) {
        refuseValue(
            spec, value,
            number < spec.min ? fmt::format("at least {}", spec.min) : fmt::format("at most {}", spec.max));
    }
    return whole ? Json(static_cast<int64_t>(number)) : Json(number);
}

std::string checkedText(const OptionSpec& spec, const Json& value) {
    if (value.is_structured()) {
        refuseValue(spec, value, "one piece of text");
    }
    std::string text = value.is_string() ? value.get<std::string>() : toLine(value);
    if (!spec.choices.empty() && std::ranges::count(spec.choices, text) == 0) {
        refuseValue(spec, value, fmt::format("one of {}", fmt::join(spec.choices, ", ")));
    }
    if (spec.check != nullptr) {
        spec.check(text);
    }
    return text;
}

Json checkedList(const OptionSpec& spec, const Json& value) {
    Json items = Json::array();
    for (const Json& item : value.is_array() ? value : Json::array({value})) {
        items.push_back(checkedText(spec, item));
    }
    return items;
}

Json checkedPath(const OptionSpec& spec, const Json& value, const fs::path& base) {
    std::string text = checkedText(spec, value);
    if (text.empty()) {
        refuseValue(spec, value, "a path");
    }
    // The shell leaves the tilde alone after `=` and inside a config file.
    if (text.starts_with("~/")) {
        text.replace(0, 1, environmentValue("HOME"));
    }
    std::error_code unreadable;
    fs::path path = fs::weakly_canonical(base / text, unreadable);
    if (unreadable) {
        path = base / text;
    }
    if (spec.type == OptionType::PathOrName && !fs::exists(path, unreadable)) {
        return text;
    }
    return (path.has_filename() ? path : path.parent_path()).string();
}

Json checkedValue(const OptionSpec& spec, const Json& value, const fs::path& base) {
    switch (spec.type) {
    case OptionType::Flag:
        return checkedFlag(spec, value);
    case OptionType::Integer:
    case OptionType::Number:
        return checkedNumber(spec, value);
    case OptionType::List:
        return checkedList(spec, value);
    case OptionType::Path:
    case OptionType::PathOrName:
        return checkedPath(spec, value, base);
    case OptionType::Text:
        break;
    }
    return checkedText(spec, value);
}

}  // namespace

Options::Options() {
    for (const OptionSpec& spec : optionTable()) {
        values_[std::string(spec.name)] = spec.fallback;
    }
}

void Options::set(std::string_view name, const Json& value, const fs::path& base) {
    const OptionSpec& spec = requireOption(name);
    const Json checked = value.is_null() ? spec.fallback : checkedValue(spec, value, base);
    if (spec.choiceOf.empty()) {
        values_[std::string(spec.name)] = checked;
    } else if (checked == true || text(spec.choiceOf) == spec.name) {
        set(spec.choiceOf, checked == true ? Json(spec.name) : Json());
    }
}

Json Options::saved() const {
    Json kept = values_;
    for (const OptionSpec& spec : optionTable()) {
        if (!spec.saved) {
            kept.erase(std::string(spec.name));
        }
    }
    return kept;
}

const OptionSpec& requireOption(std::string_view name) {
    if (const OptionSpec* spec = findOption(name)) {
        return *spec;
    }
    std::vector<std::string_view> names;
    for (const OptionSpec& spec : optionTable()) {
        names.push_back(spec.name);
        names.insert(names.end(), spec.aliases.begin(), spec.aliases.end());
    }
    const std::string suggestion = suggestNearest(name, names, "--");
    throw InputError("unknown option --{:.80}.{}", name,
                     suggestion.empty() ? " `wavtune train --help` lists them all." : suggestion);
}

std::optional<bool> parseBoolean(std::string_view text) {
    std::string word(text);
    std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
    if (word == "true" || word == "yes" || word == "on" || word == "1") {
        return true;
    }
    if (word == "false" || word == "no" || word == "off" || word == "0") {
        return false;
    }
    return std::nullopt;
}

std::string suggestNearest(std::string_view typed, const std::vector<std::string_view>& candidates,
                           std::string_view prefix) {
    typed = typed.substr(0, 80);
    const int64_t farthest = std::max<int64_t>(2, std::ssize(typed) / 3);
    std::string_view nearest;
    double nearestDistance = static_cast<double>(farthest) + 1;
    for (const std::string_view candidate : candidates) {
        auto distance = static_cast<double>(countCharacterEdits(candidate, typed).errors());
        // A part of a name, such as "epochs", counts as just near enough; the shortest such name wins.
        if (typed.size() >= 4 && candidate.find(typed) != std::string_view::npos) {
            distance = std::min(distance, static_cast<double>(farthest) + distance / 100);
        }
        if (distance < nearestDistance) {
            nearest = candidate;
            nearestDistance = distance;
        }
    }
    return nearest.empty() ? "" : fmt::format(" Did you mean {}{}?", prefix, nearest);
}

}  // namespace wavtune
