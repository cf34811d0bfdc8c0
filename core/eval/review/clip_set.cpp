#include "core/eval/review/clip_set.h"

#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/parallel.h"
#include "core/base/unicode.h"
#include "core/eval/logits/stored_logits.h"
#include "core/speech/audio/audio.h"

namespace wavtune::eval {
namespace {

bool isEndOfPath(std::string_view path, std::string_view end) {
    return path.ends_with(end) && (path.size() == end.size() || path[path.size() - end.size() - 1] == '/');
}

bool isNameOfAudio(const std::string& audio, std::string_view name) {
    return isEndOfPath(audio, name) || isEndOfPath(std::string_view(audio).substr(0, audio.rfind('.')), name);
}

std::string fullNameOf(const ClipKey& clip) {
    return fmt::format("{}@{}", clip.audio, clip.offset);
}

}  // namespace

void countErrorsOf(ScoredClip& clip, config::Target target) {
    if (target == config::Target::Label) {
        const int64_t labels = clip.text.empty() ? 0 : 1;
        clip.wordEdits = {.substitutions = clip.text == clip.predictedText ? 0 : labels,
                          .referenceLength = labels};
        return;
    }
    clip.wordEdits = speech::countWordEdits(clip.text, clip.predictedText);
    clip.characterEdits = speech::countCharacterEdits(clip.text, clip.predictedText);
    clip.greedyEdits = clip.greedyText ? speech::countWordEdits(clip.text, *clip.greedyText) : clip.wordEdits;
}

ClipSet loadClipSet(const fs::path& predictionsFile) {
    std::vector<train::Prediction> predictions = train::readPredictions(predictionsFile);
    ClipSet set{.file = predictionsFile,
                .clips = std::vector<ScoredClip>(predictions.size()),
                .target = train::targetOf(predictions)};
    try {
        if (std::optional<StoredLogits> logits = StoredLogits::beside(predictionsFile, predictions)) {
            set.logits = std::make_shared<const StoredLogits>(std::move(*logits));
        }
    } catch (const InputError& error) {
        set.logitsProblem = error.what();  // All else can still be reviewed.
    }
    std::set<std::string> speakers;
    for (train::Prediction& prediction : predictions) {
        if (set.target == config::Target::Label) {
            prediction.text = prediction.label;
            prediction.predictedText = prediction.predictedLabel;
        }
        speakers.insert(prediction.speaker);
        set.hasReferences = set.hasReferences || !prediction.text.empty();
        set.hasGreedyTexts = set.hasGreedyTexts || prediction.greedyText;
        set.hasDoubts = set.hasDoubts || prediction.doubt;
    }
    speakers.erase("");
    set.speakers.assign(speakers.begin(), speakers.end());
    forEachIndex(predictions.size(), [&](size_t index) {
        ScoredClip& clip = set.clips[index] = {std::move(predictions[index])};
        if (set.hasReferences) {
            countErrorsOf(clip, set.target);
        }
        clip.searchable = searchForm(std::string(clip.fileName()) + '\n' + clip.speaker + '\n' + clip.text +
                                     '\n' + clip.predictedText);
    });
    return set;
}

std::string searchForm(std::string_view text) {
    return upperCased(composed(text));  // Not lower case, in which Greek has two sigmas.
}

std::vector<float> decodePredictedClip(const train::Prediction& clip, const fs::path& runFolder) {
    // A whole file's listed duration may be a little off its true one.
    constexpr double kSlackSeconds = 0.05;
    const fs::path file = runFolder / clip.audio;
    const bool isPart =
        clip.duration > 0 && clip.offset + clip.duration < speech::probeAudio(file).seconds - kSlackSeconds;
    return speech::decodeAudio(file, clip.offset, isPart ? std::optional(clip.duration) : std::nullopt);
}

std::string shortNameOf(const ClipKey& clip) {
    const std::string name = clip.audio.substr(clip.audio.rfind('/') + 1);
    return clip.offset > 0 ? fmt::format("{}@{}", name, clip.offset) : name;
}

std::optional<size_t> findNamedClip(const std::vector<ClipKey>& clips, const std::string& name) {
    const size_t at = name.rfind('@');
    const std::string time = at == std::string::npos ? "" : name.substr(at + 1);
    const double offset = parseNumber<double>(time).value_or(NAN);
    const std::string whole = fs::path(name).lexically_normal();
    const std::string file = fs::path(name.substr(0, at)).lexically_normal();
    std::optional<size_t> found;
    for (size_t index = 0; index < clips.size(); ++index) {
        const ClipKey& clip = clips[index];
        if (!isNameOfAudio(clip.audio, whole) &&
            !(std::abs(clip.offset - offset) < 1e-3 && isNameOfAudio(clip.audio, file))) {
            continue;
        }
        if (found && clips[*found] != clip) {
            throw InputError("{} may mean {} or {}; name the clip in full", name, fullNameOf(clips[*found]),
                             fullNameOf(clip));
        }
        found = found.value_or(index);
    }
    return found;
}

}  // namespace wavtune::eval
