#pragma once

#include <string>
#include <vector>

#include "core/network/layout.h"
#include "model/kernels/linear.h"
#include "model/network/pass.h"

namespace wavtune {

/// The tensors that cross from one stage to the next.
using Boundary = std::vector<at::Tensor>;

struct StageSetup {
    StageLayout layout;
    const ModelConfig& config;  ///< outlives the stage
    c10::Device device;
    bool trainable;
};

/// A part of the network that owns one flat buffer of weights and, unless it is frozen, one of gradients.
class Stage {
public:
    explicit Stage(const StageSetup& setup);
    virtual ~Stage() = default;

    /// Depends on nothing but its arguments and the weights, so it can be run again for the backward pass.
    virtual Boundary forward(const Boundary& input, const Pass& pass) const = 0;

    const StageLayout& layout() const { return layout_; }
    bool trainable() const { return gradients_.defined(); }
    const at::Tensor& weights() const { return weights_; }
    const at::Tensor& gradients() const { return gradients_; }

protected:
    /// An autograd leaf that views the weights, and whose gradient views the gradients; undefined if the
    /// layout has no such name. With `count` above 1, the tensors that follow it are joined to it along
    /// dimension 0.
    at::Tensor parameter(const std::string& name, int64_t count = 1) const;
    Affine affine(const std::string& name, int64_t count = 1) const;

    at::Tensor normalise(const at::Tensor& input, const Affine& norm) const;
    /// `place` tells this use from the stage's others.
    Dropout dropoutAt(const char* place, double rate, const Pass& pass) const;

    const ModelConfig& config() const { return config_; }

private:
    StageLayout layout_;
    const ModelConfig& config_;
    RandomKey identity_;
    at::Tensor weights_;
    at::Tensor gradients_;
};

/// One tensor's part of any buffer that is laid out like its stage's weights.
at::Tensor viewOf(const TensorLayout& tensor, const at::Tensor& buffer);

at::Tensor activate(const at::Tensor& input, Activation activation);

/// [total samples] to [total frames, conv channels].
std::unique_ptr<Stage> makeConvEncoder(const StageSetup& setup);
/// To [total frames, width]: projection, SpecAugment and the positional conv.
std::unique_ptr<Stage> makeProjection(const StageSetup& setup);
std::unique_ptr<Stage> makeTransformerLayer(const StageSetup& setup);
/// To the tensors of HeadOutput.
std::unique_ptr<Stage> makeCtcHead(const StageSetup& setup, int64_t blank);

/// Places in the last boundary.
enum HeadOutput : size_t {
    kClipLosses,  ///< [clips], weighted; infinite where the labels cannot fit the frames
    kLogits,      ///< [total frames, classes]
};

}  // namespace wavtune
