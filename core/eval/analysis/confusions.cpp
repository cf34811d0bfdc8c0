#include "core/eval/analysis/confusions.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/eval/analysis/clip_steps.h"

namespace wavtune {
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

}  // namespace

std::vector<Confusion> findWordConfusions(const ClipSet& set) {
    return collectConfusions(set, wordStepsOf);
}

std::vector<Confusion> findLetterConfusions(const ClipSet& set) {
    return collectConfusions(set, characterStepsOf);
}

std::vector<Confusion> findLabelConfusions(const ClipSet& set) {
    return collectConfusions(set, labelStepOf);
}

}  // namespace wavtune
