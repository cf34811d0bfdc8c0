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

/// The other stages' matmuls are too small to gain from half precision.
bool hasLargeMatmuls(StageKind kind) {
    return kind == StageKind::ConvEncoder || kind == StageKind::Projection ||
           kind == StageKind::TransformerLayer;
}

}  // namespace

at::ScalarType scalarTypeOf(Precision precision) {
    return precision == Precision::Fp32   ? at::kFloat
           : precision == Precision::Bf16 ? at::kBFloat16
                                          : at::kHalf;
}

Network::Network(ModelConfig config, int64_t blank, const Trained& trained, KernelTable kernels,
                 const EngineSettings& settings)
    : config_(std::move(config)), kernels_(std::move(kernels)) {
    for (const StageLayout& layout : layOutNetwork(config_)) {
        const size_t index = stages_.size();
        const bool mayBeHalf =
            hasLargeMatmuls(layout.kind) && std::ranges::count(settings.fp32Stages, index) == 0;
        stages_.push_back(makeStage({index, layout, config_, kernels_, layout.isTrained(trained),
                                     mayBeHalf ? scalarTypeOf(settings.precision) : at::kFloat},
                                    blank));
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
