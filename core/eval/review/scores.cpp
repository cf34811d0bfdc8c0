#include "core/eval/review/scores.h"

#include <cmath>

namespace wavtune::eval {

std::string verdictName(std::optional<Verdict> verdict) {
    constexpr std::array kNames = {"correct", "acceptable", "wrong", "bad_reference", "bad_audio"};
    return verdict ? kNames.at(static_cast<size_t>(*verdict)) : "";
}

std::optional<Verdict> verdictNamed(std::string_view name) {
    for (const Verdict verdict : kVerdicts) {
        if (verdictName(verdict) == name) {
            return verdict;
        }
    }
    return std::nullopt;
}

ClipKey ClipKey::of(const train::Prediction& clip) {
    const auto rounded = [](double seconds) {
        return std::isfinite(1000 * seconds) ? std::round(1000 * seconds) / 1000 : 0;
    };
    return {clip.audio, rounded(clip.offset), rounded(clip.duration)};
}

Score Scores::of(const train::Prediction& clip) const {
    return clips_.empty() ? Score() : find(ClipKey::of(clip), clip.predictedText);
}

Score Scores::find(const ClipKey& key, const std::string& predictedText) const {
    const auto found = clips_.find(key);
    if (found == clips_.end()) {
        return {};
    }
    Score score{.note = found->second.note, .correction = found->second.correction};
    for (const auto& [text, verdict] : found->second.verdicts) {
        score.newestVerdict = verdict;
        if (text == predictedText) {
            score.verdict = verdict;
        }
    }
    return score;
}

ScoreEdit Scores::inverseOf(ScoreEdit edit) const {
    const Score score = find(edit.clip, edit.predictedText);
    edit.value = edit.field == ScoreEdit::Field::Verdict ? verdictName(score.verdict)
                 : edit.field == ScoreEdit::Field::Note  ? score.note
                                                         : score.correction;
    return edit;
}

void Scores::apply(const ScoreEdit& edit) {
    OfClip& clip = clips_[edit.clip];
    switch (edit.field) {
    case ScoreEdit::Field::Verdict:
        std::erase_if(clip.verdicts, [&edit](const auto& each) { return each.first == edit.predictedText; });
        if (const std::optional<Verdict> verdict = verdictNamed(edit.value)) {
            clip.verdicts.emplace_back(edit.predictedText, *verdict);
        }
        break;
    case ScoreEdit::Field::Note:
        clip.note = edit.value;
        break;
    case ScoreEdit::Field::Correction:
        clip.correction = edit.value;
        break;
    }
}

Corrections Scores::corrections() const {
    Corrections corrections;
    for (const auto& entry : clips_) {
        if (const Score score = find(entry.first, {}); score.isExcluded() || !score.correction.empty()) {
            corrections[entry.first] = score.isExcluded() ? "" : score.correction;
        }
    }
    return corrections;
}

std::vector<ScoreEdit> Scores::editsThatReadmit(const ClipKey& clip) const {
    std::vector<ScoreEdit> edits;
    if (const auto found = clips_.find(clip); found != clips_.end()) {
        for (const auto& [text, verdict] : found->second.verdicts) {
            if (verdict == Verdict::BadAudio || verdict == Verdict::BadReference) {
                edits.push_back({clip, text, ScoreEdit::Field::Verdict, ""});
            }
        }
    }
    return edits;
}

}  // namespace wavtune::eval
