#pragma once

#include "model/kernels/kernel_table.h"

/// The pieces of a transformer layer whose backward pass is written by hand. Each object serves one
/// micro-batch, and holds what its forward pass keeps. Unless autograd is recording, the layer frees the
/// objects when its forward pass ends.
namespace wavtune {

/// A linear layer's or a norm's tensors, as views of its block's buffers.
struct Parameters {
    Affine values;     ///< undefined for a norm that is not there
    Affine gradients;  ///< undefined if the block is frozen
};

/// A linear layer that has a half-precision copy.
struct Linear : Parameters {
    Affine halves;
};

/// `input * weight^T`, with LoRA's change if it has one. The caller gives a bias only where no later sweep
/// adds it.
class Dense {
public:
    /// `weight` is in the compute dtype. `lowRank` is empty, or LoRA's matrices in fp32: down, then up.
    Dense(const KernelTable& kernels, at::Tensor weight, at::Tensor weightGradient, at::TensorList lowRank);

    at::Tensor forward(const at::Tensor& input, const at::Tensor& bias = {});

    // The backward pass has two steps, since the sweep between them computes the input again.
    at::Tensor inputGradient(const at::Tensor& outputGradient);
    bool needsInput() const { return weightGradient_.defined() || down_.defined(); }
    /// With `overwrites` the weight's gradient is replaced, not added to. It releases the gradient that
    /// inputGradient() was given.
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
    at::Tensor lowRankHidden_;  ///< [rows, rank]
    at::Tensor lowRankHiddenGradient_;
    Tensors lowRankGradients_;
};

/// Two matmuls with an activation between them. The join after it adds the second one's bias.
class FeedForward {
public:
    FeedForward(Dense expand, Dense contract, Parameters bias, ActivationKernels activation, Dropout dropout)
        : expand_(std::move(expand)),
          contract_(std::move(contract)),
          bias_(std::move(bias)),
          activation_(std::move(activation)),
          dropout_(dropout) {}

    at::Tensor forward(at::Tensor input);
    /// It also gives the second matmul its weight's gradient. The first gets its own through expand().
    at::Tensor inputGradient(at::Tensor outputGradient, bool overwrites);

    Dense& expand() { return expand_; }
    Dense& contract() { return contract_; }

private:
    Dense expand_;
    Dense contract_;
    Parameters bias_;  ///< of the first matmul
    ActivationKernels activation_;
    Dropout dropout_;
    at::Tensor expanded_;  ///< [total frames, intermediate size], before the bias and the activation
};

/// Q, K and V are the first of an attention's inputs.
inline constexpr size_t kQkvCount = 3;

/// Takes the gradients of Q, K and V out of `byAttention`, puts them side by side, and adds to their bias's.
at::Tensor joinQkvGradients(const KernelTable& kernels, Tensors& byAttention, const at::Tensor& biasGradient);

/// Where one branch's output (attention's or the feed-forward's) joins the residual stream, and the next
/// branch's input is made from that. It is one sweep each way. The stream is fp32; the branches' inputs and
/// outputs are in the compute dtype.
class ResidualJoin {
public:
    struct Setup {
        Parameters bias;  ///< of the branch before
        Dropout dropout;
        Parameters norm;
        double epsilon = 0;
        bool normalisesStream = false;  ///< else the norm is only for the next branch
        at::ScalarType type = at::kFloat;
        bool feedsBranch = true;
    };

    struct Output {
        at::Tensor stream;
        at::Tensor branchInput;
    };

    struct Gradients {
        at::Tensor stream;
        at::Tensor branchOutput;
        at::Tensor branchInput;  ///< not a gradient: what forward() gave, if it is asked for
    };

    ResidualJoin(const KernelTable& kernels, Setup setup) : kernels_(kernels), setup_(std::move(setup)) {}

    /// `branchOutput` is undefined before the first branch.
    Output forward(const at::Tensor& stream, const at::Tensor& branchOutput);
    /// Either gradient may be undefined.
    Gradients backward(const at::Tensor& streamGradient, const at::Tensor& branchInputGradient,
                       bool needsBranchInput);

private:
    bool hasNorm() const { return setup_.norm.values.weight.defined(); }

    const KernelTable& kernels_;
    Setup setup_;
    bool followsBranch_ = false;
    at::Tensor sum_;
};

}  // namespace wavtune
