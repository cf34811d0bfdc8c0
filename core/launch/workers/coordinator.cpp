#include "core/launch/workers/coordinator.h"

#include <csignal>

#include <fmt/format.h>
#include <sys/wait.h>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/launch/workers/launcher_environment.h"
#include "core/launch/workers/sockets.h"

namespace wavtune::launch {
namespace {

constexpr std::chrono::milliseconds kPingInterval(200);
/// Another run holds the port only until its own ranks have met.
constexpr double kBusyPortSeconds = 10;
constexpr double kQuietWaitSeconds = 5;

Coordinator* currentCoordinator = nullptr;

/// The worker of a follower.
class RemoteWorker : public RankProcess {
public:
    /// `start` tells this worker's messages from those of the follower's earlier ones.
    RemoteWorker(Channel& channel, int64_t start) : channel_(channel), start_(start) {}
    ~RemoteWorker() override { channel_.send("signal", {{"number", SIGKILL}}); }

    void signal(int number) override { channel_.send("signal", {{"number", number}}); }

    RankState poll() override {
        while (const std::optional<Channel::Message> message = channel_.receive()) {
            if (message->content.at("start") != start_) {
                continue;
            }
            if (message->kind == "usage") {
                usage_ = message->content.at("usage").get<train::UsageEvent>();
            } else {
                state_ = message->content.at("state").get<RankState>();
            }
        }
        if (!channel_.isOpen() && !state_.status) {
            state_.status = W_EXITCODE(kExitFailure, 0);
            state_.exitMessage = fmt::format(
                "while {}: its process was killed, or its machine is cut off; go on with "
                "--resume_from_checkpoint true",
                state_.activity.what);
        }
        return state_;
    }

    std::optional<train::UsageEvent> takeUsage() override { return std::exchange(usage_, std::nullopt); }

private:
    Channel& channel_;
    int64_t start_;
    RankState state_;
    std::optional<train::UsageEvent> usage_;
};

}  // namespace

Coordinator* Coordinator::current() {
    return currentCoordinator;
}

Coordinator::Coordinator(const LaunchedRank& place, RankInfo rankInfo)
    : place_(place),
      rankInfos_(place.worldSize),
      addresses_(place.worldSize, kLoopback),
      channels_(place.worldSize) {
    rankInfos_.front() = std::move(rankInfo);
    currentCoordinator = this;
}

Coordinator::~Coordinator() {
    currentCoordinator = nullptr;
}

void Coordinator::gather(double timeoutSeconds, Reporter& reporter) {
    if (place_.worldSize == 1) {
        return;
    }
    addresses_.front() = place_.onOneMachine ? kLoopback : ownAddressFor(place_.host);
    if (addresses_.front().empty()) {
        throw InputError("rank 0 is not on {}; set MASTER_ADDR to an IPv4 address of rank 0's own machine",
                         place_.host);
    }
    const FileDescriptor listener = openListener();
    if (place_.portHasStore) {
        postLeaderPort(place_, portOf(listener));
    }
    std::vector<std::unique_ptr<Channel>> callers;
    AwakeClock clock;
    for (bool told = false; !missingRanks().empty(); std::this_thread::sleep_for(kWatchInterval)) {
        throwIfStopped();
        if (clock.seconds() > timeoutSeconds) {
            throw std::runtime_error(fmt::format(
                "{} did not join within --ddp_timeout ({:.0f} s); check that each has the same command and "
                "can reach {}:{}, and if GPUs hang at the start, try NCCL_P2P_DISABLE=1",
                missingRanks(), timeoutSeconds, addresses_.front(), portOf(listener)));
        }
        if (clock.seconds() > kQuietWaitSeconds && !std::exchange(told, true)) {
            reporter.info(fmt::format("Waiting for {} to join at port {} of {}.", missingRanks(),
                                      portOf(listener), addresses_.front()));
        }
        while (FileDescriptor connection = acceptFrom(listener)) {
            callers.push_back(std::make_unique<Channel>(std::move(connection)));
        }
        for (auto caller = callers.begin(); caller != callers.end();) {
            caller = admit(*caller, reporter) ? callers.erase(caller) : caller + 1;
        }
    }
    if (place_.portHasStore) {
        postLeaderPort(place_, 0);
    }
    // From a thread, so that a long download or check of the data does not look like a hang.
    pings_.emplace(kPingInterval, [this] {
        for (int rank = 1; rank < place_.worldSize; ++rank) {
            channels_[rank]->send("ping");
        }
    });
}

FileDescriptor Coordinator::openListener() const {
    for (AwakeClock clock; clock.seconds() < kBusyPortSeconds; std::this_thread::sleep_for(kWatchInterval)) {
        throwIfStopped();
        if (FileDescriptor listener = listenOn(addresses_.front(), place_.portHasStore ? 0 : place_.port)) {
            return listener;
        }
    }
    throw InputError("port {} is in use; choose another with the launcher's --master_port, or MASTER_PORT",
                     place_.port);
}

bool Coordinator::admit(std::unique_ptr<Channel>& caller, Reporter& reporter) {
    const std::optional<Channel::Message> hello = caller->receive();
    if (!hello) {
        return !caller->isOpen();
    }
    try {
        RankInfo rankInfo = hello->content.at("seat").get<RankInfo>();
        if (rankInfo.command == rankInfos_.front().command && rankInfo.rank > 0 &&
            rankInfo.rank < place_.worldSize && !channels_[rankInfo.rank]) {
            addresses_[rankInfo.rank] = hello->content.at("address");
            caller->send("welcome");
            channels_[rankInfo.rank] = std::move(caller);
            rankInfos_[rankInfo.rank] = std::move(rankInfo);
        }
    } catch (const Json::exception&) {
        reporter.warning("Something that is not a rank of this run has called at its port.");
    }
    return true;
}

std::string Coordinator::missingRanks() const {
    std::vector<std::string> names;
    for (int rank = 1; rank < place_.worldSize; ++rank) {
        if (!channels_[rank]) {
            names.push_back(fmt::format("rank {}", rank));
        }
    }
    return fmt::format("{}", fmt::join(names, ", "));
}

std::unique_ptr<RankProcess> Coordinator::start(const WorkOrder& order, std::string_view job,
                                                const std::vector<std::string>& paths,
                                                double timeoutSeconds) {
    Channel& channel = *channels_.at(order.setup.rank);
    // On this machine there is nothing to check.
    const bool distant = addresses_[order.setup.rank] != addresses_.front();
    channel.send("start",
                 {{"start", ++starts_},
                  {"order", order},
                  {"paths", distant ? paths : std::vector<std::string>()},
                  {"timeout", timeoutSeconds}},
                 job);
    return std::make_unique<RemoteWorker>(channel, starts_);
}

void Coordinator::dismiss(int exitStatus, const std::string& cause) {
    pings_.reset();
    for (const std::unique_ptr<Channel>& channel : channels_) {
        if (channel) {
            channel->send("end", {{"status", exitStatus}, {"cause", cause}});
        }
    }
    // Closing a connection that has unread messages would reset it, and might drop the one just sent.
    const auto lingers = [](const std::unique_ptr<Channel>& channel) {
        while (channel && channel->receive()) {
        }
        return channel && channel->isOpen();
    };
    for (AwakeClock clock; clock.seconds() < 1 && std::ranges::any_of(channels_, lingers);) {
        std::this_thread::sleep_for(kWatchInterval);
    }
}

}  // namespace wavtune::launch
