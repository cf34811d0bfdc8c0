#pragma once

#include <string>
#include <vector>

#include "core/eval/logits/sparse_frames.h"
#include "core/eval/transcript/recordings.h"
#include "core/eval/transcript/timed_transcript.h"
#include "core/train/run/predictions.h"

namespace wavtune::eval {

/// What a model has made of one recording.
struct Draft {
    train::Prediction prediction;
    SparseFrames frames;
    std::string model;       ///< its folder or its name on the hub
    std::string stamp;       ///< changes with the model's weights, its decoding and the audio
    std::string vocabulary;  ///< the archive's key for it
    Json::binary_t loudness;
    std::vector<Utterance> utterances;

    /// Fills in the loudness and the utterances, for which it decodes the recording.
    void cut(const Recording& recording, const speech::Vocabulary& heardWith);

    static void fields(auto& self, auto visit) {
        visit("prediction", self.prediction);
        visit("frames", self.frames);
        visit("model", self.model);
        visit("stamp", self.stamp);
        visit("vocabulary", self.vocabulary);
        visit("loudness", self.loudness);
        visit("utterances", self.utterances);
    }
};

/// CBOR, as the frames are binary.
std::string bytesOfDraft(const Draft& draft);
/// Throws InputError, naming `file`, if the bytes are damaged or from a newer wavtune.
Draft draftOfBytes(std::string_view bytes, const fs::path& file);

}  // namespace wavtune::eval
