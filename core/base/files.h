#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/reporter.h"

namespace wavtune {

namespace fs = std::filesystem;

inline constexpr int64_t kMiB = int64_t{1} << 20;

/// Owns an open file descriptor.
class FileDescriptor {
public:
    explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
    FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
    FileDescriptor& operator=(FileDescriptor&& other) noexcept {
        std::swap(descriptor_, other.descriptor_);
        return *this;
    }
    ~FileDescriptor();

    int get() const { return descriptor_; }
    explicit operator bool() const { return descriptor_ >= 0; }

private:
    int descriptor_;
};

/// open(2), closed on exec. Throws InputError with the path and the system's reason.
FileDescriptor openFile(const fs::path& path, int flags);

/// Writes every byte, or throws std::system_error naming `path`.
void writeAll(const FileDescriptor& file, std::string_view bytes, const fs::path& path);

/// Up to `count` bytes from `offset`; fewer at the end of the file.
std::string readAt(const FileDescriptor& file, int64_t offset, int64_t count);

struct InputFile {
    FileDescriptor descriptor;
    int64_t size = 0;
};

/// Throws InputError if it is missing, unreadable, not a regular file or larger than `maxBytes`.
InputFile openRegularFile(const fs::path& path, int64_t maxBytes = INT64_MAX);

/// The whole file. Throws as openRegularFile does.
std::string readFile(const fs::path& path, int64_t maxBytes);

/// A file without a name, in memory.
FileDescriptor memoryFileWith(std::string_view content);

/// Ends a log's last line if a crash left it unfinished, so that the next line is not joined to it.
void endTornLine(const FileDescriptor& log, const fs::path& path);

/// After a crash, `path` holds either its old content or the new.
void writeFileAtomically(const fs::path& path, std::string_view content);

/// Flushes `staged` and its files to disk, then puts it in the place of the folder `target`.
void publishFolder(const fs::path& staged, const fs::path& target);

/// Flushes a file, or a folder's list of names, to disk.
void syncToDisk(const fs::path& path);

/// The system's reason why `path` could not be written, or made with its folders; else empty.
std::string whyUnwritable(const fs::path& path);

/// The free space of the file system that holds `folder`, which need not exist yet.
int64_t freeDiskBytes(const fs::path& folder);

/// With the home folder in the place of a leading `~/`.
std::string expandHome(const std::string& path);

/// The folder that an XDG variable names, else `fallback`.
fs::path userFolder(const char* variable, const char* fallback);

/// `$WAVTUNE_CACHE`, else `wavtune` in the user's cache folder.
fs::path cacheFolder();

/// For what must outlast a cleared cache: `$WAVTUNE_STATE`, else `wavtune` in the user's state folder.
fs::path stateFolder();

/// A program or module installed beside the running one.
fs::path siblingProgram(std::string_view name);

/// The value of an environment variable; empty if it is not set.
std::string environmentValue(const char* name);

/// Takes an exclusive flock on `path`, making it and its folders if need be. The lock lasts until the result
/// is closed or the process dies. While another process holds it, says that it waits for `work`, and polls
/// throwIfStopped().
[[nodiscard]] FileDescriptor waitForLock(const fs::path& path, const std::string& work, Reporter& reporter);

}  // namespace wavtune
