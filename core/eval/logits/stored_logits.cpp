#include "core/eval/logits/stored_logits.h"

#include <bit>
#include <cmath>

#include <fcntl.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/format_version.h"
#include "core/base/random.h"
#include "core/base/temporary_files.h"

namespace wavtune::eval {
namespace {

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
