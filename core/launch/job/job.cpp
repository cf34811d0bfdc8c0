#include "core/launch/job/job.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include <fmt/core.h>

#include "core/speech/model_files.h"

namespace wavtune::launch {
namespace {

constexpr int64_t kJobBlockBytes = kMiB;

/// A clip's text fields are stored as what differs from the clip before, which leaves little of a path.
using PreviousTexts = std::vector<std::string>;

std::string& previousText(PreviousTexts& texts, size_t field) {
    texts.resize(std::max(texts.size(), field + 1));
    return texts[field];
}

class JobWriter {
public:
    explicit JobWriter(const FileDescriptor& file) : file_(file) {}

    template <class Field>
    void write(const Field& value) {
        if constexpr (std::is_arithmetic_v<Field>) {
            block_.append(reinterpret_cast<const char*>(&value), sizeof value);
        } else if constexpr (data::TextLike<Field>) {
            const std::string_view text = value;
            write(static_cast<uint32_t>(text.size()));
            block_ += text;
        } else {
            std::string bytes;  // CBOR rather than JSON text, because a file name need not be UTF-8.
            Json::to_cbor(Json(value), bytes);
            write(bytes);
        }
    }

    void writeClips(const std::vector<data::Clip>& clips) {
        write(clips.size());
        PreviousTexts previous;
        for (const data::Clip& clip : clips) {
            size_t field = 0;
            data::Clip::fields(clip, [&]<class Field>(const char* /*key*/, const Field& value) {
                if constexpr (data::TextLike<Field>) {
                    writeDifference(value, previousText(previous, field++));
                } else {
                    write(value);
                }
            });
            if (std::ssize(block_) >= kJobBlockBytes) {
                flush();
            }
        }
    }

    void flush() {
        writeAll(file_, block_, "the workers' job");
        block_.clear();
    }

private:
    void writeDifference(std::string_view text, std::string& previous) {
        const auto shared = static_cast<uint32_t>(std::ranges::mismatch(text, previous).in1 - text.begin());
        write(shared);
        write(text.substr(shared));
        previous = text;
    }

    const FileDescriptor& file_;
    std::string block_;
};

class JobReader {
public:
    explicit JobReader(const FileDescriptor& file) : file_(file) {}

    template <class Field>
    Field read() {
        if constexpr (std::is_arithmetic_v<Field>) {
            Field value{};
            std::memcpy(&value, take(sizeof value).data(), sizeof value);
            return value;
        } else {
            const std::string_view bytes = takeText();
            return Json::from_cbor(bytes).get<Field>();
        }
    }

    std::vector<data::Clip> readClips() {
        std::vector<data::Clip> clips(read<size_t>());
        PreviousTexts previous;
        for (data::Clip& clip : clips) {
            size_t field = 0;
            data::Clip::fields(clip, [&]<class Field>(const char* /*key*/, Field& value) {
                if constexpr (data::TextLike<Field>) {
                    std::string& text = previousText(previous, field++);
                    text.resize(read<uint32_t>());
                    value = text.append(takeText());
                } else {
                    value = read<Field>();
                }
            });
        }
        return clips;
    }

private:
    std::string_view takeText() { return take(read<uint32_t>()); }

    std::string_view take(int64_t count) {
        if (used_ + count > std::ssize(block_)) {
            offset_ += std::exchange(used_, 0);
            block_ = readAt(file_, offset_, std::max(count, kJobBlockBytes));
            if (count > std::ssize(block_)) {
                throw std::runtime_error(
                    "the job that wavtune gave this worker ends early; rebuild both programs");
            }
        }
        used_ += count;
        return std::string_view(block_).substr(used_ - count, count);
    }

    const FileDescriptor& file_;
    int64_t offset_ = 0;  ///< of block_
    int64_t used_ = 0;
    std::string block_;
};

}  // namespace

std::vector<const std::vector<data::Clip>*> Job::transcribedSets() const {
    std::vector<const std::vector<data::Clip>*> sets = {&train, &eval};
    for (const NamedSet& set : otherSets) {
        sets.push_back(&set.clips);
    }
    return sets;
}

speech::InitialWeights Job::initialWeights() const {
    const fs::path unmerged = fs::path(weightsFolder) / speech::kUnmergedWeightsFile;
    return {resumes && fs::exists(unmerged) ? speech::openWeightFile(unmerged)
                                            : speech::openWeightsFor(weightsFolder, model.language),
            weightsFolder,
            config(),
            headRows,
            key(),
            renewsAdapters};
}

speech::InitialWeights Job::savedWeights(const fs::path& modelFolder) const {
    std::vector<int64_t> allRows(headRows.size());
    std::iota(allRows.begin(), allRows.end(), 0);
    return {speech::openModelWeights(modelFolder), modelFolder, config(), allRows, key()};
}

std::string fingerprintOf(const std::vector<data::Clip>& clips, const speech::Vocabulary& vocabulary) {
    RandomKey hash = RandomKey().with(vocabulary.size());
    for (const data::Clip& clip : clips) {
        hash = hash.named(clip.text.c_str())
                   .named(clip.label.c_str())
                   .with(std::llround(clip.duration * speech::kSampleRate));
    }
    return fmt::format("{:016x}", hash.bits());
}

std::vector<double> durationsOf(const std::vector<data::Clip>& clips) {
    std::vector<double> durations(clips.size());
    std::ranges::transform(clips, durations.begin(), &data::Clip::duration);
    return durations;
}

double secondsOf(const std::vector<data::Clip>& clips) {
    return std::transform_reduce(clips.begin(), clips.end(), 0.0, std::plus(),
                                 std::mem_fn(&data::Clip::duration));
}

void writeJob(const Job& job, const FileDescriptor& file) {
    JobWriter writer(file);
    writer.write(job);
    writer.writeClips(job.train);
    writer.writeClips(job.eval);
    writer.writeClips(job.unlabeled);
    writer.flush();
}

Job readJob(const FileDescriptor& file) {
    JobReader reader(file);
    Job job = reader.read<Job>();
    job.train = reader.readClips();
    job.eval = reader.readClips();
    job.unlabeled = reader.readClips();
    return job;
}

}  // namespace wavtune::launch
