#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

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

/// A whole regular file. Throws InputError if it is missing, unreadable or larger than `maxBytes`.
std::string readFile(const fs::path& path, int64_t maxBytes);

/// After a crash, `path` holds either its old content or the new.
void writeFileAtomically(const fs::path& path, std::string_view content);

/// Flushes `staged` and its files to disk, then puts it in the place of the folder `target`.
void publishFolder(const fs::path& staged, const fs::path& target);

/// Flushes a file, or a folder's list of names, to disk.
void syncToDisk(const fs::path& path);

/// `$WAVTUNE_CACHE`, else `wavtune` in the user's cache folder.
fs::path cacheFolder();

/// A program or module installed beside the running one.
fs::path siblingProgram(std::string_view name);

/// The value of an environment variable; empty if it is not set.
std::string environmentValue(const char* name);

}  // namespace wavtune
