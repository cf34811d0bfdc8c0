#include "core/base/file_lock.h"

#include <cerrno>
#include <chrono>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>

#include "core/base/error.h"
#include "core/base/stop_signal.h"

namespace wavtune {

FileDescriptor waitForLock(const fs::path& path, const std::string& work, Reporter& reporter) {
    constexpr int kSilentPolls = 10;
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    if (error) {
        throw InputError("cannot write {}: {}", path.parent_path().string(), error.message());
    }
    FileDescriptor file = openFile(path, O_RDWR | O_CREAT);
    // Any other failure means that the file system has no locks, which should not stop the work.
    for (int polls = 0; flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++polls) {
        if (polls == kSilentPolls) {
            reporter.info("Waiting for another process to " + work);
        }
        throwIfStopped();
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return file;
}

}  // namespace wavtune
