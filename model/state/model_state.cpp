#include "model/state/model_state.h"

#include "core/base/activity.h"
#include "core/train/run/checkpoint.h"

namespace wavtune {
namespace {

enum StateKind : size_t { kWeightsKind, kExpAvgKind, kExpAvgSqKind };

at::ScalarType commDtypeOf(const train::EngineSettings& settings) {
    if (!settings.reducesInHalf) {
        return at::kFloat;
    }
    // fp16 has more digits, but its range needs the loss scale.
    return settings.precision == config::Precision::Fp16 ? at::kHalf : at::kBFloat16;
}

}  // namespace

ModelState::ModelState(const Network& network, Backend& backend, Collectives& collectives,
                       const train::EngineSettings& settings, const fs::path& offloadFolder)
    : sharding{network.blocks(),
               backend,
               collectives,
               settings.zeroStage,
               {settings.optimizerOffload, offloadFolder},
               {settings.paramOffload, offloadFolder}},
      weights(sharding),
      gradients(sharding, commDtypeOf(settings)),
      expAvg(allocateSlices(sharding.sliceSizes(/*trainedOnly=*/true), sharding.optimizer, backend)),
      expAvgSq(allocateSlices(sharding.sliceSizes(/*trainedOnly=*/true), sharding.optimizer, backend)),
      lowRankScale_(network.config().lowRankScale),
      writer_(sharding, {{weights.slices(), "", true},
                         {*expAvg, train::kExpAvgSuffix, false},
                         {*expAvgSq, train::kExpAvgSqSuffix, false}}) {}

void ModelState::loadWeights(const speech::InitialWeights& initial) {
    beginActivity("loading the weights");
    weights.finishPublishing();
    for (const Block* block : sharding.blocks) {
        readSlice(sharding, *block, weights.slices(),
                  std::bind_front(&speech::InitialWeights::read, &initial));
        weights.publish(*block, /*isHalfCopyFresh=*/false);
    }
    weights.finishPublishing();
}

void ModelState::loadMoments(const speech::WeightStore& store) {
    beginActivity("loading the optimizer's state");
    const auto load = [&](const Block& block, Slices& slices, const char* suffix) {
        readSlice(sharding, block, slices, [&](const speech::TensorLayout& tensor, std::span<float> values) {
            if (store.shapes().contains(tensor.name + suffix)) {
                store.read(tensor.name + suffix, values);
            }
        });
        slices.putBack(block.index());
    };
    for (const Block* block : sharding.blocks) {
        if (block->trainable()) {
            load(*block, *expAvg, train::kExpAvgSuffix);
            load(*block, *expAvgSq, train::kExpAvgSqSuffix);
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
    writer_.write(file, {kExpAvgKind, kExpAvgSqKind});
}

}  // namespace wavtune
