#include "core/launch/job/job.h"

#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "core/speech/wav2vec2/adapter_files.h"

namespace wavtune {

InitialWeights Job::initialWeights() const {
    const fs::path unmerged = fs::path(weightsFolder) / kUnmergedWeightsFile;
    return {resumes && fs::exists(unmerged) ? openWeightFile(unmerged)
                                            : openWeightsFor(weightsFolder, model.language),
            weightsFolder,
            config(),
            headRows,
            key(),
            renewsAdapters};
}

InitialWeights Job::savedWeights(const fs::path& modelFolder) const {
    std::vector<int64_t> allRows(headRows.size());
    std::iota(allRows.begin(), allRows.end(), 0);
    return {openModelWeights(modelFolder), modelFolder, config(), allRows, key()};
}

std::string fingerprintOf(const std::vector<Clip>& clips, const Vocabulary& vocabulary) {
    RandomKey hash = RandomKey().with(vocabulary.size());
    for (const Clip& clip : clips) {
        hash = hash.named(clip.text.c_str())
                   .named(clip.label.c_str())
                   .with(std::llround(clip.duration * kSampleRate));
    }
    return fmt::format("{:016x}", hash.bits());
}

std::vector<double> durationsOf(const std::vector<Clip>& clips) {
    std::vector<double> durations(clips.size());
    std::ranges::transform(clips, durations.begin(), &Clip::duration);
    return durations;
}

}  // namespace wavtune
