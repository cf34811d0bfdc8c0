#include "model/state/model_state.h"

#include "core/base/activity.h"
#include "core/run/checkpoint.h"

namespace wavtune {
namespace {

enum StateKind : size_t { kWeightsKind, kMeansKind, kMeanSquaresKind };

at::ScalarType wireTypeOf(const EngineSettings& settings) {
    if (!settings.reducesInHalf) {
        return at::kFloat;
    }
    // fp16 has more digits, but its range needs the loss scale.
    return settings.precision == Precision::Fp16 ? at::kHalf : at::kBFloat16;
}

}  // namespace

ModelState::ModelState(const Network& network, Backend& backend, Collectives& collectives,
                       const EngineSettings& settings, const fs::path& offloadFolder)
    : sharding{network.stages(),
               backend,
               collectives,
               settings.zeroStage,
               {settings.optimizerOffload, offloadFolder},
               {settings.paramOffload, offloadFolder}},
      weights(sharding),
      gradients(sharding, wireTypeOf(settings)),
      means(allocateSlices(sharding.sliceSizes(/*trainedOnly=*/true), sharding.optimizer, backend)),
      meanSquares(allocateSlices(sharding.sliceSizes(/*trainedOnly=*/true), sharding.optimizer, backend)),
      lowRankScale_(network.config().lowRankScale),
      writer_(sharding, {{weights.slices(), "", true},
                         {*means, kMeanSuffix, false},
                         {*meanSquares, kMeanSquareSuffix, false}}) {}

void ModelState::loadWeights(const InitialWeights& initial) {
    beginActivity("loading the weights");
    weights.finishPublishing();
    for (const Stage* stage : sharding.stages) {
        readSlice(sharding, *stage, weights.slices(), std::bind_front(&InitialWeights::read, &initial));
        weights.publish(*stage, /*isHalfCopyFresh=*/false);
    }
    weights.finishPublishing();
}

void ModelState::loadMoments(const WeightStore& store) {
    beginActivity("loading the optimizer's state");
    const auto load = [&](const Stage& stage, Slices& slices, const char* suffix) {
        readSlice(sharding, stage, slices, [&](const TensorLayout& tensor, std::span<float> values) {
            if (store.shapes().contains(tensor.name + suffix)) {
                store.read(tensor.name + suffix, values);
            }
        });
        slices.putBack(stage.index());
    };
    for (const Stage* stage : sharding.stages) {
        if (stage->trainable()) {
            load(*stage, *means, kMeanSuffix);
            load(*stage, *meanSquares, kMeanSquareSuffix);
        }
    }
}

void ModelState::onLeader(const std::function<void()>& work) {
    weights.finishPublishing();
    writer_.onLeader(work);
}

void ModelState::saveWeights(const fs::path& file) {
    beginActivity("saving the weights");
    writer_.writeMerged(file, kWeightsKind, lowRankScale_);
}

void ModelState::saveUnmergedWeights(const fs::path& file) {
    beginActivity("saving the weights");
    writer_.write(file, {kWeightsKind});
}

void ModelState::saveMoments(const fs::path& file) {
    beginActivity("saving the optimizer's state");
    writer_.write(file, {kMeansKind, kMeanSquaresKind});
}

}  // namespace wavtune
