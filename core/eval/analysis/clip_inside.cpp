#include "core/eval/analysis/clip_inside.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/eval/logits/forced_alignment.h"
#include "core/eval/logits/stored_logits.h"

namespace wavtune::eval {

std::optional<ClipInside> lookInside(const ClipSet& set, int clip) {
    if (!set.logitsProblem.empty()) {
        throw InputError("{}", set.logitsProblem);
    }
    if (!set.logits) {
        return std::nullopt;
    }
    const speech::Vocabulary& vocabulary = set.logits->vocabulary();
    const speech::LogProbs logProbs = set.logits->read(clip);
    ClipInside inside{logProbs.secondsPerFrame, std::vector<std::vector<LetterChance>>(logProbs.frames())};
    const int64_t blank = vocabulary.blank();
    for (int64_t frame = 0; frame < logProbs.frames(); ++frame) {
        for (int64_t id = 0; id < logProbs.classes; ++id) {
            if (const double probability = std::exp(logProbs.frame(frame)[id]);
                id != blank && probability >= kLeastLetterChance) {
                const std::string& token = vocabulary.token(id);
                inside.frames[frame].push_back(
                    {token == vocabulary.special().delimiter ? " " : token, probability});
            }
        }
        std::ranges::stable_sort(inside.frames[frame], std::greater(), &LetterChance::probability);
    }
    if (const auto alignment = forceAlign(logProbs, set.clips.at(clip).text, vocabulary)) {
        inside.referenceWords.assign(alignment->words.begin(), alignment->words.end());
    }
    return inside;
}

}  // namespace wavtune::eval
