#include "core/eval/analysis/error_analysis.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/base/error.h"
#include "core/eval/analysis/evaluation.h"

namespace wavtune::eval {
namespace {

std::vector<Confusion> collectConfusions(const ClipSet& set,
                                         std::vector<AlignedStep> (*stepsOf)(const ClipSet&, int)) {
    std::map<std::pair<std::string, std::string>, std::vector<Spot>> mistakes;
    std::unordered_map<std::string, int64_t> chances;
    for (int clip = 0; clip < std::ssize(set.clips); ++clip) {
        if (!canBeAligned(set.clips[clip])) {
            continue;
        }
        for (const AlignedStep& step : stepsOf(set, clip)) {
            chances[step.said] += step.edit == Edit::Insertion ? 0 : 1;
            if (step.edit != Edit::Match) {
                mistakes[{step.said, step.heard}].push_back(step.spot);
            }
        }
    }
    std::vector<Confusion> confusions;
    confusions.reserve(mistakes.size());
    for (auto& [pair, spots] : mistakes) {
        confusions.push_back({pair.first, pair.second, std::move(spots), chances[pair.first]});
    }
    std::ranges::stable_sort(confusions, std::greater(),
                             [](const Confusion& each) { return each.spots.size(); });
    return confusions;
}

std::vector<AlignedStep> labelStepOf(const ClipSet& set, int clip) {
    const ScoredClip& scored = set.clips[clip];
    if (scored.text.empty()) {
        return {};
    }
    return {{scored.text == scored.predictedText ? Edit::Match : Edit::Substitution, scored.text,
             scored.predictedText, Spot{clip}}};
}

/// This counts by class index, because ClassScores would take seconds over a thousand resamples.
Estimate estimateMacroF1(const ClipSet& set) {
    std::map<std::string_view, size_t> numbers;
    const auto numberOf = [&numbers](const std::string& label) {
        return numbers.try_emplace(label, numbers.size()).first->second;
    };
    std::vector<std::pair<size_t, size_t>> pairs;
    for (const ScoredClip& clip : set.clips) {
        if (!clip.label.empty()) {
            pairs.emplace_back(numberOf(clip.label), numberOf(clip.predictedLabel));
        }
    }
    return estimate(pairs.size(), [&](std::span<const uint32_t> drawn) {
        std::vector<double> hits(numbers.size());
        std::vector<double> mentions(numbers.size());
        for (const uint32_t clip : drawn) {
            const auto [label, predicted] = pairs[clip];
            hits[label] += label == predicted ? 1 : 0;
            ++mentions[label];
            ++mentions[predicted];
        }
        double sum = 0;
        double classes = 0;
        for (size_t number = 0; number < hits.size(); ++number) {
            sum += 2 * hits[number] / std::max(mentions[number], 1.0);
            classes += mentions[number] > 0 ? 1 : 0;
        }
        return sum / classes;
    });
}

RateChange estimateBeamSearch(const ClipSet& set) {
    std::vector<speech::EditCounts> greedy;
    std::vector<speech::EditCounts> beam;
    for (const ScoredClip& clip : set.clips) {
        greedy.push_back(clip.greedyEdits);
        beam.push_back(clip.wordEdits);
    }
    return estimateChange(greedy, beam);
}

Json sliceAsJson(const Slice& slice, config::Target target) {
    if (target == config::Target::Label) {
        return {{"clips", slice.clips}, {"accuracy", slice.wer.complement()}};
    }
    return {{"clips", slice.clips},
            {"words", slice.words.referenceLength},
            {"substitutions", slice.words.substitutions},
            {"deletions", slice.words.deletions},
            {"insertions", slice.words.insertions},
            {"wer", slice.wer},
            {"cer", slice.cer}};
}

Json confusionsAsJson(const std::vector<Confusion>& confusions) {
    Json rows = Json::array();
    for (const Confusion& confusion : confusions) {
        rows.push_back({{"reference", confusion.said},
                        {"prediction", confusion.heard},
                        {"count", confusion.spots.size()},
                        {"reference_count", confusion.chances}});
    }
    return rows;
}

std::vector<Confusion> findLabelConfusions(const ClipSet& set) {
    return collectConfusions(set, labelStepOf);
}

}  // namespace

std::vector<Confusion> findWordConfusions(const ClipSet& set) {
    return collectConfusions(set, wordStepsOf);
}

std::vector<Confusion> findLetterConfusions(const ClipSet& set) {
    return collectConfusions(set, characterStepsOf);
}

ErrorAnalysis analyseErrors(const ClipSet& set, const fs::path& runFolder) {
    if (!set.hasReferences) {
        throw InputError(
            "these predictions have no references, and so no errors; evaluate on transcribed data");
    }
    ErrorAnalysis analysis{.target = set.target, .all = sliceOfAll(set), .breakdowns = breakDownByClip(set)};
    analysis.trainedClips = std::ranges::count_if(set.clips, &train::Prediction::isTrainedOn);
    if (set.target == config::Target::Label) {
        for (const ScoredClip& clip : set.clips) {
            if (!clip.label.empty()) {
                analysis.classes.add(clip.label, clip.predictedLabel);
            }
        }
        analysis.macroF1 = estimateMacroF1(set);
        analysis.confusions = findLabelConfusions(set);
        return analysis;
    }
    if (const std::optional<TrainingWords> seen = readTrainingWords(runFolder)) {
        analysis.breakdowns.push_back(breakDownByFamiliarity(set, *seen));
        std::ranges::stable_sort(analysis.breakdowns, {}, &Breakdown::kind);
    }
    if (set.hasGreedyTexts) {
        analysis.beamSearch = estimateBeamSearch(set);
    }
    analysis.confusions = findWordConfusions(set);
    analysis.letterConfusions = findLetterConfusions(set);
    analysis.unalignedClips = std::ssize(set.clips) - std::ranges::count_if(set.clips, canBeAligned);
    return analysis;
}

Json toJson(const ErrorAnalysis& analysis) {
    Json json = sliceAsJson(analysis.all, analysis.target);
    json["trained_clips"] = analysis.trainedClips;
    json["breakdowns"] = Json::array();
    for (const Breakdown& breakdown : analysis.breakdowns) {
        Json slices = Json::array();
        for (const Slice& slice : breakdown.slices) {
            slices.push_back(sliceAsJson(slice, analysis.target));
            slices.back()["name"] = slice.name;
        }
        json["breakdowns"].push_back({{"by", breakdown.name}, {"slices", slices}});
    }
    if (analysis.macroF1) {
        json["macro_f1"] = *analysis.macroF1;
        json["label_confusions"] = confusionsAsJson(analysis.confusions);
        return json;
    }
    if (analysis.beamSearch) {
        json["greedy_to_beam_wer"] = *analysis.beamSearch;
    }
    json["word_confusions"] = confusionsAsJson(analysis.confusions);
    json["letter_confusions"] = confusionsAsJson(analysis.letterConfusions);
    json["unaligned_clips"] = analysis.unalignedClips;
    return json;
}

}  // namespace wavtune::eval
