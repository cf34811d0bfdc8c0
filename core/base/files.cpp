#include "core/base/files.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/activity.h"
#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/base/temporary_files.h"

namespace wavtune {
namespace {

/// Large files move in pieces, so that the watchdog sees a slow disk make progress.
constexpr int64_t kBytesPerBeat = 32 * kMiB;

fs::path nearestExisting(fs::path path) {
    std::error_code hidden;
    while (!fs::exists(path, hidden) && path.has_relative_path()) {
        path = path.parent_path();
    }
    return path.empty() ? "." : path;
}

}  // namespace

FileDescriptor::~FileDescriptor() {
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
}

FileDescriptor openFile(const fs::path& path, int flags) {
    FileDescriptor file(open(path.c_str(), flags | O_CLOEXEC, 0666));
    if (!file) {
        const std::error_code code(errno, std::generic_category());
        const bool reading = (flags & O_ACCMODE) == O_RDONLY;
        if (isDiskFull(code.value())) {
            throw std::system_error(code, "cannot write " + path.string());
        }
        throw InputError("cannot {} {}: {}", reading ? "read" : "write", path.string(), code.message());
    }
    return file;
}

void writeAll(const FileDescriptor& file, std::string_view bytes, const fs::path& path) {
    while (!bytes.empty()) {
        const ssize_t written = write(file.get(), bytes.data(), std::min(std::ssize(bytes), kBytesPerBeat));
        if (written >= 0) {
            noteProgress();
            bytes.remove_prefix(written);
        } else if (const int code = errno; code != EINTR) {
            throw std::system_error(code, std::generic_category(), "cannot write " + path.string());
        }
    }
}

std::string readAt(const FileDescriptor& file, int64_t offset, int64_t count) {
    std::string bytes(count, '\0');
    int64_t filled = 0;
    while (filled < count) {
        const ssize_t got = pread(file.get(), bytes.data() + filled, std::min(count - filled, kBytesPerBeat),
                                  offset + filled);
        if (got == 0) {
            break;
        }
        if (got > 0) {
            noteProgress();
            filled += got;
        } else if (errno != EINTR) {
            throw std::system_error(errno, std::generic_category(), "cannot read a file");
        }
    }
    bytes.resize(filled);
    return bytes;
}

InputFile openRegularFile(const fs::path& path, int64_t maxBytes) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    FileDescriptor file = openFile(path, O_RDONLY | O_NONBLOCK);
    struct stat status {};
    if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
        throw InputError("cannot read {}: it is not a file", path.string());
    }
    if (status.st_size > maxBytes) {
        throw InputError(
            "{} is larger than the limit of {} MiB for such a file; check that it is the right one",
            path.string(), maxBytes / kMiB);
    }
    return {std::move(file), status.st_size};
}

std::string readFile(const fs::path& path, int64_t maxBytes) {
    const InputFile file = openRegularFile(path, maxBytes);
    return readAt(file.descriptor, 0, file.size);
}

FileDescriptor memoryFileWith(std::string_view content) {
    FileDescriptor file(memfd_create("wavtune", MFD_CLOEXEC));
    if (!file) {
        throw std::system_error(errno, std::generic_category(), "cannot create a file in memory");
    }
    writeAll(file, content, "a file in memory");
    return file;
}

void endTornLine(const FileDescriptor& log, const fs::path& path) {
    if (const off_t size = lseek(log.get(), 0, SEEK_END); size > 0 && readAt(log, size - 1, 1) != "\n") {
        writeAll(log, "\n", path);
    }
}

void writeFileAtomically(const fs::path& path, std::string_view content) {
    const PartialFile partial(path);
    writeAll(openFile(partial.path(), O_WRONLY | O_CREAT | O_TRUNC), content, path);
    syncToDisk(partial.path());
    fs::rename(partial.path(), path);
}

void publishFolder(const fs::path& staged, const fs::path& target) {
    for (const auto& entry : fs::recursive_directory_iterator(staged)) {
        if (!entry.is_symlink()) {
            syncToDisk(entry.path());
        }
    }
    syncToDisk(staged);
    if (!fs::exists(target)) {
        fs::rename(staged, target);
    } else if (renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) {
        fs::remove_all(staged);
    } else {
        // Network file systems cannot exchange: keep the old folder until the new one is in place.
        const fs::path old = target.string() + ".replaced-by-wavtune";
        fs::remove_all(old);
        fs::rename(target, old);
        fs::rename(staged, target);
        fs::remove_all(old);
    }
    syncToDisk(fs::absolute(target).parent_path());
}

void syncToDisk(const fs::path& path) {
    const FileDescriptor file = openFile(path, O_RDONLY);
    // The system reports a failed write only once, to whichever of the two calls comes first.
    const auto check = [&path](int result) {
        if (const int code = errno; result != 0 && code != EINVAL && code != ENOSYS) {
            throw std::system_error(code, std::generic_category(), "cannot write " + path.string());
        }
        noteProgress();
    };
    const int64_t size = fs::is_regular_file(path) ? static_cast<int64_t>(fs::file_size(path)) : 0;
    for (int64_t start = 0; start + kBytesPerBeat < size; start += kBytesPerBeat) {
        check(sync_file_range(
            file.get(), start, kBytesPerBeat,
            SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER));
    }
    check(fsync(file.get()));
}

std::string whyUnwritable(const fs::path& path) {
    const bool isWritable = access(path.c_str(), W_OK) == 0 ||
                            (errno == ENOENT && access(nearestExisting(path).c_str(), W_OK) == 0);
    return isWritable ? "" : std::generic_category().message(errno);
}

int64_t freeDiskBytes(const fs::path& folder) {
    std::error_code unknown;
    return static_cast<int64_t>(
        std::min<uintmax_t>(fs::space(nearestExisting(folder), unknown).available, INT64_MAX));
}

std::string expandHome(const std::string& path) {
    return path.starts_with("~/") ? environmentValue("HOME") + path.substr(1) : path;
}

fs::path userFolder(const char* variable, const char* fallback) {
    const std::string chosen = environmentValue(variable);
    return expandHome(chosen.empty() ? fallback : chosen);
}

fs::path cacheFolder() {
    const std::string own = environmentValue("WAVTUNE_CACHE");
    return own.empty() ? userFolder("XDG_CACHE_HOME", "~/.cache") / "wavtune" : fs::path(own);
}

fs::path stateFolder() {
    const std::string own = environmentValue("WAVTUNE_STATE");
    return own.empty() ? userFolder("XDG_STATE_HOME", "~/.local/state") / "wavtune" : fs::path(own);
}

fs::path siblingProgram(std::string_view name) {
    return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

std::string environmentValue(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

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
