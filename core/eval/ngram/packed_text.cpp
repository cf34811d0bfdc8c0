#include "core/eval/ngram/packed_text.h"

#include <array>
#include <memory>

#include <fcntl.h>
#include <zlib.h>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/base/temporary_folder.h"
#include "core/base/text_file.h"

namespace wavtune {

namespace {

std::unique_ptr<gzFile_s, decltype(&gzclose)> openPacked(const fs::path& file) {
    return {gzopen(file.c_str(), "rbe"), gzclose};
}

/// Only gzip is read.
void refuseOtherPacking(const fs::path& file) {
    struct Packing {
        std::string_view start;
        const char* name;
        const char* command;
    };
    constexpr std::array<Packing, 4> kPackings = {{{"BZh", "bzip2", "bzip2 -dk"},
                                                   {"\xFD"
                                                    "7zXZ",
                                                    "xz", "xz -dk"},
                                                   {"\x28\xB5\x2F\xFD", "Zstandard", "zstd -d"},
                                                   {"PK\x03\x04", "zip", "unzip"}}};
    const std::string start = readAt(openRegularFile(file).descriptor, 0, 8);
    for (const auto& [mark, name, command] : kPackings) {
        if (start.starts_with(mark)) {
            throw InputError(
                "{} is packed with {}; unpack it with `{}`, and give the result, plain or gzipped",
                file.string(), name, command);
        }
    }
}

}  // namespace

bool isGzipped(const fs::path& file) {
    return fs::is_regular_file(file) && readAt(openFile(file, O_RDONLY), 0, 2) == "\x1f\x8b";
}

void gunzip(const fs::path& file, const fs::path& target, int64_t maxBytes) {
    const auto input = openPacked(file);
    const FileDescriptor output = openFile(target, O_WRONLY | O_CREAT | O_TRUNC);
    std::string piece(kMiB, '\0');
    int64_t total = 0;
    for (int count = 0; input && (count = gzread(input.get(), piece.data(), kMiB)) > 0;) {
        throwIfStopped();
        total += count;
        if (total > maxBytes) {
            throw InputError("{} unpacks to more than the limit of {} MiB; split it", file.string(),
                             maxBytes / kMiB);
        }
        writeAll(output, std::string_view(piece).substr(0, count), target);
    }
    int status = Z_ERRNO;
    gzerror(input.get(), &status);
    if (status != Z_OK) {
        throw InputError("cannot unpack {}: it is damaged or cut short; download it again", file.string());
    }
}

std::string peekAtPackedText(const fs::path& file) {
    constexpr unsigned kBytes = 1 << 16;
    std::string start(kBytes, '\0');
    start.resize(std::max(gzread(openPacked(file).get(), start.data(), kBytes), 0));
    return start;
}

std::string readPackedText(const fs::path& file, Reporter& reporter,
                           const std::optional<std::string>& encoding) {
    if (!isGzipped(file)) {
        refuseOtherPacking(file);
        return readTextFile(file, reporter, encoding);
    }
    const TemporaryFolder folder;
    const fs::path unpacked = folder.path() / file.filename();
    gunzip(file, unpacked, kMaxListingBytes);
    return readTextFile(unpacked, reporter, encoding);
}

}  // namespace wavtune
