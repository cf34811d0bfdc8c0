#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "core/base/error.h"
#include "core/base/programs.h"
#include "core/commands/ssh/wire.h"

namespace wavtune::commands {

/// `ssh` could not connect, or the connection has broken. A later call may succeed.
class HostUnreachable : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The host has no wavtune, or one of another version.
class HostLacksWavtune : public InputError {
public:
    using InputError::InputError;
};

/// Where wavtune installs itself on a host, from the home folder there. It is looked for there first.
inline constexpr const char* kInstalledOnHost = ".local/share/wavtune/" WAVTUNE_VERSION;

/// The user's own ssh, which runs `script` in a POSIX shell. The script must have no single quote, backslash
/// or line break, since any login shell has to pass it on, and nothing in it may come from a user.
std::vector<std::string> sshCommand(const std::string& host, std::string_view script);

/// One `ssh` to a `wavtune serve`. Any number of threads may make requests at once.
class Connection {
public:
    /// Returns at once; the first request waits for the login.
    explicit Connection(std::string host);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection() { close(); }

    /// Sends a request, passes on what the host reports meanwhile, and returns its result. If `reporter`
    /// throws, or a stop signal comes, the host cancels the work. Throws what the host threw, or
    /// HostUnreachable.
    WireMessage exchange(WireMessage request, Reporter& reporter);

    /// Ends every request.
    void close();
    bool hasEnded() const;
    bool wasGreeted() const;

private:
    void listen();
    std::exception_ptr explainEnd(bool wasGreeted);
    WireMessage awaitMessage(int64_t id);
    void send(const WireMessage& message);

    std::string host_;
    FileDescriptor errors_ = memoryFileWith("");  ///< what ssh prints
    std::optional<Wire> wire_;
    std::optional<ChildProcess> ssh_;

    mutable std::mutex mutex_;
    std::condition_variable changed_;
    bool wasGreeted_ = false;
    std::exception_ptr end_;
    int64_t lastId_ = 0;
    std::map<int64_t, std::deque<WireMessage>> inboxes_;  ///< of the requests that are awaited

    std::jthread listener_;
};

}  // namespace wavtune::commands
