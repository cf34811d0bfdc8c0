#include "core/eval/analysis/evaluation_change.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/base/error.h"
#include "core/base/unicode.h"
#include "core/config/option_table.h"
#include "core/eval/review/scores.h"
#include "core/train/run/ranking.h"
#include "core/train/run/run_summary.h"

namespace wavtune::eval {
namespace {

/// Converts `text` to the reference's letter case, since two models may use different cases.
std::string inCaseOf(const std::string& reference, const std::string& text) {
    const bool isLower = lowerCased(reference) == reference;
    if (isLower == (upperCased(reference) == reference)) {
        return text;
    }
    return isLower ? lowerCased(text) : upperCased(text);
}

/// The earlier prediction of a clip, scored against its later reference.
ScoredClip rescoredAgainst(const ScoredClip& earlier, const ScoredClip& later, config::Target target) {
    ScoredClip clip{{.text = later.text, .predictedText = earlier.predictedText},
                    earlier.wordEdits,
                    earlier.characterEdits};
    if (earlier.text != later.text) {
        clip.predictedText =
            target == config::Target::Label ? clip.predictedText : inCaseOf(later.text, clip.predictedText);
        countErrorsOf(clip, target);
    }
    return clip;
}

bool haveOtherReferences(const ScoredClip& one, const ScoredClip& other) {
    return one.text != other.text && searchForm(one.text) != searchForm(other.text);
}

void requireComparable(const ClipSet& before, const ClipSet& after) {
    if (before.target != after.target) {
        throw InputError("one evaluation has labels and the other transcripts; compare two of a kind");
    }
    if (!after.hasReferences) {
        throw InputError("the second evaluation has no references to score against; choose one that has");
    }
}

}  // namespace

EvaluationChange compareEvaluations(const ClipSet& before, const ClipSet& after) {
    requireComparable(before, after);
    // A clip that is listed twice is paired twice.
    std::multimap<ClipKey, const ScoredClip*> unpaired;
    for (const ScoredClip& clip : before.clips) {
        unpaired.emplace(ClipKey::of(clip), &clip);
    }
    EvaluationChange change;
    std::vector<speech::EditCounts> wordsBefore;
    std::vector<speech::EditCounts> wordsAfter;
    std::vector<speech::EditCounts> charactersBefore;
    std::vector<speech::EditCounts> charactersAfter;
    for (int index = 0; index < std::ssize(after.clips); ++index) {
        const ScoredClip& later = after.clips[index];
        const auto [found, end] = unpaired.equal_range(ClipKey::of(later));
        if (found == end) {
            ++change.onlyAfter;
            continue;
        }
        const ScoredClip& original = *unpaired.extract(found).mapped();
        ScoredClip earlier = rescoredAgainst(original, later, after.target);
        change.changedReferences += haveOtherReferences(original, later) ? 1 : 0;
        change.trainedClips += original.isTrainedOn || later.isTrainedOn ? 1 : 0;
        wordsBefore.push_back(earlier.wordEdits);
        wordsAfter.push_back(later.wordEdits);
        charactersBefore.push_back(earlier.characterEdits);
        charactersAfter.push_back(later.characterEdits);
        ClipChange clip{index, std::move(earlier.predictedText),
                        later.wordEdits.errors() - earlier.wordEdits.errors(),
                        later.characterEdits.errors() - earlier.characterEdits.errors()};
        const int64_t sign = clip.wordErrors != 0 ? clip.wordErrors : clip.characterErrors;
        (sign < 0 ? change.better : sign > 0 ? change.worse : change.same).push_back(std::move(clip));
    }
    if (change.clips() == 0) {
        throw InputError("the two evaluations share no clip; evaluate both models on the same data");
    }
    change.onlyBefore = std::ssize(unpaired);
    const auto size = [](const ClipChange& clip) { return std::pair(clip.wordErrors, clip.characterErrors); };
    std::ranges::stable_sort(change.better, std::less(), size);
    std::ranges::stable_sort(change.worse, std::greater(), size);
    change.wer = estimateChange(wordsBefore, wordsAfter);
    if (after.target == config::Target::Transcript) {
        change.cer = estimateChange(charactersBefore, charactersAfter);
    }
    return change;
}

SharedScores scoreOnSharedClips(const std::vector<fs::path>& files) {
    std::vector<ClipSet> sets(files.size());
    std::ranges::transform(files, sets.begin(), loadClipSet);
    ClipSet shared = sets.back();
    for (const ClipSet& set : sets) {
        const std::vector<ClipKey> keys = keysOf(set.clips);
        const std::set<ClipKey> own(keys.begin(), keys.end());
        std::erase_if(shared.clips,
                      [&own](const ScoredClip& clip) { return !own.contains(ClipKey::of(clip)); });
    }
    SharedScores scores{
        .clips = std::ssize(shared.clips), .setsDiffer = shared.clips.empty(), .target = shared.target};
    if (shared.clips.empty()) {
        return scores;
    }
    std::vector<std::vector<speech::EditCounts>> words(sets.size());
    std::vector<std::vector<speech::EditCounts>> characters(sets.size());
    std::vector<train::EvalEvent> totals;
    for (size_t index = 0; index < sets.size(); ++index) {
        requireComparable(sets[index], shared);
        std::map<ClipKey, const ScoredClip*> byKey;
        for (const ScoredClip& clip : sets[index].clips) {
            byKey[ClipKey::of(clip)] = &clip;
        }
        SharedScores::Entry& entry = scores.entries.emplace_back();
        scores.setsDiffer = scores.setsDiffer || sets[index].clips.size() != shared.clips.size();
        for (const ScoredClip& reference : shared.clips) {
            const ScoredClip& own = *byKey.at(ClipKey::of(reference));
            const ScoredClip rescored = rescoredAgainst(own, reference, shared.target);
            scores.setsDiffer = scores.setsDiffer || haveOtherReferences(own, reference);
            entry.trainedClips += own.isTrainedOn ? 1 : 0;
            words[index].push_back(rescored.wordEdits);
            characters[index].push_back(rescored.characterEdits);
        }
        entry.wer = estimateRate(words[index]);
        totals.push_back({.wer = entry.wer.value, .cer = 0, .accuracy = 1 - entry.wer.value});
        if (shared.target == config::Target::Transcript) {
            entry.cer = estimateRate(characters[index]);
            totals.back() = {.wer = entry.wer.value, .cer = entry.cer.value};
        }
    }
    std::vector<size_t> order(sets.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&totals](size_t index) { return train::rankOf(totals[index]); });
    const train::EvalEvent& first = totals[order.front()];
    const auto& edits = first.accuracy || first.wer < train::kUninformativeWer ? words : characters;
    for (size_t place = 0; place < order.size(); ++place) {
        SharedScores::Entry& entry = scores.entries[order[place]];
        entry.rank = place + 1;
        entry.pValue = place == 0 ? NAN : estimateChange(edits[order.front()], edits[order[place]]).pValue;
    }
    return scores;
}

std::vector<SettingChange> compareSettings(const Json& before, const Json& after) {
    const train::RunSummary first{.options = before};
    const train::RunSummary second{.options = after};
    std::vector<SettingChange> changes;
    for (const std::string& name : train::differingOptions({&first, &second})) {
        const Json& fallback = config::findOption(name)->fallback;
        changes.push_back({name, before.value(name, fallback), after.value(name, fallback)});
    }
    return changes;
}

std::string settingText(const Json& value) {
    return value.is_null() ? "–" : asText(value);
}

}  // namespace wavtune::eval
