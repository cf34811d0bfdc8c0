#include "model/network/network.h"

#include <ATen/ATen.h>

#include "core/batching/masks.h"

namespace wavtune {
namespace {

std::unique_ptr<Stage> makeStage(const StageSetup& setup, int64_t blank) {
    switch (setup.layout.kind) {
    case StageKind::ConvEncoder:
        return makeConvEncoder(setup);
    case StageKind::Projection:
        return makeProjection(setup);
    case StageKind::LowRank:
        return makeLowRank(setup);
    case StageKind::TransformerLayer:
        return makeTransformerLayer(setup);
    case StageKind::Adapter:
        return makeAdapter(setup);
    case StageKind::FinalNorm:
        return makeFinalNorm(setup);
    case StageKind::Head:
        break;
    }
    return setup.config.classifies() ? makeClassifier(setup) : makeCtcHead(setup, blank);
}

}  // namespace

Network::Network(ModelConfig config, int64_t blank, c10::Device device, const Trained& trained)
    : config_(std::move(config)) {
    for (const StageLayout& layout : layOutNetwork(config_)) {
        stages_.push_back(
            makeStage({stages_.size(), layout, config_, device, layout.isTrained(trained)}, blank));
    }
}

StageList Network::stages() const {
    StageList all(stages_.size());
    std::ranges::transform(stages_, all.begin(), [](const auto& stage) { return stage.get(); });
    return all;
}

StageList Network::stagesOf(RandomKey updateKey) const {
    const Mask skipped = drawSkippedLayers(config_, updateKey);
    StageList taking;
    for (const auto& stage : stages_) {
        if (const int64_t layer = stage->layout().layer; layer < 0 || skipped[layer] == 0) {
            taking.push_back(stage.get());
        }
    }
    return taking;
}

}  // namespace wavtune
