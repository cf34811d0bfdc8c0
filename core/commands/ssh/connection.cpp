#include "core/commands/ssh/connection.h"

#include <csignal>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "core/base/format.h"
#include "core/base/stop_signal.h"
#include "core/base/stopwatch.h"

namespace wavtune::commands {
namespace {

constexpr std::chrono::milliseconds kLookForStop(100);
constexpr int kShellFoundNothing = 127;

/// Passes on a report; false for a message that is none.
bool passOnReport(const Json& content, Reporter& reporter) {
    if (content.contains("progress")) {
        reporter.progress(content["progress"]);
    } else if (content.contains("note")) {
        const Note note = content["note"];
        note.isWarning ? reporter.warning(note.message) : reporter.info(note.message);
    } else {
        return false;
    }
    return true;
}

}  // namespace

std::vector<std::string> sshCommand(const std::string& host, std::string_view script) {
    // A link that has died, as when a lid was closed, is noticed within a quarter of a minute. What the
    // user's config sets up for logins would only be in the way.
    return {"ssh",
            "-T",
            "-x",
            "-a",
            "-oServerAliveInterval=5",
            "-oServerAliveCountMax=3",
            "-oConnectTimeout=20",
            "-oClearAllForwardings=yes",
            "-oRemoteCommand=none",
            "--",
            host,
            fmt::format("exec sh -c '{}'", script)};
}

Connection::Connection(std::string host) : host_(std::move(host)) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot open a socket");
    }
    wire_.emplace(FileDescriptor(ends[0]), FileDescriptor(fcntl(ends[0], F_DUPFD_CLOEXEC, 0)));
    const FileDescriptor sshEnd(ends[1]);
    std::signal(SIGPIPE, SIG_IGN);  // A broken connection must be an error.
    const std::string script =
        fmt::format(R"(PATH="$HOME/{}/bin:$PATH:$HOME/.local/bin"; exec wavtune serve)", kInstalledOnHost);
    try {
        ssh_.emplace(
            ProgramCall{.command = sshCommand(host_, script), .input = sshEnd.get(), .errors = errors_.get()},
            sshEnd);
    } catch (const std::system_error& error) {
        throw InputError("{}; install OpenSSH's client to reach {}", error.what(), host_);
    }
    listener_ = std::jthread([this] { listen(); });
}

void Connection::close() {
    shutdown(wire_->output().get(), SHUT_RDWR);
}

bool Connection::hasEnded() const {
    const std::scoped_lock lock(mutex_);
    return end_ != nullptr;
}

bool Connection::wasGreeted() const {
    const std::scoped_lock lock(mutex_);
    return wasGreeted_;
}

void Connection::listen() {
    std::exception_ptr end;
    try {
        const std::optional<std::string> version = wire_->receiveGreeting();
        if (version && *version != kServedVersion) {
            throw HostLacksWavtune(
                "{0} has wavtune {1:.40}, and this is {2}; install this one beside it with `wavtune hosts "
                "install {0}`",
                host_, printable(*version), kServedVersion);
        }
        for (bool isOpen = version.has_value(); isOpen;) {
            {
                const std::scoped_lock lock(mutex_);
                wasGreeted_ = true;
            }
            changed_.notify_all();
            std::optional<WireMessage> message = wire_->receive();
            isOpen = message.has_value();
            const std::scoped_lock lock(mutex_);
            if (const auto inbox = inboxes_.find(isOpen ? message->content.at("id").get<int64_t>() : 0);
                inbox != inboxes_.end()) {
                inbox->second.push_back(std::move(*message));
            }
        }
        end = explainEnd(version.has_value());
    } catch (const HostLacksWavtune&) {
        end = std::current_exception();
    } catch (const std::exception& error) {
        end = std::make_exception_ptr(
            HostUnreachable(fmt::format("the connection to {} is given up: {:.300}", host_, error.what())));
    }
    close();
    const std::scoped_lock lock(mutex_);
    end_ = end;
    changed_.notify_all();
}

std::exception_ptr Connection::explainEnd(bool wasGreeted) {
    for (const Stopwatch waited; !ssh_->status() && waited.seconds() < (wasGreeted ? 0.1 : 1);) {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    const std::string cause = printable(lastLineOf(errors_));
    const int status = WEXITSTATUS(ssh_->status().value_or(0));
    if (wasGreeted) {
        return std::make_exception_ptr(
            HostUnreachable(fmt::format("the connection to {} was lost; any runs there go on", host_)));
    }
    if (status == kShellFoundNothing || status == kExitBadInput) {  // Release 0.1.0 refuses the command.
        return std::make_exception_ptr(
            HostLacksWavtune("{0} has {1} wavtune; install this one there with `wavtune hosts install {0}`",
                             host_, status == kExitBadInput ? "an older" : "no"));
    }
    return std::make_exception_ptr(
        HostUnreachable(fmt::format("cannot reach {0} ({1:.300}); see that `ssh {0}` works", host_, cause)));
}

WireMessage Connection::exchange(WireMessage request, Reporter& reporter) {
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, kLookForStop, [this] { return wasGreeted_ || end_; })) {
        throwIfStopped();
    }
    const int64_t id = ++lastId_;
    inboxes_[id];
    lock.unlock();

    WireMessage reply;
    std::exception_ptr failure;
    try {
        request.content["id"] = id;
        send(request);
        do {
            reply = awaitMessage(id);
        } while (passOnReport(reply.content, reporter));
    } catch (const std::exception&) {
        failure = std::current_exception();
        send({{{"id", id}, {"cancel", true}}});
    }
    lock.lock();
    inboxes_.erase(id);
    if (failure) {
        std::rethrow_exception(failure);
    }
    if (reply.content.contains("error")) {
        const std::string message = fmt::format("on {}: {}", host_, asText(reply.content["error"]));
        reply.content["status"] == kExitBadInput ? throw InputError("{}", message)
                                                 : throw std::runtime_error(message);
    }
    return reply;
}

WireMessage Connection::awaitMessage(int64_t id) {
    std::unique_lock lock(mutex_);
    std::deque<WireMessage>& inbox = inboxes_.at(id);
    do {
        throwIfStopped();
    } while (!changed_.wait_for(lock, kLookForStop, [&] { return !inbox.empty() || end_; }));
    if (inbox.empty()) {
        throwIfStopped();  // Ctrl-C also reaches ssh.
        std::rethrow_exception(end_);
    }
    WireMessage message = std::move(inbox.front());
    inbox.pop_front();
    return message;
}

void Connection::send(const WireMessage& message) {
    try {
        wire_->send(message);
    } catch (const std::system_error&) {  // The listener finds out why.
        close();
    }
}

}  // namespace wavtune::commands
