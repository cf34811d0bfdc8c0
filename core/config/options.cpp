#include "core/config/options.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/hub_names.h"
#include "core/base/levenshtein.h"
#include "core/config/hf_flags.h"

namespace wavtune::config {
namespace {

[[noreturn]] void refuseValue(const OptionSpec& spec, const Json& value, const std::string& expected) {
    throw InputError("--{} must be {}, not {:.80}", spec.name, expected, toLine(value));
}

Json checkedFlag(const OptionSpec& spec, const Json& value) {
    const std::optional<bool> flag = parseBoolean(asText(value));
    if (!flag) {
        refuseValue(spec, value, "true or false");
    }
    return *flag;
}

Json checkedNumber(const OptionSpec& spec, const Json& value) {
    const bool whole = spec.type == OptionType::Integer;
    const std::string text = asText(value);
    const double number = parseNumber<double>(text).value_or(NAN);
    if (std::isnan(number) || (whole && number != std::floor(number))) {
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
    std::string text = asText(value);
    if (!spec.choices.empty()) {
        const auto choice = std::ranges::find(spec.choices, lowerCasedAscii(text), lowerCasedAscii);
        if (choice == spec.choices.end()) {
            refuseValue(spec, value, fmt::format("one of {}", fmt::join(spec.choices, ", ")));
        }
        text = *choice;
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
    const bool mayJoin = spec.group == OptionGroup::Data && text.find('+') != std::string::npos;
    if (const auto parts = mayJoin ? splitJoinedPaths(text, base) : std::vector<std::string>();
        parts.size() > 1) {
        std::string joined;
        for (const std::string& part : parts) {
            joined.append(joined.empty() ? "" : "+").append(checkedPath(spec, part, base).get<std::string>());
        }
        return joined;
    }
    // The shell leaves the tilde alone after `=` and inside a config file.
    text = expandHome(text);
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

bool spellsObject(const Json& value) {
    return value.is_string() && value.get_ref<const std::string&>().starts_with('{');
}

Json checkedObject(const OptionSpec& spec, const Json& value) {
    if (!value.is_object() && !spellsObject(value)) {
        refuseValue(spec, value, R"(a JSON object such as '{"name": 1}')");
    }
    return value.is_object() ? value : parseJson(value.get<std::string>(), fmt::format("--{}", spec.name));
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
    case OptionType::Object:
        return checkedObject(spec, value);
    case OptionType::Settings:
        return value.is_object() || spellsObject(value) ? checkedObject(spec, value)
                                                        : checkedPath(spec, value, base);
    case OptionType::Text:
        break;
    }
    return checkedText(spec, value);
}

void eraseKeysWhere(Json& object, auto matches) {
    for (auto entry = object.begin(); entry != object.end();) {
        entry = matches(entry.key()) ? object.erase(entry) : std::next(entry);
    }
}

}  // namespace

Options::Options() {
    for (const OptionSpec& spec : optionTable()) {
        values_[std::string(spec.name)] = spec.fallback;
    }
}

void Options::set(std::string_view name, const Json& value, const fs::path& base) {
    const OptionSpec& spec = requireFlag(name);
    const bool isOurs = values_.contains(spec.name);
    // HF's own flags take values of many shapes; those that mean something here are checked when they are
    // read.
    const bool isChecked = isOurs || spec.type == OptionType::Flag || spec.type == OptionType::Settings;
    Json checked = value.is_null() ? spec.fallback : isChecked ? checkedValue(spec, value, base) : value;
    if (!spec.choiceOf.empty() && (checked == true || text(spec.choiceOf) == spec.name)) {
        set(spec.choiceOf, checked == true ? Json(spec.name) : Json());
    }
    eraseKeysWhere(given_, [&spec](const std::string& flag) {
        return flag == spec.name || std::ranges::count(spec.aliases, flag) > 0;
    });
    if (!value.is_null()) {
        given_[std::string(name)] = checked;
    }
    if (isOurs && spec.choiceOf.empty()) {
        values_[std::string(spec.name)] = std::move(checked);
        touched_.emplace(spec.name);
    }
}

bool Options::isGiven(std::string_view name) const {
    const OptionSpec& spec = requireFlag(name);
    return given_.contains(spec.name) || std::ranges::any_of(spec.aliases, [this](std::string_view alias) {
               return given_.contains(alias);
           });
}

void Options::inherit() {
    eraseKeysWhere(given_, [](const std::string& flag) {
        const OptionSpec* spec = findOption(flag);
        return spec != nullptr && (spec->saved || !spec->choiceOf.empty());
    });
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
    for (const HfFlag& flag : hfFlags()) {
        names.push_back(flag.spec.name);
    }
    const std::string suggestion = suggestNearest(name, names, "--");
    throw InputError("unknown option --{:.80}.{}", name,
                     suggestion.empty() ? " `wavtune train --help` lists them all." : suggestion);
}

const OptionSpec& requireFlag(std::string_view name) {
    const HfFlag* flag = findHfFlag(name);
    return flag != nullptr ? flag->spec : requireOption(name);
}

std::string lowerCasedAscii(std::string_view text) {
    std::string lower(text);
    std::ranges::transform(lower, lower.begin(), [](char letter) {
        return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    });
    return lower;
}

std::optional<bool> parseBoolean(std::string_view text) {
    const std::string word = lowerCasedAscii(text);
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
        auto distance =
            static_cast<double>(shortestPath<char>(candidate, typed, [](Edit /*step*/) {}).errors);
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

void Options::require(std::string_view name) const {
    if (!has(name)) {
        throw InputError("--{} is required. {}", name, requireOption(name).help);
    }
}

}  // namespace wavtune::config
