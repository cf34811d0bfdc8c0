#include "core/train/run/run_follower.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace wavtune::train {

RunNews RunFollower::poll(const RunProcess* process) {
    RunNews news;
    // Life is checked first: a run that ends between the two looks then shows its last event, not a crash.
    news.isProcessAlive = process != nullptr && process->isAlive();
    news.hasOwner = folder_.owner().has_value();
    news.startsOver = reopenIfReplaced();
    if (log_) {
        constexpr int64_t kBytesPerPart = 8 * kMiB;
        news.events = reader_.poll(kBytesPerPart);
        news.hasMore = reader_.hasMore();
    }
    std::error_code unreadable;
    news.hasConfig = fs::exists(folder_.config(), unreadable);
    if (process != nullptr) {
        news.lastLogLine = process->lastLogLine();
        news.processFailure = process->failure();
    }
    return news;
}

bool RunFollower::reopenIfReplaced() {
    FileDescriptor named(open(folder_.events().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat now {};
    struct stat before {};
    if (!named || fstat(named.get(), &now) != 0) {
        return false;
    }
    if (log_ && fstat(log_.get(), &before) == 0 && before.st_ino == now.st_ino &&
        before.st_dev == now.st_dev) {
        return false;
    }
    log_ = std::move(named);
    reader_ = EventReader(folder_.events());
    return true;
}

}  // namespace wavtune::train
