#include "core/launch/workers/follower.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/launch/workers/launcher_environment.h"
#include "core/launch/workers/local_worker.h"
#include "core/launch/workers/sockets.h"
#include "core/launch/workers/ticker.h"

namespace wavtune::launch {
namespace {

constexpr std::chrono::milliseconds kCallInterval(200);

class Follower {
public:
    Follower(const LaunchedRank& place, double timeoutSeconds) : place_(place), timeout_(timeoutSeconds) {}

    void join(const RankInfo& rankInfo, Reporter& reporter) {
        const std::string own = place_.onOneMachine ? kLoopback : ownAddressFor(place_.host);
        const std::string host = own.empty() ? place_.host : own;
        for (bool told = false;; std::this_thread::sleep_for(kCallInterval)) {
            const int port = place_.portHasStore ? postedLeaderPort(place_) : place_.port;
            if (FileDescriptor connection = port != 0 ? connectTo(host, port, AF_INET) : FileDescriptor()) {
                if (isWelcome(rankInfo, std::move(connection))) {
                    return;
                }
                if (!std::exchange(told, true)) {
                    reporter.warning(
                        fmt::format("{}:{} belongs to another run, or to another command line; rank {} waits "
                                    "for its own.",
                                    host, port, place_.rank));
                }
            }
            checkPatience();
        }
    }

    Dismissal follow() {
        for (double lastHeard = clock_.seconds();; std::this_thread::sleep_for(kWatchInterval)) {
            while (const std::optional<Channel::Message> message =
                       leader_->receive(/*takesAttachments=*/true)) {
                lastHeard = clock_.seconds();
                heard_ = true;
                if (message->kind == "end") {
                    return {message->content.at("status"), message->content.at("cause")};
                }
                obey(*message);
            }
            // Until the pings begin, the leader is waiting for other ranks, and has a limit of its own.
            if (!leader_->isOpen() || clock_.seconds() - lastHeard > (heard_ ? timeout_ : timeout_ + 5)) {
                throw std::runtime_error(fmt::format(
                    "rank 0 {}, so rank {} ends; go on with --resume_from_checkpoint true",
                    leader_->isOpen() ? "has been stopped or cut off for --ddp_timeout" : "is gone",
                    place_.rank));
            }
            if (worker_) {
                relay();
            } else {
                throwIfStopped();
            }
        }
    }

private:
    void checkPatience() {
        throwIfStopped();
        if (sinceStart_.seconds() > timeout_) {
            throw std::runtime_error(
                fmt::format("rank 0 did not answer at {}:{} within --ddp_timeout ({:.0f} s); check that it "
                            "has started, with the same command, and that no firewall is in the way",
                            place_.host, place_.port, timeout_));
        }
    }

    bool isWelcome(const RankInfo& rankInfo, FileDescriptor connection) {
        leader_.emplace(std::move(connection));
        leader_->send("hello", {{"seat", rankInfo}, {"address", addressOf(leader_->socket())}});
        for (; leader_->isOpen(); std::this_thread::sleep_for(kWatchInterval)) {
            if (const std::optional<Channel::Message> answer = leader_->receive()) {
                return answer->kind == "welcome";
            }
            checkPatience();
        }
        return false;
    }

    void obey(const Channel::Message& message) {
        if (message.kind == "signal" && worker_) {
            worker_->signal(message.content.at("number"));
        } else if (message.kind == "start") {
            start(message);
        }
    }

    void start(const Channel::Message& message) {
        worker_.reset();
        signals_ = {};
        start_ = message.content.at("start");
        timeout_ = message.content.at("timeout");
        try {
            for (const Json& path : message.content.at("paths")) {
                if (std::error_code hidden; !fs::exists(path.get<std::string>(), hidden)) {
                    throw InputError(
                        "rank {} cannot see {}; every machine needs the model, the data and the run folder "
                        "at the same paths",
                        place_.rank, path.get<std::string>());
                }
            }
            worker_.emplace(message.content.at("order").get<WorkOrder>(), memoryFileWith(message.attachment));
        } catch (const InputError& error) {
            report({.status = W_EXITCODE(kExitBadInput, 0), .exitMessage = error.what()});
        }
    }

    void relay() {
        for (const int number : signals_.take()) {
            worker_->signal(number);
        }
        if (const RankState state = worker_->poll(); Json(state) != reported_) {
            report(state);
        }
        if (const std::optional<train::UsageEvent> usage = worker_->takeUsage()) {
            leader_->send("usage", {{"start", start_}, {"usage", *usage}});
        }
    }

    void report(const RankState& state) {
        reported_ = state;
        leader_->send("state", {{"start", start_}, {"state", reported_}});
    }

    LaunchedRank place_;
    double timeout_;
    Stopwatch sinceStart_;
    AwakeClock clock_;
    std::optional<Channel> leader_;
    bool heard_ = false;
    int64_t start_ = 0;
    std::optional<LocalWorker> worker_;
    SignalRelay signals_;
    Json reported_;
};

}  // namespace

Dismissal followLeader(const LaunchedRank& place, const RankInfo& rankInfo, double timeoutSeconds,
                       Reporter& reporter) {
    Follower follower(place, timeoutSeconds);
    follower.join(rankInfo, reporter);
    return follower.follow();
}

}  // namespace wavtune::launch
