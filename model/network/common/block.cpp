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

/// A view that autograd does not link to the buffer; undefined if the buffer is.
at::Tensor leafIn(const at::Tensor& buffer, const speech::TensorLayout& tensor) {
    return buffer.defined() ? viewOf(tensor, buffer).variable_data() : at::Tensor();
}

}  // namespace

Block::Block(const BlockSetup& setup)
    : index_(setup.index),
      layout_(setup.layout),
      config_(setup.config),
      kernels_(setup.kernels),
      computeDtype_(setup.computeDtype),
      identity_(RandomKey().named(layout_.prefix.c_str())),
      weights_(unbackedBuffer(layout_.size, kernels_.device)),
      halfWeights_(layout_.kind == speech::BlockKind::Layer && computeDtype_ != at::kFloat
                       ? unbackedBuffer(layout_.size, kernels_.device, computeDtype_)
                       : at::Tensor()),
      gradients_(setup.trainable ? unbackedBuffer(layout_.size, kernels_.device) : at::Tensor()) {}

void Block::fallBackToFp32() {
    computeDtype_ = at::kFloat;
    halfWeights_.reset();
    forgetDerivedWeights();
}

speech::TensorLayout Block::claim(const std::vector<std::string>& names, const char* suffix) {
    speech::TensorLayout joined = layout_.tensor(layout_.prefix + names.front() + suffix);
    joined.shape[0] = 0;
    for (const std::string& name : names) {
        const speech::TensorLayout& tensor = layout_.tensor(layout_.prefix + name + suffix);
        if (tensor.offset != joined.offset + joined.size()) {
            throw std::logic_error(tensor.name + " does not lie beside " + joined.name);
        }
        joined.shape[0] += tensor.shape[0];
        claimed_.insert(tensor.name);
    }
    return joined;
}

void Block::requireAllClaimed() const {
    for (const speech::TensorLayout& tensor : layout_.tensors) {
        if (!claimed_.contains(tensor.name)) {
            throw std::logic_error(layout_.title + " does not use its tensor " + tensor.name);
        }
    }
}

Parameters Block::parameters(const std::vector<std::string>& names) {
    const Linear all = linear(names);
    return {all.values, all.gradients};
}

Linear Block::linear(const std::vector<std::string>& names, bool hasBias) {
    speech::TensorLayout weight = claim(names, ".weight");
    weight.shape.resize(std::min<size_t>(2, weight.shape.size()));  // A pointwise convolution's ends in a 1.
    const std::optional bias = hasBias ? std::optional(claim(names, ".bias")) : std::nullopt;
    const auto in = [&](const at::Tensor& buffer) {
        return Affine{leafIn(buffer, weight), bias ? leafIn(buffer, *bias) : at::Tensor()};
    };
    return {{in(weights_), in(gradients_)}, in(halfWeights_)};
}

Block::FeatureProjection Block::featureProjection(bool hasNorm) {
    return {hasNorm ? affine(speech::kFeatureNorm) : Affine(), affine(speech::kProjection),
            config_.masks() ? parameter(speech::kMaskEmbedding) : at::Tensor()};
}

at::Tensor Block::parameter(const std::string& name) {
    const speech::TensorLayout tensor = claim({name}, "");
    at::Tensor leaf = leafIn(weights_, tensor);
    if (trainable() && leaf.dim() == 1) {
        vectors_.emplace_back(leaf.requires_grad_(), leafIn(gradients_, tensor));
    } else if (trainable()) {
        leaf.requires_grad_().mutable_grad() = leafIn(gradients_, tensor);
    }
    return leaf;
}

Affine Block::affine(const std::string& name) {
    return {parameter(name + ".weight"), parameter(name + ".bias")};
}

Affine Block::finalNorm(const std::string& name) {
    const Affine norm = affine(name);
    return config_.skipsFinalNorm ? Affine() : norm;
}

void Block::backward(const Boundary& outputs, const Boundary& outputGradients, bool overwrites) const {
    overwritesGradients_ = overwrites;
    for (const auto& [leaf, sum] : vectors_) {
        leaf.mutable_grad().reset();  // A micro-batch that ran out of memory may have left one.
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

at::Tensor Block::normalise(const at::Tensor& input, const Affine& norm) const {
    return norm.weight.defined()
               ? at::layer_norm(input, norm.weight.sizes(), norm.weight, norm.bias, config_.normEpsilon)
               : input;
}

Dense Block::dense(const Linear& layer, const Boundary& carried, size_t place) const {
    const at::TensorList lowRank = carried.size() > kCarriedCount
                                       ? at::TensorList(carried).slice(kCarriedCount + 2 * place, 2)
                                       : at::TensorList();
    return {kernels_, inComputeDtype(layer).weight, layer.gradients.weight, lowRank};
}

at::Tensor Block::projectFeatures(const at::Tensor& features, const FeatureProjection& weights,
                                  const MicroBatch& microBatch) const {
    at::Tensor hidden = applyDropout(
        kernels_, applyLinear(kernels_, normalise(features, weights.norm).to(computeDtype_), weights.linear),
        dropoutAt("projection", config_.projectionDropout, microBatch));
    if (microBatch.timeMask.defined()) {
        hidden = at::where(microBatch.timeMask, weights.maskEmbedding, hidden);
    }
    return microBatch.featureMask.defined() ? hidden.masked_fill(microBatch.featureMask, 0) : hidden;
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
    const bool isSteady = (layout_.layer >= 0 || layout_.kind == speech::BlockKind::Projection) &&
                          std::max<int64_t>(layout_.layer, 0) < config_.steadyLayers;
    return microBatch.dropout(isSteady ? 0 : rate, identity_.named(place));
}

void bindStorage(const at::Tensor& unbacked, const at::Tensor& memory) {
    unbacked.storage().set_data_ptr_noswap(
        c10::DataPtr(memory.defined() ? memory.data_ptr() : nullptr, unbacked.device()));
}

at::Tensor viewOf(const speech::TensorLayout& tensor, const at::Tensor& buffer) {
    return buffer.narrow(0, tensor.offset, tensor.size()).view(tensor.shape);
}

}  // namespace wavtune
