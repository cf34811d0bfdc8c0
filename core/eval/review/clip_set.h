#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "core/eval/review/scores.h"
#include "core/speech/scoring/error_rate.h"
#include "core/train/run/predictions.h"

namespace wavtune::eval {

class StoredLogits;

/// A prediction with its edit counts. A classifier's labels are also copied into the texts, as one word each.
struct ScoredClip : train::Prediction {
    speech::EditCounts wordEdits;
    speech::EditCounts characterEdits;
    speech::EditCounts greedyEdits;  ///< word edits of the greedy hypothesis
    std::string searchable;  ///< the file's name, the speaker and both texts, as searchForm gives them

    std::string_view fileName() const { return std::string_view(audio).substr(audio.rfind('/') + 1); }
};

/// One evaluation's predictions, in the order of its file.
struct ClipSet {
    fs::path file;
    std::vector<ScoredClip> clips;
    std::vector<std::string> speakers;  ///< sorted, and each once
    bool hasReferences = false;         ///< false for mere transcripts, which have no errors
    config::Target target = config::Target::Transcript;
    bool hasGreedyTexts = false;  ///< the predictions are a beam search's
    bool hasDoubts = false;
    std::shared_ptr<const StoredLogits> logits;  ///< null if they were not kept
    std::string logitsProblem;                   ///< why they cannot be read, if they were
};

/// Fills in the clip's counts from its texts.
void countErrorsOf(ScoredClip& clip, config::Target target);

/// Throws InputError, naming the line, if the file is damaged.
ClipSet loadClipSet(const fs::path& predictionsFile);

/// Normalises text for searching, so that case and the encoding of accents do not matter.
std::string searchForm(std::string_view text);

/// Decodes the clip's audio as mono at kSampleRate. A relative audio path starts at `runFolder`.
std::vector<float> decodePredictedClip(const train::Prediction& clip, const fs::path& runFolder);

/// How commands print a clip: its file's name, and for a part of a file `@` and the offset in seconds.
std::string shortNameOf(const ClipKey& clip);

template <class Predictions>
std::vector<ClipKey> keysOf(const Predictions& clips) {
    std::vector<ClipKey> keys(clips.size());
    std::ranges::transform(clips, keys.begin(), ClipKey::of);
    return keys;
}

/// Returns the index of the clip that `name` refers to. A name is a path or its end, with or without the
/// extension, and `@SECONDS` for the segment that starts there. Empty if none matches. Throws InputError if
/// several do.
std::optional<size_t> findNamedClip(const std::vector<ClipKey>& clips, const std::string& name);

}  // namespace wavtune::eval
