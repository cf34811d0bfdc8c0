#include "core/data/dataset.h"

#include <atomic>

#include "core/base/error.h"
#include "core/data/audio_paths.h"
#include "core/data/parallel_clips.h"
#include "core/data/sources/listed_clips.h"

namespace wavtune {
namespace {

void readAudioHeaders(Dataset& dataset, Reporter& reporter) {
    std::atomic<int64_t> resampled = 0;
    std::atomic<int64_t> downmixed = 0;
    sortOutClips(dataset.clips, dataset.problems, "Reading audio headers", reporter, [&](Clip& clip) {
        const std::optional<fs::path> audio = locateAudio(clip.audio, clip.file.str());
        if (!audio) {
            throw InputError(
                "the audio file {:.300} was not found; give its path from {} or a folder above it",
                clip.audio, fs::path(clip.file.str()).parent_path().string());
        }
        clip.audio = *audio;
        const AudioInfo info = probeAudio(clip.audio);
        clip.duration = segmentSeconds(clip.audio, info.seconds, clip.offset,
                                       clip.duration > 0 ? std::optional(clip.duration) : std::nullopt);
        clip.isSegment = clip.duration < info.seconds;
        resampled += info.sampleRate != kSampleRate ? 1 : 0;
        downmixed += info.channels > 1 ? 1 : 0;
    });
    dataset.resampled = resampled;
    dataset.downmixed = downmixed;
}

}  // namespace

Dataset readDataset(const DataSource& source, Reporter& reporter) {
    Dataset dataset = listClips(source, reporter);
    readAudioHeaders(dataset, reporter);
    return dataset;
}

}  // namespace wavtune
