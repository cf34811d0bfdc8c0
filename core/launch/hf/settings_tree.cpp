#include "core/launch/hf/settings_tree.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/format.h"

namespace wavtune::launch {
namespace {

/// DeepSpeed's own reference has a few hundred.
constexpr size_t kMostSettings = 2000;
constexpr size_t kLongestSettingKey = 500;

}  // namespace

bool isUnderKey(std::string_view key, std::string_view branch) {
    return key.starts_with(branch) && (key.size() == branch.size() || key[branch.size()] == '.');
}

SettingsTree::SettingsTree(std::string_view option, const Json& objectOrPath)
    : origin_(objectOrPath.is_object() ? fmt::format("--{}", option) : objectOrPath.get<std::string>()) {
    addLeaves(objectOrPath.is_object() ? objectOrPath : readJsonObject(origin_), "");
}

void SettingsTree::addLeaves(const Json& object, const std::string& prefix) {
    for (const auto& [name, value] : object.items()) {
        if (leaves_.size() == kMostSettings || prefix.size() + name.size() > kLongestSettingKey) {
            throw InputError(
                "{} is past the limit of {} settings with keys of {} characters; is it the right file?",
                origin_, kMostSettings, kLongestSettingKey);
        }
        if (value.is_object()) {
            addLeaves(value, prefix + name + '.');
        } else if (!value.is_null()) {
            leaves_[prefix + name] = {value};
        }
    }
}

bool SettingsTree::has(std::string_view key) const {
    return std::ranges::any_of(leaves_, [key](const auto& leaf) { return isUnderKey(leaf.first, key); });
}

std::optional<Json> SettingsTree::take(const std::string& key) {
    const auto found = leaves_.find(key);
    if (found == leaves_.end()) {
        return std::nullopt;
    }
    auto& [value, isTaken] = found->second;
    const bool isAutomatic = value.is_string() && config::lowerCasedAscii(value.get<std::string>()) == "auto";
    if (!std::exchange(isTaken, true) && isAutomatic) {
        automatic_.push_back(key);
    }
    return isAutomatic ? std::nullopt : std::make_optional<Json>(value);
}

std::optional<std::string> SettingsTree::takeText(const std::string& key) {
    const std::optional<Json> value = take(key);
    if (!value) {
        return std::nullopt;
    }
    return asText(*value);
}

std::optional<bool> SettingsTree::takeFlag(const std::string& key) {
    const std::optional<std::string> text = takeText(key);
    if (text && !config::parseBoolean(*text)) {
        refuse(key, "it must be true, false or \"auto\"");
    }
    return text ? config::parseBoolean(*text) : std::nullopt;
}

std::optional<double> SettingsTree::takeNumber(const std::string& key) {
    const std::optional<std::string> text = takeText(key);
    if (!text) {
        return std::nullopt;
    }
    const double number = parseNumber<double>(*text).value_or(-1);
    if (number < 0) {
        refuse(key, "it must be a number, 0 or more, or \"auto\"");
    }
    return number;
}

std::string SettingsTree::cite(const std::string& key) const {
    return fmt::format("{} = {:.120} in {}", key, toLine(leaves_.at(key).value), origin_);
}

void SettingsTree::refuse(const std::string& key, std::string_view reason) const {
    throw InputError("{}: {}", cite(key), reason);
}

std::vector<std::string> SettingsTree::untakenKeys() const {
    std::vector<std::string> keys;
    for (const auto& [key, leaf] : leaves_) {
        if (!leaf.isTaken) {
            keys.push_back(key);
        }
    }
    return keys;
}

}  // namespace wavtune::launch
