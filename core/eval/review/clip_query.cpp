#include "core/eval/review/clip_query.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/base/unicode.h"

namespace wavtune::eval {
namespace {

bool hasErrorsOfKind(const ScoredClip& clip, ErrorKind kind) {
    switch (kind) {
    case ErrorKind::All:
        break;
    case ErrorKind::Any:
        return clip.wordEdits.errors() > 0;
    case ErrorKind::None:
        return clip.wordEdits.errors() == 0;
    case ErrorKind::Substitutions:
        return clip.wordEdits.substitutions > 0;
    case ErrorKind::Deletions:
        return clip.wordEdits.deletions > 0;
    case ErrorKind::Insertions:
        return clip.wordEdits.insertions > 0;
    case ErrorKind::NothingHeard:
        return trimmed(clip.predictedText).empty();
    case ErrorKind::ChangedByBeam:
        return clip.greedyText && *clip.greedyText != clip.predictedText;
    }
    return true;
}

bool isInScoreState(const Score& score, ScoreState state) {
    switch (state) {
    case ScoreState::All:
        break;
    case ScoreState::Unscored:
        return !score.verdict;
    case ScoreState::Scored:
        return score.verdict.has_value();
    case ScoreState::Corrected:
        return !score.correction.empty();
    case ScoreState::Noted:
        return !score.note.empty();
    }
    return true;
}

/// A column sorts by its text, then by its number, then by what breaks a tie.
using ClipSortKey = std::tuple<std::string_view, double, double>;

ClipSortKey sortKeyOf(const ScoredClip& clip, const Score& score, ClipColumn column) {
    static constexpr double kHighest = std::numeric_limits<double>::infinity();
    const auto byNumber = [](double value, double tie = 0) {
        return ClipSortKey({}, std::isnan(value) ? kHighest : value, std::isnan(tie) ? kHighest : tie);
    };
    switch (column) {
    case ClipColumn::Name:
        return {clip.fileName(), std::get<1>(byNumber(clip.offset)), 0};
    case ClipColumn::Speaker:
        return {clip.speaker, 0, 0};
    case ClipColumn::Reference:
        return {clip.text, 0, 0};
    case ClipColumn::Predicted:
        return {clip.predictedText, 0, 0};
    case ClipColumn::Greedy:
        return {clip.greedyText ? *clip.greedyText : clip.predictedText, 0, 0};
    case ClipColumn::Suspects:
        return {clip.suspects.empty() ? std::string_view() : clip.suspects.front().written, 0, 0};
    case ClipColumn::Doubt:
        return byNumber(clip.doubt.value_or(kHighest));
    case ClipColumn::Wer:
        return byNumber(clip.wordEdits.rate(), clip.characterEdits.rate());
    case ClipColumn::Cer:
        return byNumber(clip.characterEdits.rate(), clip.wordEdits.rate());
    case ClipColumn::Loss:
        return byNumber(clip.loss.value_or(kHighest));
    case ClipColumn::Confidence:
        return byNumber(clip.confidence);
    case ClipColumn::Seconds:
        return byNumber(clip.duration);
    case ClipColumn::Verdict:
        return byNumber(score.verdict ? static_cast<int>(*score.verdict) : -1);
    }
    return {};
}

/// Returns the index of each clip that the query may keep, without repeats.
std::vector<int> candidatesOf(const ClipSet& set, const ClipQuery& query) {
    std::vector<int> rows(query.spots ? 0 : set.clips.size());
    if (!query.spots) {
        std::iota(rows.begin(), rows.end(), 0);
        return rows;
    }
    std::vector<bool> isListed(set.clips.size());
    for (const Spot& spot : *query.spots) {
        if (!isListed.at(spot.clip)) {
            isListed[spot.clip] = true;
            rows.push_back(spot.clip);
        }
    }
    return rows;
}

}  // namespace

ClipSelection queryClips(const ClipSet& set, const Scores& scores, const ClipQuery& query) {
    const std::string sought = searchForm(query.search);
    const auto isFoundIn = [&sought](const std::string& text) {
        return !text.empty() && searchForm(text).find(sought) != std::string::npos;
    };
    ClipSelection selection;
    std::vector<ClipSortKey> keys(set.clips.size());
    for (const int row : candidatesOf(set, query)) {
        const ScoredClip& clip = set.clips[row];
        if ((query.speaker && clip.speaker != *query.speaker) || !hasErrorsOfKind(clip, query.errors)) {
            continue;
        }
        const Score score = scores.of(clip);
        if (isInScoreState(score, query.state) && (!query.verdict || score.verdict == query.verdict) &&
            (clip.searchable.find(sought) != std::string::npos || isFoundIn(score.note) ||
             isFoundIn(score.correction))) {
            selection.rows.push_back(row);
            selection.words += clip.wordEdits;
            selection.characters += clip.characterEdits;
            selection.greedyWords += clip.greedyEdits;
            selection.seconds += std::isfinite(clip.duration) ? clip.duration : 0;
            keys[row] = query.sortBy ? sortKeyOf(clip, score, *query.sortBy) : ClipSortKey();
        }
    }
    std::ranges::stable_sort(selection.rows, [&](int a, int b) {
        return query.descending ? keys[b] < keys[a] : keys[a] < keys[b];
    });
    return selection;
}

std::optional<int> placeOf(const ClipKey& clip, const ClipSet& set) {
    const auto found = std::ranges::find_if(set.clips, [&clip](const ScoredClip& each) {
        return each.audio == clip.audio && ClipKey::of(each) == clip;
    });
    return found == set.clips.end() ? std::nullopt : std::optional<int>(found - set.clips.begin());
}

std::vector<Spot> suspectSpotsOf(const ClipSet& set, int clip) {
    const ScoredClip& scored = set.clips[clip];
    std::vector<Spot> spots;
    for (const train::SuspectWords& suspect : scored.suspects) {
        for (int64_t word = 0; word < std::min(suspect.wordCount, scored.wordEdits.referenceLength); ++word) {
            spots.push_back({.clip = clip, .referenceWord = static_cast<int>(suspect.firstWord + word)});
        }
        // Words that the reference lacks can be marked only in the prediction.
        for (int word = 0; suspect.wordCount == 0 && word < std::ssize(scored.words); ++word) {
            if (scored.words[word].end > suspect.start && scored.words[word].start < suspect.end) {
                spots.push_back({.clip = clip, .predictedWord = word});
            }
        }
    }
    return spots;
}

VerdictCounts countVerdicts(const ClipSet& set, const Scores& scores) {
    VerdictCounts counts{};
    for (const ScoredClip& clip : set.clips) {
        if (const std::optional<Verdict> verdict = scores.of(clip).verdict) {
            ++counts.at(static_cast<size_t>(*verdict));
        }
    }
    return counts;
}

}  // namespace wavtune::eval
