#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/config/tasks.h"
#include "core/data/clips/problem.h"
#include "core/data/clips/shared_text.h"
#include "core/speech/audio/audio.h"

namespace wavtune::data {

/// One cell of a manifest's row.
struct ColumnValue {
    std::string name;
    std::string value;

    bool operator==(const ColumnValue&) const = default;

    static void fields(auto& self, auto visit) {
        visit("name", self.name);
        visit("value", self.value);
    }
};

/// One recording, or a part of one, with its transcript.
struct Clip {
    std::string audio;    ///< absolute path
    double offset = 0;    ///< seconds into the file
    double duration = 0;  ///< seconds
    /// If false, the clip is the whole file, whose decoded length may differ a little from `duration`.
    bool isSegment = false;
    /// Whether `duration` is the whole file's length as the manifest states it. Measuring clears this.
    bool statesLength = false;
    bool isTrainedOn = false;  ///< whether an evaluation clip is in the training data too
    bool isCorrected = false;  ///< its transcript or label is from `--corrections`
    std::string text;
    std::string sourceText;  ///< `text` before it was normalised; kept only for clips that people may review
    SharedText speaker;      ///< empty if unknown
    SharedText file;         ///< the manifest that lists it
    int64_t row = 0;         ///< its line there, from 1
    std::string label;       ///< its class; empty if unknown
    std::vector<ColumnValue> columns;  ///< the row's other cells; see DataSource::keepsColumns
    bool isUnchecked =
        false;  ///< a model wrote its text, and nobody has checked it; listClips sets such clips aside

    static void fields(auto& self, auto visit) {
        visit("audio_filepath", self.audio);
        visit("offset", self.offset);
        visit("duration", self.duration);
        visit("is_segment", self.isSegment);
        visit("trained_on", self.isTrainedOn);
        visit("text", self.text);
        visit("source_text", self.sourceText);
        visit("speaker", self.speaker);
        visit("file", self.file);
        visit("row", self.row);
        visit("label", self.label);
        visit("columns", self.columns);
    }
};

/// The transcript or the label of a clip or a prediction.
auto& referenceOf(auto& clip, config::Target target) {
    return target == config::Target::Label ? clip.label : clip.text;
}

inline std::vector<float> decodeClip(const Clip& clip) {
    return speech::decodeAudio(clip.audio, clip.offset,
                               clip.isSegment ? std::optional(clip.duration) : std::nullopt);
}

}  // namespace wavtune::data
