#pragma once

#include <string_view>
#include <vector>

#include "core/eval/logits/sparse_frames.h"
#include "core/eval/transcript/timed_transcript.h"

namespace wavtune::eval {

/// Puts `utterances` in the place of all that overlap a stretch of time. An edit names no line of a model's,
/// so it still holds when a better model has transcribed the recording again.
struct TranscriptEdit {
    double start = 0;
    double end = 0;
    std::vector<Utterance> utterances;

    static void fields(auto& self, auto visit) {
        visit("start", self.start);
        visit("end", self.end);
        visit("utterances", self.utterances);
    }
};

/// Returns the edit that undoes it.
TranscriptEdit applyEdit(const TranscriptEdit& edit, std::vector<Utterance>& utterances);

inline TranscriptEdit editTo(const Utterance& utterance) {
    return {utterance.start, utterance.end, {utterance}};
}

/// With the words of `text`, timed by forced alignment. If the frames cannot give that, it is as `reworded`.
Utterance realigned(const Utterance& utterance, std::string_view text, const SparseFrames& frames,
                    const speech::Vocabulary& vocabulary);

/// Empty if the time is too near an end.
std::optional<TranscriptEdit> splitAt(const Utterance& utterance, double seconds);

/// An empty line around that time, for speech that was missed. Empty if the time is not in a pause.
std::optional<TranscriptEdit> lineInPauseAt(const TimedTranscript& transcript, double seconds);

/// The result is checked only if both are.
TranscriptEdit joined(const Utterance& first, const Utterance& second);

/// Moves an utterance's start or end, as far as its neighbours allow. A neighbour that it touches gives way.
TranscriptEdit withBoundaryAt(const TimedTranscript& transcript, size_t index, bool isStart, double seconds);

}  // namespace wavtune::eval
