#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/config/options.h"

namespace wavtune::launch {

/// The nested JSON of a DeepSpeed or FSDP config, by dotted keys such as "fp16.enabled". Reading a key takes
/// it, so that whatever is left can be accounted for.
class SettingsTree {
public:
    /// From an option of type Settings. Throws InputError if its file cannot be read.
    SettingsTree(std::string_view option, const Json& objectOrPath);

    /// The file, or the option if it held the object itself.
    const std::string& origin() const { return origin_; }

    /// Whether the key, or one below it, is there at all, taken or not.
    bool has(std::string_view key) const;

    // Each is empty if the key is missing, null or "auto", and throws InputError for a value of another kind.
    std::optional<Json> take(const std::string& key);
    std::optional<bool> takeFlag(const std::string& key);
    std::optional<double> takeNumber(const std::string& key);
    std::optional<std::string> takeText(const std::string& key);

    /// For messages: "fp16.enabled = true in ds.json".
    std::string cite(const std::string& key) const;
    [[noreturn]] void refuse(const std::string& key, std::string_view reason) const;

    /// The keys that were read, and found to be "auto".
    const std::vector<std::string>& automaticKeys() const { return automatic_; }
    std::vector<std::string> untakenKeys() const;

private:
    struct Leaf {
        Json value;
        bool isTaken = false;
    };

    void addLeaves(const Json& object, const std::string& prefix);

    std::string origin_;
    std::map<std::string, Leaf, std::less<>> leaves_;
    std::vector<std::string> automatic_;
};

/// Whether `key` is `branch` or lies below it.
bool isUnderKey(std::string_view key, std::string_view branch);

}  // namespace wavtune::launch
