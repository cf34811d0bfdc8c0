#include "core/base/temporary_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/format.h"

namespace wavtune {
namespace {

/// Repeats pread or pwrite until it has moved every byte.
template <class Byte, class Transfer>
void transferAll(Transfer transfer, int file, int64_t offset, std::span<Byte> bytes, const fs::path& folder) {
    while (!bytes.empty()) {
        const ssize_t moved = transfer(file, bytes.data(), bytes.size(), offset);
        if (moved > 0) {
            bytes = bytes.subspan(moved);
            offset += moved;
        } else if (const int cause = moved == 0 ? EIO : errno; cause != EINTR) {
            throw std::system_error(cause, std::generic_category(),
                                    "cannot use a file in " + folder.string());
        }
    }
}

}  // namespace

ScratchFile::ScratchFile(fs::path folder, int64_t bytes) : folder_(std::move(folder)) {
    std::error_code ignored;
    fs::create_directories(folder_, ignored);
    std::string name = folder_ / "wavtune-XXXXXX";
    const int descriptor = mkostemp(name.data(), O_CLOEXEC);
    int failure = descriptor < 0 ? errno : 0;
    file_ = FileDescriptor(descriptor);
    if (file_) {
        unlink(name.c_str());
        failure = posix_fallocate(descriptor, 0, bytes);
    }
    if (failure != 0) {
        throw InputError("cannot reserve {} in {}: {}; choose another folder", formatBytes(bytes),
                         folder_.string(), std::generic_category().message(failure));
    }
}

void ScratchFile::read(int64_t offset, std::span<std::byte> bytes) const {
    transferAll(pread, file_.get(), offset, bytes, folder_);
}

void ScratchFile::write(int64_t offset, std::span<const std::byte> bytes) const {
    transferAll(pwrite, file_.get(), offset, bytes, folder_);
}

}  // namespace wavtune
