#include "core/launch/results/trained_clips.h"

#include <algorithm>
#include <cstring>

#include "core/base/format.h"
#include "core/base/parallel.h"
#include "core/base/stop_signal.h"
#include "core/data/clips/audio_fingerprint.h"
#include "core/eval/decoding/language_model.h"
#include "core/train/run/run_folder.h"

namespace wavtune::launch {
namespace {

/// It is hidden, since pyctcdecode refuses any other file in its folder.
constexpr std::string_view kTunedClipsFile = ".tuned_clips";
constexpr int64_t kHashedBlocks = 2;

using ClipHashes = std::vector<uint64_t>;

/// Two for each clip, and 0 where one is lacking. The first outlasts a copy under another name, and the
/// second a change of the audio format. It needs a text, because a name such as 1.wav tells too little.
ClipHashes hashesOf(const std::vector<data::Clip>& clips) {
    ClipHashes hashes(2 * clips.size());
    forEachIndex(clips.size(), [&](size_t index) {
        throwIfStopped();
        const data::Clip& clip = clips[index];
        const RandomKey start = RandomKey().with(std::llround(1000 * clip.offset));
        if (const uint64_t recording = data::hashOfRecording(clip.audio, kHashedBlocks); recording != 0) {
            hashes[2 * index] = start.with(static_cast<int64_t>(recording)).bits();
        }
        if (!clip.text.empty()) {
            const char* name = clip.audio.c_str() + (clip.audio.rfind('/') + 1);
            hashes[2 * index + 1] =
                start.named(name).with(std::llround(1000 * clip.duration)).named(clip.text.c_str()).bits();
        }
    });
    return hashes;
}

/// Sorted; empty if there is no such file.
ClipHashes readClipHashes(const fs::path& file) {
    const std::string bytes = fs::is_regular_file(file) ? readFile(file, 4096 * kMiB) : "";
    ClipHashes hashes(bytes.size() / sizeof(uint64_t));
    if (!hashes.empty()) {
        std::memcpy(hashes.data(), bytes.data(), hashes.size() * sizeof(uint64_t));
    }
    return hashes;
}

void writeClipHashes(const fs::path& file, ClipHashes hashes) {
    std::erase(hashes, 0);
    std::ranges::sort(hashes);
    hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
    writeFileAtomically(file,
                        {reinterpret_cast<const char*>(hashes.data()), hashes.size() * sizeof(uint64_t)});
}

ClipHashes hashesTrainedInto(const fs::path& model) {
    return readClipHashes(train::RunFolder(train::homeOfModel(model)).trainedClips());
}

/// For each clip, whether the sorted `known` has it.
std::vector<bool> findAmong(const ClipHashes& known, const std::vector<data::Clip>& clips) {
    std::vector<bool> isKnown(clips.size());
    const ClipHashes hashes = known.empty() ? ClipHashes() : hashesOf(clips);
    for (size_t index = 0; index < hashes.size(); ++index) {
        if (std::ranges::binary_search(known, hashes[index])) {
            isKnown[index / 2] = true;
        }
    }
    return isKnown;
}

}  // namespace

void recordTrainedClips(const Job& job) {
    const fs::path file = job.folder().trainedClips();
    // A resume cannot change the training clips, and hashing reads from each of them.
    if (job.train.empty() ||
        (job.resumes && fs::exists(file) && train::homeOfModel(job.weightsFolder) == job.folder().root())) {
        return;
    }
    ClipHashes hashes = hashesTrainedInto(job.weightsFolder);
    std::ranges::copy(hashesOf(job.train), std::back_inserter(hashes));
    writeClipHashes(file, std::move(hashes));
}

void markTrainedClips(Job& job, const fs::path& model, Reporter& reporter) {
    const ClipHashes trained = hashesTrainedInto(model);
    const auto mark = [&](std::vector<data::Clip>& clips, const std::string& purpose) {
        const std::vector<bool> isTrained = findAmong(trained, clips);
        for (size_t index = 0; index < clips.size(); ++index) {
            clips[index].isTrainedOn = clips[index].isTrainedOn || isTrained[index];
        }
        if (const int64_t count = std::ranges::count_if(clips, &data::Clip::isTrainedOn); count > 0) {
            reporter.warning(
                fmt::format("The training data holds {} of the {} for {}, so the scores will be better than "
                            "on new speech, and are labelled so.",
                            count, countOf(std::ssize(clips), "clip"), purpose));
        }
    };
    mark(job.eval, "evaluation");
    for (NamedSet& set : job.otherSets) {
        mark(set.clips, "the set " + set.name);
    }
}

void recordTunedClips(const fs::path& folder, const std::vector<data::Clip>& clips) {
    writeClipHashes(folder / kTunedClipsFile, hashesOf(clips));
}

std::optional<int64_t> countTunedClips(const Job& job, const std::vector<train::Prediction>& predictions) {
    if (!predictions.front().greedyText) {  // There was no beam search.
        return std::nullopt;
    }
    SilentReporter reportedAlready;
    fs::path folder = job.settings().decoding.takesOwnLanguageModel()
                          ? eval::ownLanguageModel(job.weightsFolder, job.model.vocabulary, reportedAlready)
                          : fs::path(job.options.text("language_model"));
    if (folder.empty()) {
        return std::nullopt;
    }
    if (fs::is_directory(folder / eval::kLanguageModelFolder)) {
        folder /= eval::kLanguageModelFolder;
    }
    const int64_t count =
        std::ranges::count(findAmong(readClipHashes(folder / kTunedClipsFile), clipsOf(predictions)), true);
    return count > 0 ? std::optional(count) : std::nullopt;
}

}  // namespace wavtune::launch
