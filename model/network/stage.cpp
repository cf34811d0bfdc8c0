#include "model/network/stage.h"

#include <ATen/ATen.h>

namespace wavtune {

namespace {

at::Tensor hollowBuffer(int64_t size, c10::Device device) {
    at::Tensor buffer = at::empty({size}, device);
    lend(buffer, {});
    return buffer;
}

}  // namespace

Stage::Stage(const StageSetup& setup)
    : index_(setup.index),
      layout_(setup.layout),
      config_(setup.config),
      identity_(RandomKey().named(layout_.prefix.c_str())),
      weights_(hollowBuffer(layout_.size, setup.device)),
      gradients_(setup.trainable ? hollowBuffer(layout_.size, setup.device) : at::Tensor()) {}

at::Tensor Stage::parameter(const std::string& name, int64_t count) const {
    const auto found = std::ranges::find(layout_.tensors, layout_.prefix + name, &TensorLayout::name);
    if (found == layout_.tensors.end()) {
        return {};
    }
    TensorLayout joined = *found;
    joined.shape[0] *= count;
    at::Tensor leaf = viewOf(joined, weights_).variable_data();
    if (trainable()) {
        leaf.requires_grad_().mutable_grad() = viewOf(joined, gradients_);
    }
    return leaf;
}

Affine Stage::affine(const std::string& name, int64_t count) const {
    return {parameter(name + ".weight", count), parameter(name + ".bias", count)};
}

at::Tensor Stage::normalise(const at::Tensor& input, const Affine& norm) const {
    return norm.weight.defined()
               ? at::layer_norm(input, norm.weight.sizes(), norm.weight, norm.bias, config_.normEpsilon)
               : input;
}

Boundary Stage::withHidden(Boundary input, const at::Tensor& hidden, const Pass& pass) const {
    input.resize(kCarriedCount);
    input[kHidden] = hidden;
    if (config_.mixesLayers) {
        const int64_t earlier = layout_.layer + 1;
        const at::Tensor pooled = pass.pooling.mm(hidden).expand({config_.layers + 1 - earlier, -1, -1});
        input[kPooledStates] =
            earlier == 0 ? pooled : at::cat({input[kPooledStates].narrow(0, 0, earlier), pooled});
    }
    return input;
}

Dropout Stage::dropoutAt(const char* place, double rate, const Pass& pass) const {
    return pass.dropout(rate, identity_.named(place));
}

void lend(const at::Tensor& hollow, const at::Tensor& memory) {
    hollow.storage().set_data_ptr_noswap(
        c10::DataPtr(memory.defined() ? memory.data_ptr() : nullptr, hollow.device()));
}

Affine castTo(at::ScalarType type, const Affine& layer) {
    return {asOperand(layer.weight.to(type)),
            layer.bias.defined() ? asOperand(layer.bias.to(type)) : at::Tensor()};
}

at::Tensor viewOf(const TensorLayout& tensor, const at::Tensor& buffer) {
    return buffer.narrow(0, tensor.offset, tensor.size()).view(tensor.shape);
}

at::Tensor activate(const at::Tensor& input, Activation activation) {
    switch (activation) {
    case Activation::GeluTanh:
        return at::gelu(input, "tanh");
    case Activation::Relu:
        return at::relu(input);
    case Activation::Silu:
        return at::silu(input);
    case Activation::Gelu:
        break;
    }
    return at::gelu(input);
}

}  // namespace wavtune
