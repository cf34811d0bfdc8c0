#pragma once

#include "model/kernels/kernel_table.h"

/// The pieces of a transformer layer whose backward pass is written by hand. Each object serves one
/// micro-batch, and holds what its forward pass keeps. It keeps nothing unless autograd is recording.
namespace wavtune {

/// A linear layer's or a norm's tensors, as views of its stage's buffers.
struct Parameters {
    Affine values;     ///< undefined for a norm that is not there
    Affine gradients;  ///< undefined if the stage is frozen
};

/// `input * weight^T`, with LoRA's change if it has one. Its bias is left to the sweep that follows.
class Dense {
public:
    /// `weight` is in the compute type. `lowRank` is empty, or LoRA's matrices in fp32: down, then up.
    Dense(const KernelTable& kernels, at::Tensor weight, at::Tensor weightGradient, at::TensorList lowRank);

    at::Tensor forward(const at::Tensor& input, const at::Tensor& bias = {});

    // The backward pass has two steps, since the sweep between them computes the input again.
    at::Tensor inputGradient(const at::Tensor& outputGradient);
    bool needsInput() const { return weightGradient_.defined() || down_.defined(); }
    /// With `overwrites` the weight's gradient is replaced, not added to. Frees `outputGradient`.
    void addWeightGradients(const at::Tensor& input, bool overwrites);

    /// For `lowRank`.
    const Tensors& lowRankGradients() const { return lowRankGradients_; }

private:
    const KernelTable& kernels_;
    at::Tensor weight_;
    at::Tensor weightGradient_;
    at::Tensor outputGradient_;
    at::Tensor down_;
    at::Tensor up_;
    at::Tensor narrow_;  ///< [rows, rank]
    at::Tensor narrowGradient_;
    Tensors lowRankGradients_;
};

/// Where one block's output joins the residual stream, and the next block's input is made from that. It is
/// one sweep each way. The stream is fp32; the blocks' ends are in the compute type.
class ResidualJoin {
public:
    struct Setup {
        Parameters bias;  ///< of the block before
        Dropout dropout;
        Parameters norm;
        double epsilon = 0;
        bool normalisesStream = false;  ///< else the norm is only for the next block
        at::ScalarType type = at::kFloat;
        bool feedsBlock = true;
    };

    struct Output {
        at::Tensor stream;
        at::Tensor blockInput;
    };

    struct Gradients {
        at::Tensor stream;
        at::Tensor blockOutput;
        at::Tensor blockInput;  ///< not a gradient: what forward() gave, if it is asked for
    };

    ResidualJoin(const KernelTable& kernels, Setup setup) : kernels_(kernels), setup_(std::move(setup)) {}

    /// `blockOutput` is undefined before the first block.
    Output forward(const at::Tensor& stream, const at::Tensor& blockOutput);
    Gradients backward(const at::Tensor& streamGradient, const at::Tensor& blockInputGradient,
                       bool needsBlockInput);

private:
    bool hasNorm() const { return setup_.norm.values.weight.defined(); }

    const KernelTable& kernels_;
    Setup setup_;
    bool followsBlock_ = false;
    at::Tensor sum_;
};

}  // namespace wavtune
