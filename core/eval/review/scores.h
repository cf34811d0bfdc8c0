#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/train/run/predictions.h"

namespace wavtune::eval {

enum class Verdict { Correct, Acceptable, Wrong, BadReference, BadAudio };

inline constexpr std::array kVerdicts = {Verdict::Correct, Verdict::Acceptable, Verdict::Wrong,
                                         Verdict::BadReference, Verdict::BadAudio};

/// The name in files, such as "bad_audio". Empty for no verdict.
std::string verdictName(std::optional<Verdict> verdict);
std::optional<Verdict> verdictNamed(std::string_view name);

/// Identifies a clip across evaluations. Times are in seconds, rounded to the millisecond.
struct ClipKey {
    std::string audio;
    double offset = 0;
    double duration = 0;

    static ClipKey of(const train::Prediction& clip);
    bool operator==(const ClipKey&) const = default;
    bool operator<(const ClipKey& other) const {
        return std::tie(audio, offset, duration) < std::tie(other.audio, other.offset, other.duration);
    }

    static void fields(auto& self, auto visit) {
        visit("audio", self.audio);
        visit("offset", self.offset);
        visit("duration", self.duration);
    }
};

/// A person's review of one prediction.
struct Score {
    std::optional<Verdict> verdict;
    std::string note;
    std::string correction;  ///< the transcript as it should be; empty if the reference stands
    /// The newest verdict on the clip, which may be of another prediction.
    std::optional<Verdict> newestVerdict;

    /// Whether training leaves the clip out: its audio is bad, or its reference is bad and not corrected.
    bool isExcluded() const {
        return newestVerdict == Verdict::BadAudio ||
               (newestVerdict == Verdict::BadReference && correction.empty());
    }
};

/// Sets one field of a score, so that two people's edits of different fields are both kept.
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
    Score of(const train::Prediction& clip) const;
    /// Returns the edit that undoes `edit`.
    ScoreEdit inverseOf(ScoreEdit edit) const;
    void apply(const ScoreEdit& edit);

    Corrections corrections() const;
    /// Returns the edits that clear the clip's BadAudio and BadReference verdicts.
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

}  // namespace wavtune::eval
