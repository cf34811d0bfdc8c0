#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/train/run/predictions.h"

namespace wavtune {

enum class Verdict { Correct, Acceptable, Wrong, BadReference, BadAudio };

inline constexpr std::array kVerdicts = {Verdict::Correct, Verdict::Acceptable, Verdict::Wrong,
                                         Verdict::BadReference, Verdict::BadAudio};

/// As files spell it: "bad_audio". Empty for no verdict.
std::string verdictName(std::optional<Verdict> verdict);
std::optional<Verdict> verdictNamed(std::string_view name);

/// Which sound is meant, in any evaluation. Times are rounded to the millisecond.
struct ClipKey {
    std::string audio;
    double offset = 0;
    double duration = 0;

    static ClipKey of(const Prediction& clip);
    bool operator==(const ClipKey&) const = default;
    bool operator<(const ClipKey& other) const {
        return std::tie(audio, offset, duration) < std::tie(other.audio, other.offset, other.duration);
    }
};

/// What a person has said of one prediction.
struct Score {
    std::optional<Verdict> verdict;
    std::string note;
    std::string correction;  ///< the transcript as it should be; empty if the reference stands
    /// The newest verdict on the clip, which may be of another prediction.
    std::optional<Verdict> newestVerdict;

    /// From training: its audio is bad, or its reference is and has no correction.
    bool isExcluded() const {
        return newestVerdict == Verdict::BadAudio ||
               (newestVerdict == Verdict::BadReference && correction.empty());
    }
};

/// Sets one field of a score, so that two people who change different fields both prevail.
struct ScoreEdit {
    enum class Field { Verdict, Note, Correction };

    ClipKey clip;
    std::string predictedText;  ///< only a verdict depends on it
    Field field = Field::Verdict;
    std::string value;  ///< empty clears the field; for a verdict, its name
};

/// What to train on instead: a transcript or a label, or nothing for a clip that is to be left out.
using Corrections = std::map<ClipKey, std::string>;

/// Notes and corrections by clip; verdicts by clip and predicted text.
class Scores {
public:
    Score of(const Prediction& clip) const;
    /// The edit that would take `edit` back.
    ScoreEdit inverseOf(ScoreEdit edit) const;
    void apply(const ScoreEdit& edit);

    Corrections corrections() const;
    /// Those that take back each verdict that speaks against the clip's audio or reference.
    std::vector<ScoreEdit> editsThatReadmit(const ClipKey& clip) const;

private:
    struct OfClip {
        std::string note;
        std::string correction;
        std::vector<std::pair<std::string, Verdict>> verdicts;  ///< by predicted text, the newest last
    };

    Score find(const ClipKey& key, const std::string& predictedText) const;

    std::map<ClipKey, OfClip> clips_;
};

}  // namespace wavtune
