#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <span>

#include "core/speech/scoring/error_rate.h"

namespace wavtune::eval {

inline constexpr int kBootstrapResamples = 1000;

/// A score and its 95 % confidence interval.
struct Estimate {
    double value = NAN;
    double low = NAN;  ///< not a number if there is only one clip
    double high = NAN;

    bool hasInterval() const { return !std::isnan(low); }
    /// Turns an error rate into an accuracy.
    Estimate complement() const { return {1 - value, 1 - high, 1 - low}; }

    static void fields(auto& self, auto visit) {
        visit("value", self.value);
        visit("low", self.low);
        visit("high", self.high);
    }
};

/// Scores the clips with these indices. An index may repeat.
using Statistic = std::function<double(std::span<const uint32_t> clips)>;

/// The percentile bootstrap over `clips` clips. The draws are fixed, so the same input gives the same bounds.
Estimate estimate(size_t clips, const Statistic& statistic);

/// Estimates a corpus-level error rate: the summed errors over the summed reference lengths.
Estimate estimateRate(std::span<const speech::EditCounts> clips);

struct RateChange {
    Estimate before;
    Estimate after;
    Estimate change;
    double pValue = 1;  ///< two-sided

    bool isSignificant() const { return pValue < 0.05; }
    /// Turns a change in error rate into a change in accuracy.
    RateChange complement() const {
        return {before.complement(),
                after.complement(),
                {0 - change.value, 0 - change.high, 0 - change.low},
                pValue};
    }

    static void fields(auto& self, auto visit) {
        visit("before", self.before);
        visit("after", self.after);
        visit("change", self.change);
        visit("p_value", self.pValue);
    }
};

/// The paired bootstrap: `before` and `after` list the same clips, and each draw takes a clip from both.
RateChange estimateChange(std::span<const speech::EditCounts> before,
                          std::span<const speech::EditCounts> after);

}  // namespace wavtune::eval
