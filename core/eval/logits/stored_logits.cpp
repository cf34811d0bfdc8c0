#include "core/eval/logits/stored_logits.h"

#include <bit>
#include <cmath>

#include <fcntl.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/random.h"
#include "core/base/temporary_files.h"

namespace wavtune::eval {
namespace {

/// The header before each piece's values, which are fp32 [frames, classes].
struct SpoolRecord {
    int64_t clip = 0;
    int64_t frames = 0;
    int64_t isLast = 0;
};

constexpr int64_t kSpooledValueBytes = sizeof(float);

constexpr int64_t kIntegerBytes = sizeof(int64_t);
constexpr int64_t kValueBytes = sizeof(float);

template <class T>
std::string_view bytesOfValues(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

InputError damagedLogits(const fs::path& file) {
    return InputError("{} is damaged; evaluate again to replace it", file.string());
}

template <class T>
std::vector<T> readValuesAt(const FileDescriptor& file, const fs::path& path, int64_t offset, int64_t count) {
    const std::string bytes = readAt(file, offset, count * static_cast<int64_t>(sizeof(T)));
    std::vector<T> values(count);
    if (bytes.size() != values.size() * sizeof(T)) {
        throw damagedLogits(path);
    }
    std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
    return values;
}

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

fs::path logitsFileOf(const fs::path& predictionsFile) {
    return fs::path(predictionsFile).replace_extension(".logits");
}

std::string logitsFingerprintOf(const std::vector<train::Prediction>& predictions) {
    RandomKey hash;
    for (const train::Prediction& prediction : predictions) {
        const double confidence = std::isfinite(prediction.confidence) ? prediction.confidence : 0;
        hash = hash.named(prediction.predictedText.c_str())
                   .with(std::bit_cast<int64_t>(prediction.duration))
                   .with(std::bit_cast<int64_t>(confidence));
    }
    return fmt::format("{:016x}", hash.bits());
}

StoredLogits::StoredLogits(const fs::path& file) : path_(file), file_(openFile(file, O_RDONLY | O_NONBLOCK)) {
    const int64_t size = fs::is_regular_file(file) ? lseek(file_.get(), 0, SEEK_END) : 0;
    const int64_t headerBytes = size < kIntegerBytes ? -1 : readValuesAt<int64_t>(file_, file, 0, 1).front();
    if (headerBytes < 0 || headerBytes > std::min(size, kMaxJsonFileBytes)) {
        throw damagedLogits(file);
    }
    const Json header =
        parseJson(readAt(file_, kIntegerBytes, headerBytes), "the header of " + file.string());
    int64_t entries = 0;
    try {
        // The format allows only strings here.
        const Json& metadata = header.at("__metadata__");
        const auto item = [&](const char* key) {
            return parseJson(metadata.at(key).get<std::string>(), file.string());
        };
        requireKnownFormat({{"format_version", item("format_version")}}, file, kLogitsFormatVersion);
        vocabulary_ = item("vocabulary");
        secondsPerFrame_ = item("seconds_per_frame");
        fingerprint_ = metadata.at("predictions");
        entries = header.at("first_frames").at("shape").at(0);
    } catch (const Json::exception&) {
        throw damagedLogits(file);
    } catch (const std::invalid_argument&) {
        throw damagedLogits(file);
    }
    if (entries < 1 || entries > size / kIntegerBytes || vocabulary_.size() == 0) {
        throw damagedLogits(file);
    }
    firstFrames_ = readValuesAt<int64_t>(file_, file, kIntegerBytes + headerBytes, entries);
    valuesOffset_ = kIntegerBytes + headerBytes + entries * kIntegerBytes;
    if (firstFrames_.front() != 0 || !std::ranges::is_sorted(firstFrames_) ||
        firstFrames_.back() != (size - valuesOffset_) / kValueBytes / vocabulary_.size()) {
        throw damagedLogits(file);
    }
}

std::optional<StoredLogits> StoredLogits::beside(const fs::path& predictionsFile,
                                                 const std::vector<train::Prediction>& predictions) {
    if (const fs::path file = logitsFileOf(predictionsFile); fs::exists(file)) {
        StoredLogits stored(file);
        if (stored.clips() == std::ssize(predictions) &&
            stored.fingerprint_ == logitsFingerprintOf(predictions)) {
            return stored;
        }
    }
    return std::nullopt;
}

speech::LogProbs StoredLogits::read(int64_t clip, int64_t firstFrame, int64_t count) const {
    if (firstFrame < 0 || count < 0 || firstFrame + count > frames(clip)) {
        throw std::out_of_range(
            fmt::format("clip {} of {} has only {} frames", clip, path_.string(), frames(clip)));
    }
    const int64_t classes = vocabulary_.size();
    const int64_t offset = valuesOffset_ + (firstFrames_[clip] + firstFrame) * classes * kValueBytes;
    return {readValuesAt<float>(file_, path_, offset, count * classes), classes, secondsPerFrame_};
}

void writeLogits(const fs::path& file, const std::vector<train::Prediction>& predictions,
                 const speech::Vocabulary& vocabulary, double secondsPerFrame,
                 const std::function<speech::FrameSource(int64_t clip)>& logitsOf) {
    const int64_t entries = std::ssize(predictions) + 1;
    const int64_t indexBytes = entries * kIntegerBytes;
    Json header = {
        {"__metadata__",
         {{"format_version", toLine(kLogitsFormatVersion)},
          {"vocabulary", toLine(vocabulary)},
          {"seconds_per_frame", toLine(secondsPerFrame)},
          {"predictions", logitsFingerprintOf(predictions)}}},
        {"first_frames", {{"dtype", "I64"}, {"shape", {entries}}, {"data_offsets", {0, indexBytes}}}}};
    // The values are written first, as their count is not known yet, so the header reserves bytes for their
    // entry.
    constexpr int64_t kReservedBytes = 160;
    const int64_t headerBytes = (std::ssize(toLine(header)) + kReservedBytes) / kIntegerBytes * kIntegerBytes;

    const PartialFile partial(file);
    const fs::path& staged = partial.path();
    const FileDescriptor output = openFile(staged, O_WRONLY | O_CREAT | O_TRUNC);
    lseek(output.get(), kIntegerBytes + headerBytes + indexBytes, SEEK_SET);
    std::vector<int64_t> firstFrames = {0};
    for (int64_t clip = 0; clip < std::ssize(predictions); ++clip) {
        constexpr int64_t kFramesPerWrite = 1024;
        const speech::FrameSource source = logitsOf(clip);
        for (int64_t first = 0; first < source.frames; first += kFramesPerWrite) {
            const speech::LogProbs piece =
                source.read(first, std::min(kFramesPerWrite, source.frames - first));
            writeAll(output, bytesOfValues(piece.values), file);
        }
        firstFrames.push_back(firstFrames.back() + source.frames);
    }
    header["log_probs"] = {
        {"dtype", "F32"},
        {"shape", {firstFrames.back(), vocabulary.size()}},
        {"data_offsets", {indexBytes, indexBytes + firstFrames.back() * vocabulary.size() * kValueBytes}}};
    std::string text = toLine(header);
    text.resize(headerBytes, ' ');
    lseek(output.get(), 0, SEEK_SET);
    writeAll(output, bytesOfValues(std::vector{headerBytes}), file);
    writeAll(output, text, file);
    writeAll(output, bytesOfValues(firstFrames), file);
    syncToDisk(staged);
    fs::rename(staged, file);
}

}  // namespace wavtune::eval
