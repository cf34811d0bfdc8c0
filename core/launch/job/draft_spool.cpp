#include "core/launch/job/draft_spool.h"

#include <array>
#include <bit>
#include <cstring>

#include <fcntl.h>

namespace wavtune::launch {
namespace {

struct SpoolHeader {
    int64_t clip;
    int64_t bytes;
};

}  // namespace

void DraftSpool::add(int64_t clip, const eval::Draft& draft) {
    if (!file_) {
        file_ = openFile(path_, O_WRONLY | O_CREAT | O_APPEND);
    }
    const std::string bytes = eval::bytesOfDraft(draft);
    const auto header =
        std::bit_cast<std::array<char, sizeof(SpoolHeader)>>(SpoolHeader{clip, std::ssize(bytes)});
    writeAll(file_, std::string(header.begin(), header.end()) + bytes, path_);
}

std::optional<std::pair<int64_t, eval::Draft>> DraftSpool::next() {
    if (!file_ && fs::exists(path_)) {
        file_ = openFile(path_, O_RDONLY);
    }
    SpoolHeader header{};
    constexpr int64_t kHeaderBytes = sizeof header;
    const std::string start = file_ ? readAt(file_, offset_, kHeaderBytes) : "";
    if (std::ssize(start) < kHeaderBytes) {
        return std::nullopt;
    }
    std::memcpy(&header, start.data(), start.size());
    const std::string bytes = readAt(file_, offset_ + kHeaderBytes, header.bytes);
    if (std::ssize(bytes) < header.bytes) {
        return std::nullopt;
    }
    offset_ += kHeaderBytes + header.bytes;
    return std::pair(header.clip, eval::draftOfBytes(bytes, path_));
}

}  // namespace wavtune::launch
