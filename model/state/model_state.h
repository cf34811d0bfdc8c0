#pragma once

#include "core/speech/network/initial_weights.h"
#include "model/state/gradients.h"
#include "model/state/state_files.h"
#include "model/state/weights.h"

namespace wavtune {

/// All that a rank keeps of a network from one update to the next. It is allocated at once, so that no
/// collective ever waits for memory.
class ModelState {
public:
    ModelState(const Network& network, Backend& backend, Collectives& collectives,
               const train::EngineSettings& settings, const fs::path& offloadFolder);
    ModelState(const ModelState&) = delete;
    ModelState& operator=(const ModelState&) = delete;

    /// Every rank reads its own slices, and draws the same new weights. A collective.
    void loadWeights(const speech::InitialWeights& initial);
    /// A tensor that the store lacks, having been frozen or absent until now, starts from zero moments.
    void loadMoments(const speech::WeightStore& store);

    /// Runs `work` on rank 0, where it may call the three below. A collective.
    void onLeader(const std::function<void()>& work);
    /// As HF loads them, so with LoRA's changes merged.
    void saveWeights(const fs::path& file);
    void saveUnmergedWeights(const fs::path& file);
    void saveMoments(const fs::path& file);

    const Sharding sharding;
    Weights weights;
    Gradients gradients;
    // Adam's moments.
    const std::unique_ptr<Slices> expAvg;
    const std::unique_ptr<Slices> expAvgSq;

private:
    double lowRankScale_;
    StateWriter writer_;
};

}  // namespace wavtune
