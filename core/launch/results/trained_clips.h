#pragma once

#include "core/launch/job/job.h"
#include "core/train/run/predictions.h"

// Remembers, as hashes, the clips that a model was trained on and a language model was tuned on.
namespace wavtune::launch {

/// Notes in the run folder which clips its models are trained on, and which its starting model was. A job
/// that does not train writes nothing.
void recordTrainedClips(const Job& job);

/// Marks the job's scored clips that an earlier run trained `model` on, and warns of each set that has
/// marked clips. The texts must be normalised.
void markTrainedClips(Job& job, const fs::path& model, Reporter& reporter);

/// Notes in a `language_model/` folder which clips chose its weights.
void recordTunedClips(const fs::path& folder, const std::vector<data::Clip>& clips);

/// How many of the job's predictions were decoded by a language model that was tuned on them; empty if none.
std::optional<int64_t> countTunedClips(const Job& job, const std::vector<train::Prediction>& predictions);

inline std::vector<data::Clip> clipsOf(const std::vector<train::Prediction>& predictions) {
    std::vector<data::Clip> clips(predictions.size());
    std::ranges::transform(predictions, clips.begin(), [](const train::Prediction& one) {
        return data::Clip{
            .audio = one.audio, .offset = one.offset, .duration = one.duration, .text = one.text};
    });
    return clips;
}

}  // namespace wavtune::launch
