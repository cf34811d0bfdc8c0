#include "core/review/clip_set.h"

#include <algorithm>
#include <set>

#include "core/audio/audio.h"
#include "core/base/for_each_index.h"
#include "core/text/unicode.h"

namespace wavtune {

ClipSet loadClipSet(const fs::path& predictionsFile) {
    std::vector<Prediction> predictions = readPredictions(predictionsFile);
    std::set<std::string> speakers;
    ClipSet set{.clips = std::vector<ScoredClip>(predictions.size())};
    for (const Prediction& prediction : predictions) {
        speakers.insert(prediction.speaker);
        set.hasReferences = set.hasReferences || !prediction.text.empty();
    }
    speakers.erase("");
    set.speakers.assign(speakers.begin(), speakers.end());
    forEachIndex(predictions.size(), [&](size_t index) {
        ScoredClip& clip = set.clips[index] = {std::move(predictions[index])};
        if (set.hasReferences) {
            clip.wordEdits = countWordEdits(clip.text, clip.predictedText);
            clip.characterEdits = countCharacterEdits(clip.text, clip.predictedText);
        }
        clip.searchable = searchForm(std::string(clip.fileName()) + '\n' + clip.speaker + '\n' + clip.text +
                                     '\n' + clip.predictedText);
    });
    return set;
}

std::string searchForm(std::string_view text) {
    return upperCased(composed(text));  // Not lower case, in which Greek has two sigmas.
}

std::vector<float> decodePredictedClip(const Prediction& clip, const fs::path& runFolder) {
    constexpr double kSlackSeconds =
        0.05;  // A whole file's listed duration may be a little off its true one.
    const fs::path file = runFolder / clip.audio;
    const bool isPart =
        clip.duration > 0 && clip.offset + clip.duration < probeAudio(file).seconds - kSlackSeconds;
    return decodeAudio(file, clip.offset, isPart ? std::optional(clip.duration) : std::nullopt);
}

}  // namespace wavtune
