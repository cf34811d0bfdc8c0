#include "core/launch/prepare/prepare_transcription.h"

#include "core/launch/prepare/job_plan.h"
#include "core/launch/prepare/prepare.h"
#include "core/launch/workers/rank_devices.h"
#include "core/platform/libtorch/libtorch.h"
#include "core/train/batching/chunks.h"

namespace wavtune {

Job prepareTranscription(const Options& options, const std::vector<Recording>& recordings,
                         Reporter& reporter) {
    Job job{.options = options};
    job.options.set("do_train", false);
    for (const Recording& recording : recordings) {
        job.eval.push_back({.audio = fs::absolute(recording.file),
                            .duration = recording.seconds,
                            .file = recording.file.string()});
    }
    job.devices = resolveDevices(options.text("devices"), reporter);
    requireLibTorch(job.devices.front().isGpu());
    prepareModelForListening(job, reporter);
    job.devices.resize(
        std::min(job.devices.size(), chunkSecondsOf(durationsOf(job.eval), job.settings().chunks).size()));
    planMemory(job, reporter);
    return job;
}

std::vector<std::optional<int64_t>> placesAmong(const std::vector<Prediction>& predictions, const Job& job) {
    std::vector<std::optional<int64_t>> places;
    int64_t next = 0;
    for (const Clip& clip : job.eval) {
        // A path need not be UTF-8, so it takes the same trip through JSON as the prediction's.
        const bool isPredicted =
            next < std::ssize(predictions) && Json::parse(toLine(clip.audio)) == predictions[next].audio;
        places.push_back(isPredicted ? std::optional(next++) : std::nullopt);
    }
    return places;
}

}  // namespace wavtune
