#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/option_table.h"

namespace wavtune::config {

/// A checked value for every option of the table, and which of them a person asked for.
class Options {
public:
    Options();

    /// Takes a value of the option's type, or text that spells one; null restores the default.
    /// A relative path starts at `base`. Throws InputError for an unknown name or a bad value.
    /// A flag that only HF has is kept among givenFlags(), for interpretOptions().
    void set(std::string_view name, const Json& value, const fs::path& base = fs::current_path());

    /// False for an option that has no default and was not given.
    bool has(std::string_view name) const { return !value(name).is_null(); }
    /// Throws InputError if it has no value.
    void require(std::string_view name) const;

    const Json& value(std::string_view name) const { return values_.at(std::string(name)); }
    bool flag(std::string_view name) const { return value(name) == true; }
    int64_t integer(std::string_view name) const { return value(name).get<int64_t>(); }
    double number(std::string_view name) const { return value(name).get<double>(); }
    /// Empty if not set.
    std::string text(std::string_view name) const { return has(name) ? value(name).get<std::string>() : ""; }
    std::vector<std::string> list(std::string_view name) const { return value(name); }

    /// The checked values that were set, by the names that they were set under.
    const Json& givenFlags() const { return given_; }
    /// Whether the option was set, under any of its names, and not merely inherited.
    bool isGiven(std::string_view name) const;
    /// Whether the option was neither set nor inherited, not even as null.
    bool isUntouched(std::string_view name) const { return !touched_.contains(name); }
    /// Makes the saved options a starting point, as a preset's or an earlier run's are: a DeepSpeed file may
    /// replace them, and a recipe may not.
    void inherit();

    /// The options that belong in a config file.
    Json saved() const;

    static void fields(auto& self, auto visit) { visit("values", self.values_); }

private:
    Json values_;
    Json given_ = Json::object();
    std::set<std::string, std::less<>> touched_;
};

/// The option of that name. Throws InputError, with the nearest name, if there is none.
const OptionSpec& requireOption(std::string_view name);

/// The same, but also for a flag that only HF has.
const OptionSpec& requireFlag(std::string_view name);

/// With its ASCII letters in lower case.
std::string lowerCasedAscii(std::string_view text);

/// true/false, yes/no, on/off or 1/0, in any case.
std::optional<bool> parseBoolean(std::string_view text);

/// " Did you mean X?" for the candidate nearest to `typed`, or nothing if none is near.
std::string suggestNearest(std::string_view typed, const std::vector<std::string_view>& candidates,
                           std::string_view prefix = "");

}  // namespace wavtune::config
