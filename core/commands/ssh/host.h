#pragma once

#include "core/base/remote_paths.h"
#include "core/commands/ssh/connection.h"
#include "core/commands/ssh/host_call.h"

namespace wavtune::commands {

/// This machine, or one behind SSH. Callers treat both alike: they name a server's files by their mirrors,
/// and a call translates every path on its way. All Hosts of one name share a connection, which is made anew
/// when it has broken.
class Host {
public:
    /// This machine.
    Host() = default;
    /// Throws InputError unless isHostName, or it is empty for this machine.
    explicit Host(std::string name);
    /// The one that has this path.
    static Host of(const fs::path& path);

    bool isLocal() const { return name_.empty(); }
    const std::string& name() const { return name_; }
    bool operator==(const Host&) const = default;

    /// A path of the host's, as this machine names it.
    fs::path mirrorOf(const fs::path& path) const {
        return isLocal() ? path : RemotePath{name_, path}.mirror();
    }
    /// The other way. Any other path stays as it is.
    fs::path ownPathOf(const fs::path& mirror) const;

    /// Blocks. Throws what the function throws, or HostUnreachable.
    template <class Result, class... Parameters, class... Arguments>
    Result call(const HostCall<Result, Parameters...>& function, Arguments&&... arguments) const {
        if (isLocal()) {
            return function.function(std::forward<Arguments>(arguments)...);
        }
        SilentReporter silent;
        Reporter* reporter = &silent;
        WireMessage request = packValue(
            CarriedArguments<Parameters...>(std::forward<Arguments>(arguments)...), outward(reporter));
        request.content["call"] = function.name;
        const WireMessage reply = connection()->exchange(std::move(request), *reporter);
        if constexpr (!std::is_void_v<Result>) {
            return unpackValue<Result>(reply, inward());
        }
    }

    bool isConnected() const;
    /// Ends the calls that are under way. The next one connects at once, even after a failure.
    void disconnect() const;
    static void disconnectAll();

private:
    Crossing outward(Reporter*& reporter) const;
    Crossing inward() const;
    std::shared_ptr<Connection> connection() const;

    std::string name_;
};

/// The servers that this user has added.
std::vector<std::string> addedHosts();
void setHostAdded(const std::string& name, bool isAdded);

/// The mirror of `host:path` if that host has been added; else `text`. A new folder may well have a colon in
/// its name.
std::string resolveAddedHost(const std::string& text);

}  // namespace wavtune::commands
