#pragma once

#include "core/run/predictions.h"
#include "model/training/rank.h"

namespace wavtune {

/// Transcribes the job's evaluation clips, each once, on all ranks.
class Evaluator {
public:
    explicit Evaluator(const Rank& rank);

    /// In the order of the clips, less any that cannot be decoded. Empty if a rank was asked to stop. A
    /// collective.
    std::optional<std::vector<Prediction>> predict();

private:
    struct Numbered {
        int64_t index = 0;
        Prediction prediction;

        static void fields(auto& self, auto visit) {
            visit("index", self.index);
            visit("prediction", self.prediction);
        }
    };

    void predictPass(PendingPass& pending, std::vector<Numbered>& results,
                     std::vector<Problem>& unusable) const;
    Numbered describe(const LoadedClip& clip) const;

    const Rank& rank_;
    std::vector<Passes> rounds_;  ///< this rank's part of each round, in which every rank takes one batch
    ClipLoader loader_;
    std::set<std::string> named_;
};

}  // namespace wavtune
