#include "core/base/files.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/launch/activity.h"

namespace wavtune {
namespace {

/// Large files move in pieces, so that the watchdog sees a slow disk make progress.
constexpr int64_t kBytesPerBeat = 32 * kMiB;

}  // namespace

FileDescriptor::~FileDescriptor() {
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
}

FileDescriptor openFile(const fs::path& path, int flags) {
    FileDescriptor file(open(path.c_str(), flags | O_CLOEXEC, 0666));
    if (!file) {
        const char* reason = std::strerror(errno);
        const bool reading = (flags & O_ACCMODE) == O_RDONLY;
        throw InputError("cannot {} {}: {}", reading ? "read" : "write", path.string(), reason);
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

std::string readFile(const fs::path& path, int64_t maxBytes) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    const FileDescriptor file = openFile(path, O_RDONLY | O_NONBLOCK);
    if (!fs::is_regular_file(path)) {
        throw InputError("cannot read {}: it is not a file", path.string());
    }
    const auto size = static_cast<int64_t>(fs::file_size(path));
    if (size > maxBytes) {
        throw InputError(
            "{} is larger than the limit of {} MiB for such a file; check that it is the right one",
            path.string(), maxBytes / kMiB);
    }
    return readAt(file, 0, size);
}

void writeFileAtomically(const fs::path& path, std::string_view content) {
    const fs::path staged = path.string() + ".partial";
    writeAll(openFile(staged, O_WRONLY | O_CREAT | O_TRUNC), content, path);
    syncToDisk(staged);
    fs::rename(staged, path);
}

void publishFolder(const fs::path& staged, const fs::path& target) {
    for (const auto& entry : fs::directory_iterator(staged)) {
        syncToDisk(entry.path());
    }
    syncToDisk(staged);
    if (!fs::exists(target)) {
        fs::rename(staged, target);
    } else if (renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) {
        fs::remove_all(staged);
    } else {
        // Network file systems cannot exchange: keep the old folder until the new one is in place.
        const fs::path old = target.string() + ".old";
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

fs::path cacheFolder() {
    if (const std::string own = environmentValue("WAVTUNE_CACHE"); !own.empty()) {
        return own;
    }
    const fs::path xdg = environmentValue("XDG_CACHE_HOME");
    return (xdg.empty() ? fs::path(environmentValue("HOME")) / ".cache" : xdg) / "wavtune";
}

fs::path siblingProgram(std::string_view name) {
    return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

std::string environmentValue(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

}  // namespace wavtune
