#include "core/eval/logits/ctc_loss.h"

#include <cmath>
#include <limits>

namespace wavtune::eval {
namespace {

double logOfSum(double left, double right) {
    constexpr double kNegligibleNats = 20;
    const auto [lower, higher] = std::minmax(left, right);
    return lower > higher - kNegligibleNats ? higher + std::log1p(std::exp(lower - higher)) : higher;
}

}  // namespace

double ctcLoss(const speech::LogProbs& logProbs, std::span<const int64_t> labels, int64_t blank) {
    // State 2i + 1 is label i, and the even ones are the blanks around the labels.
    std::vector<double> paths(2 * labels.size() + 1, -std::numeric_limits<double>::infinity());
    paths[0] = 0;
    for (int64_t frame = 0; frame < logProbs.frames(); ++frame) {
        const std::span<const float> values = logProbs.frame(frame);
        for (size_t state = paths.size(); state-- > 0;) {
            const bool isLabel = state % 2 == 1;
            double sum = state > 0 ? logOfSum(paths[state], paths[state - 1]) : paths[0];
            if (isLabel && state > 1 && labels[state / 2] != labels[state / 2 - 1]) {
                sum = logOfSum(sum, paths[state - 2]);
            }
            paths[state] = sum + values[isLabel ? labels[state / 2] : blank];
        }
    }
    return -(labels.empty() ? paths.back() : logOfSum(paths.back(), paths[paths.size() - 2]));
}

void applyLogSoftmax(std::span<float> logits, int64_t classes) {
    for (; !logits.empty(); logits = logits.subspan(classes)) {
        const std::span<float> frame = logits.first(classes);
        const float highest = std::ranges::max(frame);
        double total = 0;
        for (float& logit : frame) {
            total += std::exp(logit -= highest);
        }
        std::ranges::transform(frame, frame.begin(),
                               std::bind_front(std::plus(), -static_cast<float>(std::log(total))));
    }
}

}  // namespace wavtune::eval
