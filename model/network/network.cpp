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
    case StageKind::TransformerLayer:
        return makeTransformerLayer(setup);
    case StageKind::Head:
        break;
    }
    return makeCtcHead(setup, blank);
}

std::span<float> valuesOf(const at::Tensor& onHost) {
    return {onHost.data_ptr<float>(), static_cast<size_t>(onHost.numel())};
}

}  // namespace

Network::Network(ModelConfig config, int64_t blank, c10::Device device, Trained trained)
    : config_(std::move(config)) {
    for (const StageLayout& layout : layOutNetwork(config_)) {
        const bool trainable = layout.kind == StageKind::ConvEncoder ? trained == Trained::Everything
                                                                     : trained != Trained::Nothing;
        stages_.push_back(makeStage({layout, config_, device, trainable}, blank));
    }
}

void Network::load(const InitialWeights& weights) {
    for (const auto& stage : stages_) {
        fillBuffer(stage->weights(), stage->layout(), std::bind_front(&InitialWeights::read, &weights));
    }
}

void Network::save(const fs::path& file) const {
    BufferWriter writer;
    for (const auto& stage : stages_) {
        writer.add(stage->weights(), stage->layout());
    }
    writer.write(file);
}

StageList Network::stages() const {
    StageList all(stages_.size());
    std::ranges::transform(stages_, all.begin(), [](const auto& stage) { return stage.get(); });
    return all;
}

StageList Network::stagesOf(RandomKey updateKey) const {
    const Mask skipped = drawSkippedLayers(config_, updateKey);
    StageList taking;
    size_t layer = 0;
    for (const auto& stage : stages_) {
        if (stage->layout().kind != StageKind::TransformerLayer || skipped[layer++] == 0) {
            taking.push_back(stage.get());
        }
    }
    return taking;
}

void fillBuffer(const at::Tensor& buffer, const StageLayout& layout,
                const std::function<void(const TensorLayout&, std::span<float>)>& read) {
    const at::Tensor onHost = buffer.is_cpu() ? buffer : at::zeros(buffer.sizes());
    for (const TensorLayout& tensor : layout.tensors) {
        read(tensor, valuesOf(viewOf(tensor, onHost)));
    }
    buffer.copy_(onHost);
}

void BufferWriter::add(const at::Tensor& buffer, const StageLayout& layout, const std::string& suffix) {
    for (const TensorLayout& tensor : layout.tensors) {
        tensors_.push_back({tensor.name + suffix, tensor.shape, [this, view = viewOf(tensor, buffer)] {
                                onHost_ = view.cpu();
                                return valuesOf(onHost_);
                            }});
    }
}

}  // namespace wavtune
