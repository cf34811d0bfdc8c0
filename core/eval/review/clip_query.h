#pragma once

#include <array>
#include <optional>

#include "core/eval/review/alignment.h"
#include "core/eval/review/clip_set.h"
#include "core/eval/review/scores.h"

namespace wavtune::eval {

enum class ClipColumn {
    Name,
    Speaker,
    Reference,
    Predicted,
    Greedy,
    Suspects,
    Wer,
    Cer,
    Doubt,
    Loss,
    Confidence,
    Seconds,
    Verdict
};
enum class ErrorKind { All, Any, None, Substitutions, Deletions, Insertions, NothingHeard, ChangedByBeam };
enum class ScoreState { All, Unscored, Scored, Corrected, Noted };

struct ClipQuery {
    std::string search;  ///< a part of a file's name, a speaker, either text, a note or a correction
    std::optional<std::string> speaker;
    ErrorKind errors = ErrorKind::All;
    ScoreState state = ScoreState::All;
    std::optional<Verdict> verdict;
    /// If this is not null, only the clips that it lists are kept.
    std::shared_ptr<const std::vector<Spot>> spots;
    std::optional<ClipColumn> sortBy = ClipColumn::Wer;  ///< empty: as `spots` lists them
    bool descending = true;
};

/// The clips that a query keeps, and their totals.
struct ClipSelection {
    std::vector<int> rows;  ///< indices into the set, in the query's order
    speech::EditCounts words;
    speech::EditCounts characters;
    speech::EditCounts greedyWords;
    double seconds = 0;
};

/// Ties keep the set's order. A missing loss sorts as the highest: the reference did not even fit the clip.
ClipSelection queryClips(const ClipSet& set, const Scores& scores, const ClipQuery& query);

/// Returns the clip's index in the set.
std::optional<int> placeOf(const ClipKey& clip, const ClipSet& set);

/// The words of a clip where its reference may be wrong, the most doubtful first.
std::vector<Spot> suspectSpotsOf(const ClipSet& set, int clip);

using VerdictCounts = std::array<int64_t, kVerdicts.size()>;

/// How many of a set's predictions have each verdict.
VerdictCounts countVerdicts(const ClipSet& set, const Scores& scores);

}  // namespace wavtune::eval
