#pragma once

#include <algorithm>
#include <cmath>
#include <memory>

#include "core/base/random.h"
#include "model/kernels/autograd.h"
#include "model/kernels/dropout_mask.h"

/// The operations that the network is written against. `reference/` has each in plain ATen, for any device;
/// `cpu/` and `cuda/` have faster ones.
///
/// A sweep goes once over contiguous [rows, width] tensors, and computes in fp32. The caller allocates its
/// outputs. Tensors are fp32, except those marked T, which are in the compute dtype: fp32, bf16 or fp16. An
/// undefined input counts as absent, and an undefined output is not written. Gradients of biases and norms
/// are added to, not replaced.
namespace wavtune {

/// The two tensors of a linear layer, a convolution or a norm. `bias` may be undefined.
struct Affine {
    at::Tensor weight;
    at::Tensor bias;
};

/// One use of dropout. The same key drops the same elements, which is what lets a block be computed twice.
struct Dropout {
    double rate = 0;
    RandomKey key = RandomKey();
    double scale = 1;  ///< multiplies what is kept, as where a Conformer adds half of a branch

    DropoutMask mask() const {
        return {static_cast<unsigned>(key.bits()), static_cast<unsigned>(key.bits() >> 32),
                static_cast<unsigned>(std::lround(rate * 0x1p16)), static_cast<float>(scale / (1 - rate))};
    }
};

struct PaddedClips;

/// Where the clips lie among the rows of a packed tensor.
struct Packing {
    std::vector<int64_t> frames;  ///< per clip
    at::Tensor starts;            ///< [clips + 1], on the device; see startsOf
    /// For attention kernels that take no packed clips. The first layer that needs it works it out.
    mutable std::shared_ptr<const PaddedClips> padded;

    mutable at::Tensor places;  ///< see placesOf

    int64_t longest() const { return std::ranges::max(frames); }
};

/// sum = residual + dropout(branch + bias), and then its layer norm.
struct AddNormForward {
    at::Tensor residual;
    at::Tensor branch;  ///< T
    at::Tensor bias;
    Dropout dropout;
    Affine norm;
    double epsilon = 0;
    // Outputs.
    at::Tensor sum;
    at::Tensor normed;
    at::Tensor matmulInput;  ///< T: `normed`, for the next matmul
};

struct AddNormBackward {
    at::Tensor sum;  ///< needed for a norm or for `matmulInput`
    Dropout dropout;
    Affine norm;
    double epsilon = 0;
    at::Tensor sumGradient;
    at::Tensor normedGradient;
    at::Tensor matmulInputGradient;  ///< T
    // Outputs.
    at::Tensor residualGradient;
    at::Tensor branchGradient;  ///< T
    at::Tensor biasGradient;
    Affine normGradient;
    at::Tensor matmulInput;  ///< T: computed again here, so that the forward pass need not keep it
};

/// output = dropout(activation(input + bias)). An output may be one of the inputs.
struct ActivationForward {
    at::Tensor input;  ///< T
    at::Tensor bias;
    Dropout dropout;
    at::Tensor output;  ///< T
};

struct ActivationBackward {
    at::Tensor input;  ///< T
    at::Tensor bias;
    Dropout dropout;
    at::Tensor outputGradient;  ///< T
    // Outputs.
    at::Tensor inputGradient;  ///< T
    at::Tensor biasGradient;
    at::Tensor output;  ///< T: computed again here, so that the forward pass need not keep it
};

/// output = gelu(norm(input)), between the convolutions of a frozen conv encoder.
struct NormGelu {
    /// T or fp32. With `conv`, it is [rows, taps] in fp32: windows of samples, which may overlap.
    at::Tensor input;
    Affine conv;  ///< [width, taps]; applied first, so that the encoder's largest tensor is written only once
    Affine norm;
    double epsilon = 0;
    at::Tensor output;  ///< T
};

/// Puts three gradients side by side, as those of Q, K and V lie in the output of their one matmul.
struct JoinColumns {
    Tensors parts;      ///< T
    at::Tensor joined;  ///< T: [rows, 3 * width]
    at::Tensor biasGradient;
};

/// One step for flat buffers, whose length is a multiple of 1,024.
struct AdamWStep {
    at::Tensor weights;
    at::Tensor gradients;  ///< undefined afterwards
    at::Tensor expAvg;
    at::Tensor expAvgSq;
    at::Tensor halfWeights;    ///< T: a copy of the new weights
    int64_t decayedCount = 0;  ///< weight decay applies to so many weights at the front
    int64_t step = 1;
    double gradientDivisor = 1;
    double learningRate = 0;
    double beta1 = 0;
    double beta2 = 0;
    double epsilon = 0;
    double weightDecay = 0;
};

/// Self-attention within each of the packed clips. Its output is T, [total frames, heads * head size].
struct Attention {
    Tensors qkv;  ///< T: three of [total frames, heads, head size], maybe with gaps between the frames
    const Packing& clips;
    Dropout dropout;
};

/// Attention in which a query's score for the key `d` frames later gains its product with row `left + d` of
/// `distances`, or with the first or last row for a key beyond those.
struct RelativeAttention {
    Attention attention;
    at::Tensor distances;  ///< [left + 1 + right, head size]
    int64_t left = 0;
};

/// A depthwise convolution within each of the packed clips, of a frame and those before it. Its output is
/// fp32.
struct CausalConv {
    at::Tensor input;   ///< T: [total frames, width]
    at::Tensor weight;  ///< [taps, width]; the last tap is for the frame itself
    const Packing& clips;
};

/// Its output is each clip's negative log-likelihood, which is infinite where the labels cannot fit.
struct CtcLoss {
    at::Tensor logProbs;  ///< [total frames, classes]
    const Packing& clips;
    at::Tensor labels;  ///< [total labels], int64
    std::vector<int64_t> labelCounts;
    int64_t blank = 0;
};

/// A convolution without padding. Its output is T, [steps - kernel + 1, channels].
struct GroupedConv {
    at::Tensor input;   ///< T: [steps, channels]
    at::Tensor weight;  ///< T: [channels, channels of a group, kernel]
};

/// Its output is `left * right`, plus `bias` in each row. All are T.
struct Matmul {
    at::Tensor left;
    at::Tensor right;
    at::Tensor bias;
};

/// `sum += left * right`, or with `overwrites` `sum = left * right`.
struct AddMatmul {
    at::Tensor sum;    ///< T or fp32
    at::Tensor left;   ///< T
    at::Tensor right;  ///< T
    bool overwrites = false;
};

template <class Arguments, class Result = void>
using Kernel = std::function<Result(const Arguments&)>;

/// Two sweeps that must draw the same dropout mask, and so are only ever replaced together.
template <class Forward, class Backward>
struct KernelPair {
    Kernel<Forward> forward;
    Kernel<Backward> backward;

    explicit operator bool() const { return static_cast<bool>(forward); }
};

using ActivationKernels = KernelPair<ActivationForward, ActivationBackward>;

struct KernelTable {
    c10::Device device = c10::kCPU;
    /// A launch costs so much that one call over all clips beats a call for each, even if it computes more.
    bool prefersFewLaunches = false;

    // Autograd sees through these two, as through ATen's.
    Kernel<Matmul, at::Tensor> matmul;
    Kernel<AddMatmul> addMatmul;

    KernelPair<AddNormForward, AddNormBackward> addNorm;
    ActivationKernels gelu;
    ActivationKernels silu;
    Kernel<NormGelu> normGelu;
    Kernel<JoinColumns> joinColumns;
    Kernel<AdamWStep> adamW;

    Kernel<Attention, Differentiable> attention;                  ///< backward to the three of `qkv`
    Kernel<RelativeAttention, Differentiable> relativeAttention;  ///< and then to `distances`
    Kernel<CausalConv, Differentiable> causalConv;                ///< to `input` and `weight`
    Kernel<CtcLoss, Differentiable> ctcLoss;                      ///< to `logProbs`
    Kernel<GroupedConv, Differentiable> groupedConv;              ///< to `input` and `weight`

    /// Calls `visit(name, pointer to the member)` for each entry.
    static void forEachEntry(auto visit) {
        visit("matmul", &KernelTable::matmul);
        visit("add_matmul", &KernelTable::addMatmul);
        visit("add_norm", &KernelTable::addNorm);
        visit("gelu", &KernelTable::gelu);
        visit("silu", &KernelTable::silu);
        visit("norm_gelu", &KernelTable::normGelu);
        visit("join_columns", &KernelTable::joinColumns);
        visit("adamw", &KernelTable::adamW);
        visit("attention", &KernelTable::attention);
        visit("relative_attention", &KernelTable::relativeAttention);
        visit("causal_conv", &KernelTable::causalConv);
        visit("ctc_loss", &KernelTable::ctcLoss);
        visit("grouped_conv", &KernelTable::groupedConv);
    }
};

/// The first of `tensors` that is defined; undefined if there is none.
inline at::Tensor firstDefined(std::initializer_list<at::Tensor> tensors) {
    const auto* found = std::ranges::find_if(tensors, &at::Tensor::defined);
    return found != tensors.end() ? *found : at::Tensor();
}

}  // namespace wavtune
