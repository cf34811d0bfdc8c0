#pragma once

#include <map>
#include <string>

#include "core/config/options.h"

namespace wavtune::launch {

/// Sets options on behalf of other flags and of files, and remembers who asked for what, so that two that
/// disagree can both be named. The given options are the first demands; `auto` demands nothing.
class Demands {
public:
    explicit Demands(config::Options& options);

    const config::Options& options() const { return options_; }
    bool isDemanded(std::string_view option) const { return sources_.contains(option); }

    /// `source` is how a message names who asks, such as "--sharded_ddp simple". Throws InputError for a bad
    /// value, or one that contradicts an earlier demand.
    void demand(std::string_view option, const Json& value, const std::string& source);
    /// Sets an option that nobody has demanded.
    void suggest(std::string_view option, const Json& value);
    /// Lets a later demand replace the value.
    void release(std::string_view option) { sources_.erase(std::string(option)); }
    /// Who demanded the option; else the option and its value.
    std::string sourceOf(std::string_view option) const;
    /// Throws InputError, naming `source` and whoever demanded `option`.
    [[noreturn]] void contradict(std::string_view option, const std::string& source) const;

    /// What was demanded or suggested since the last call, as flags.
    std::string takeAccount();

private:
    void assign(std::string_view option, const Json& value);

    config::Options& options_;
    std::map<std::string, std::string, std::less<>> sources_;
    std::vector<std::string_view> assigned_;
};

/// As it would be typed: "--layerdrop 0.1", "--fp16", "--fsdp full_shard offload".
std::string spelledFlag(std::string_view name, const Json& value);

}  // namespace wavtune::launch
