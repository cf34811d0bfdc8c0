#include "core/launch/results/trained_clips.h"

#include <algorithm>
#include <cstring>

#include "core/base/format.h"
#include "core/train/run/model_home.h"

namespace wavtune {
namespace {

using ClipHashes = std::vector<uint64_t>;

/// One of its place, and one that outlasts a move. Without a text, names such as 1.wav would tell too little.
ClipHashes hashesOf(const Clip& clip) {
    const RandomKey start = RandomKey().with(std::llround(1000 * clip.offset));
    ClipHashes hashes = {start.named(clip.audio.c_str()).bits()};
    if (!clip.text.empty()) {
        const char* name = clip.audio.c_str() + (clip.audio.rfind('/') + 1);
        hashes.push_back(
            start.named(name).with(std::llround(1000 * clip.duration)).named(clip.text.c_str()).bits());
    }
    return hashes;
}

/// Sorted; empty if the model is not from a run that recorded them.
ClipHashes hashesTrainedInto(const fs::path& model) {
    const fs::path file = homeOfModel(model) / kTrainedClipsFile;
    const std::string bytes = fs::exists(file) ? readFile(file, 4096 * kMiB) : "";
    ClipHashes hashes(bytes.size() / sizeof(uint64_t));
    if (!hashes.empty()) {
        std::memcpy(hashes.data(), bytes.data(), hashes.size() * sizeof(uint64_t));
    }
    return hashes;
}

}  // namespace

void recordTrainedClips(const Job& job) {
    if (job.train.empty()) {
        return;
    }
    ClipHashes hashes = hashesTrainedInto(job.weightsFolder);
    for (const Clip& clip : job.train) {
        std::ranges::copy(hashesOf(clip), std::back_inserter(hashes));
    }
    std::ranges::sort(hashes);
    hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
    writeFileAtomically(job.folder().root() / kTrainedClipsFile,
                        {reinterpret_cast<const char*>(hashes.data()), hashes.size() * sizeof(uint64_t)});
}

void markTrainedClips(Job& job, Reporter& reporter) {
    const ClipHashes trained = hashesTrainedInto(job.weightsFolder);
    const auto isTrained = [&trained](uint64_t hash) { return std::ranges::binary_search(trained, hash); };
    const auto mark = [&](std::vector<Clip>& clips, const std::string& purpose) {
        for (Clip& clip : clips) {
            clip.isTrainedOn = clip.isTrainedOn || std::ranges::any_of(hashesOf(clip), isTrained);
        }
        if (const int64_t count = std::ranges::count_if(clips, &Clip::isTrainedOn); count > 0) {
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

}  // namespace wavtune
