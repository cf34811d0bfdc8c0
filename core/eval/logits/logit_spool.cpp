#include "core/eval/logits/logit_spool.h"

#include <fcntl.h>

namespace wavtune::eval {
namespace {

/// The header before each piece's values, which are fp32 [frames, classes].
struct SpoolRecord {
    int64_t clip = 0;
    int64_t frames = 0;
    int64_t isLast = 0;
};

constexpr int64_t kSpooledValueBytes = sizeof(float);

}  // namespace

LogitSpool::LogitSpool(const train::RunFolder& folder, int64_t rank)
    : path_(folder.logitSpool(rank)), file_(openFile(path_, O_WRONLY | O_CREAT | O_TRUNC)) {}

LogitSpool::~LogitSpool() {
    if (std::error_code ignored; file_) {
        fs::remove(path_, ignored);
    }
}

void LogitSpool::add(int64_t clip, const speech::LogProbs& logProbs, bool isLast) {
    const size_t bytes = std::span(logProbs.values).size_bytes();
    const SpoolRecord record{clip, logProbs.frames(), isLast ? 1 : 0};
    writeAll(file_, {reinterpret_cast<const char*>(&record), sizeof record}, path_);
    writeAll(file_, {reinterpret_cast<const char*>(logProbs.values.data()), bytes}, path_);
}

SpooledLogits::SpooledLogits(const train::RunFolder& folder, int64_t ranks, int64_t classes,
                             double secondsPerFrame)
    : classes_(classes), secondsPerFrame_(secondsPerFrame) {
    constexpr int64_t kRecordBytes = sizeof(SpoolRecord);
    for (int64_t rank = 0; rank < ranks && fs::exists(folder.logitSpool(rank)); ++rank) {
        const FileDescriptor& spool = spools_.emplace_back(openFile(folder.logitSpool(rank), O_RDONLY));
        fs::remove(folder.logitSpool(rank));
        SpoolRecord record;
        std::map<int64_t, std::vector<Place>> begun;
        for (int64_t offset = 0;; offset += kRecordBytes + record.frames * classes * kSpooledValueBytes) {
            const std::string head = readAt(spool, offset, kRecordBytes);
            if (head.size() < sizeof record) {
                break;
            }
            std::ranges::copy(head, reinterpret_cast<char*>(&record));
            begun[record.clip].push_back({spools_.size() - 1, offset + kRecordBytes, record.frames});
            if (record.isLast != 0) {
                places_.insert(begun.extract(record.clip));
            }
        }
    }
}

std::vector<speech::FrameSource> SpooledLogits::clips() const {
    std::vector<speech::FrameSource> sources;
    sources.reserve(places_.size());
    for (const auto& [clip, pieces] : places_) {
        int64_t frames = 0;
        for (const Place& piece : pieces) {
            frames += piece.frames;
        }
        sources.push_back({frames, std::bind_front(&SpooledLogits::read, this, std::cref(pieces))});
    }
    return sources;
}

speech::LogProbs SpooledLogits::read(const std::vector<Place>& pieces, int64_t first, int64_t count) const {
    const int64_t frameBytes = classes_ * kSpooledValueBytes;
    speech::LogProbs logProbs{std::vector<float>(count * classes_), classes_, secondsPerFrame_};
    char* next = reinterpret_cast<char*>(logProbs.values.data());
    for (const Place& piece : pieces) {
        if (const int64_t taken = std::min(count, piece.frames - first); taken > 0) {
            const int64_t offset = piece.offset + first * frameBytes;
            next = std::ranges::copy(readAt(spools_[piece.spool], offset, taken * frameBytes), next).out;
            count -= taken;
        }
        first = std::max<int64_t>(first - piece.frames, 0);
    }
    return logProbs;
}

void shareLogits(const fs::path& predictionsFile, const fs::path& copy) {
    fs::remove(logitsFileOf(copy));
    if (const fs::path file = logitsFileOf(predictionsFile); fs::exists(file)) {
        std::error_code noLinks;
        fs::create_hard_link(file, logitsFileOf(copy), noLinks);
        if (noLinks) {
            fs::copy_file(file, logitsFileOf(copy));
        }
    }
}

void removeOlderLogits(const fs::path& latest, const fs::path& best) {
    const fs::path kept = logitsFileOf(latest);
    const std::vector<fs::path> files(fs::directory_iterator{kept.parent_path()}, {});
    for (const fs::path& file : files) {
        if (file.filename().native().starts_with("step-") && file.extension() == kept.extension() &&
            file != kept && file != logitsFileOf(best)) {
            fs::remove(file);
        }
    }
}

}  // namespace wavtune::eval
