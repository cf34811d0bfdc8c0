#pragma once

#include "model/kernels/dropout_mask.h"

/// What the host passes to each CUDA kernel. NVRTC compiles this too, so it uses only built-in types. The
/// fields mirror those in kernel_table.h. A `void*` points to values in the compute dtype, and a null pointer
/// stands for an undefined tensor.
namespace wavtune::cuda {

using Index = long long;

inline constexpr int kWarpSize = 32;
/// The most threads in a block. With so few, each may use all 255 registers, so nothing spills.
inline constexpr int kMostThreads = 256;
/// The columns of a row that a thread takes, where the width allows it: 16 bytes in half precision.
inline constexpr int kWidePack = 8;
/// The first convolution of every published model has this many.
inline constexpr int kMostTaps = 10;
/// The weights that a thread of AdamW takes at once.
inline constexpr int kAdamWPack = 4;

struct Matrix {
    Index rows;
    int width;
};

struct Norm {
    const float* weight;
    const float* bias;
    float epsilon;
};

struct AddNormForwardArguments {
    Matrix shape;
    const float* residual;
    const void* branch;
    const float* bias;
    DropoutMask mask;
    Norm norm;
    float* sum;
    float* normed;
    void* matmulInput;
};

struct AddNormBackwardArguments {
    Matrix shape;
    const float* sum;
    DropoutMask mask;
    Norm norm;
    const float* sumGradient;
    const float* normedGradient;
    const void* matmulInputGradient;
    float* residualGradient;
    void* branchGradient;
    float* biasGradient;
    float* normWeightGradient;
    float* normBiasGradient;
    void* matmulInput;
};

struct ActivationArguments {
    Matrix shape;
    const void* input;
    const float* bias;
    DropoutMask mask;
    void* output;
    // For the backward pass.
    const void* outputGradient;
    void* inputGradient;
    float* biasGradient;
};

struct NormGeluArguments {
    Matrix shape;
    const void* input;  ///< of the type that the kernel's name says
    Norm norm;
    void* output;
    // For the kernel that convolves.
    const float* convWeight;
    const float* convBias;
    int taps;
    int stride;
};

struct CausalConvArguments {
    Matrix shape;
    int taps;
    const int* places;
    const void* input;
    const float* weight;
    float* output;
    // For the backward pass.
    const float* outputGradient;
    void* inputGradient;
    float* weightGradient;
};

struct JoinColumnsArguments {
    Matrix shape;  ///< of a part
    const void* first;
    const void* second;
    const void* third;
    void* joined;
    float* biasGradient;
};

struct AdamWArguments {
    Index count;
    Index decayedCount;
    float* weights;
    const float* gradients;
    float* expAvg;
    float* expAvgSq;
    void* halfWeights;
    float gradientScale;
    float decayFactor;  ///< 1 - learning rate * weight decay
    float oneMinusBeta1;
    float oneMinusBeta2;
    float stepSize;        ///< the learning rate over the first bias correction
    float rootCorrection;  ///< 1 / sqrt(the second bias correction)
    float epsilon;
};

/// Where one clip lies in the packed tensors.
struct CtcClip {
    Index firstFrame;
    Index frames;
    Index firstLabel;
    Index labels;
    Index firstCell;  ///< in each table, where it has [frames, 2 * labels + 1] cells
};

struct CtcArguments {
    const CtcClip* clips;
    const float* logProbs;
    const Index* labels;
    int classes;
    int blank;
    float* alpha;
    float* beta;
    float* losses;
    // For the gradient.
    const float* lossGradients;
    float* logProbGradients;
};

}  // namespace wavtune::cuda
