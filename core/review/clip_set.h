#pragma once

#include <string>
#include <vector>

#include "core/run/predictions.h"
#include "core/scoring/error_rate.h"

namespace wavtune {

struct ScoredClip : Prediction {
    EditCounts wordEdits;
    EditCounts characterEdits;
    std::string searchable;  ///< the file's name, the speaker and both texts, as searchForm gives them

    std::string_view fileName() const { return std::string_view(audio).substr(audio.rfind('/') + 1); }
};

/// One evaluation's predictions, in the order of its file.
struct ClipSet {
    std::vector<ScoredClip> clips;
    std::vector<std::string> speakers;  ///< sorted, and each once
    bool hasReferences = false;         ///< false for mere transcripts, which have no errors
};

/// Throws InputError, naming the line, if the file is damaged.
ClipSet loadClipSet(const fs::path& predictionsFile);

/// Text without the differences that a search overlooks: case, and how accents are encoded.
std::string searchForm(std::string_view text);

/// What the model heard: mono, at kSampleRate. A relative audio path starts at `runFolder`.
std::vector<float> decodePredictedClip(const Prediction& clip, const fs::path& runFolder);

}  // namespace wavtune
