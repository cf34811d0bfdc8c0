#include "model/network/common/block.h"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/autograd.h>

namespace wavtune {

namespace {

at::Tensor unbackedBuffer(int64_t size, c10::Device device, at::ScalarType type = at::kFloat) {
    at::Tensor buffer = at::empty({size}, at::device(device).dtype(type));
    bindStorage(buffer, {});
    return buffer;
}

}  // namespace

Block::Block(const BlockSetup& setup)
    : index_(setup.index),
      layout_(setup.layout),
      config_(setup.config),
      kernels_(setup.kernels),
      computeType_(setup.computeType),
      identity_(RandomKey().named(layout_.prefix.c_str())),
      weights_(unbackedBuffer(layout_.size, kernels_.device)),
      halfWeights_(layout_.kind == BlockKind::TransformerLayer && computeType_ != at::kFloat
                       ? unbackedBuffer(layout_.size, kernels_.device, computeType_)
                       : at::Tensor()),
      gradients_(setup.trainable ? unbackedBuffer(layout_.size, kernels_.device) : at::Tensor()) {}

void Block::fallBackToFp32() {
    computeType_ = at::kFloat;
    halfWeights_.reset();
    forgetDerivedWeights();
}

at::Tensor Block::viewIn(const at::Tensor& buffer, const std::string& name, int64_t count) const {
    const auto found = std::ranges::find(layout_.tensors, layout_.prefix + name, &TensorLayout::name);
    if (found == layout_.tensors.end() || !buffer.defined()) {
        return {};
    }
    TensorLayout joined = *found;
    joined.shape[0] *= count;
    return viewOf(joined, buffer).variable_data();
}

Affine Block::affineIn(const at::Tensor& buffer, const std::string& name, int64_t count) const {
    return {viewIn(buffer, name + ".weight", count), viewIn(buffer, name + ".bias", count)};
}

Parameters Block::parameters(const std::string& name, int64_t count) const {
    return {affineIn(weights_, name, count), affineIn(gradients_, name, count)};
}

Block::Linear Block::linear(const std::string& name, int64_t count) const {
    return {parameters(name, count), affineIn(halfWeights_, name, count)};
}

at::Tensor Block::parameter(const std::string& name) {
    at::Tensor leaf = viewIn(weights_, name);
    if (!leaf.defined()) {
        return leaf;
    }
    if (trainable() && leaf.dim() == 1) {
        vectors_.emplace_back(leaf.requires_grad_(), viewIn(gradients_, name));
    } else if (trainable()) {
        leaf.requires_grad_().mutable_grad() = viewIn(gradients_, name);
    }
    return leaf;
}

void Block::backward(const Boundary& outputs, const Boundary& outputGradients, bool overwrites) const {
    overwritesGradients_ = overwrites;
    for (const auto& [leaf, sum] : vectors_) {
        leaf.mutable_grad().reset();  // A pass that ran out of memory may have left one.
    }
    torch::autograd::backward(outputs, outputGradients);
    // One kernel for all, where autograd would launch one for each.
    std::vector<at::Tensor> sums;
    std::vector<at::Tensor> addends;
    for (const auto& [leaf, sum] : vectors_) {
        if (leaf.grad().defined()) {
            sums.push_back(sum);
            addends.push_back(std::exchange(leaf.mutable_grad(), {}));
        }
    }
    if (!sums.empty()) {
        at::_foreach_add_(sums, addends);
    }
}

Affine Block::affine(const std::string& name) {
    return {parameter(name + ".weight"), parameter(name + ".bias")};
}

at::Tensor Block::normalise(const at::Tensor& input, const Affine& norm) const {
    return norm.weight.defined()
               ? at::layer_norm(input, norm.weight.sizes(), norm.weight, norm.bias, config_.normEpsilon)
               : input;
}

Boundary Block::withHidden(Boundary input, const at::Tensor& hidden, const MicroBatch& microBatch) const {
    input.resize(kCarriedCount);
    input[kHidden] = hidden;
    if (config_.mixesLayers) {
        const int64_t earlier = layout_.layer + 1;
        const at::Tensor pooled =
            microBatch.pooling.mm(hidden).expand({config_.layers + 1 - earlier, -1, -1});
        input[kPooledStates] =
            earlier == 0 ? pooled : at::cat({input[kPooledStates].narrow(0, 0, earlier), pooled});
    }
    return input;
}

Dropout Block::dropoutAt(const char* place, double rate, const MicroBatch& microBatch) const {
    return microBatch.dropout(rate, identity_.named(place));
}

void bindStorage(const at::Tensor& unbacked, const at::Tensor& memory) {
    unbacked.storage().set_data_ptr_noswap(
        c10::DataPtr(memory.defined() ? memory.data_ptr() : nullptr, unbacked.device()));
}

at::Tensor viewOf(const TensorLayout& tensor, const at::Tensor& buffer) {
    return buffer.narrow(0, tensor.offset, tensor.size()).view(tensor.shape);
}

}  // namespace wavtune
