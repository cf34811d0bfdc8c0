#pragma once

#include <string>
#include <vector>

#include "core/speech/network/layout.h"
#include "model/kernels/operations.h"
#include "model/network/common/micro_batch.h"
#include "model/network/common/sublayers.h"

namespace wavtune {

/// The tensors that cross from one stage to the next. Any but the first may be undefined.
using Boundary = std::vector<at::Tensor>;

/// Places in the boundaries between the projection and the head.
enum Carried : size_t {
    kHidden,          ///< [total frames, width]
    kPooledStates,    ///< [layers + 1, clips, width], for a classifier that mixes the layers: see
                      ///< Stage::withHidden
    kPositionBiases,  ///< [buckets, heads], from WavLM's first layer
    kCarriedCount,    ///< LoRA's matrices follow, from one stage to the very next
};

struct BlockSetup {
    size_t index;
    BlockLayout layout;
    // These two outlive the stage.
    const ModelConfig& config;
    const KernelTable& kernels;
    bool trainable;
    at::ScalarType computeType;  ///< of matmuls; weights and boundaries are fp32 in any case
};

/// A part of the network with one flat buffer of weights and, unless it is frozen, one of gradients. The
/// buffers are hollow: they have memory only while model/state lends them some.
class Block {
public:
    explicit Block(const BlockSetup& setup);
    virtual ~Block() = default;

    /// Depends on nothing but its arguments and the weights, so it can be run again for the backward pass.
    virtual Boundary forward(const Boundary& input, const MicroBatch& microBatch) const = 0;

    /// Its place in the network.
    size_t index() const { return index_; }
    const BlockLayout& layout() const { return layout_; }
    bool trainable() const { return gradients_.defined(); }
    const at::Tensor& weights() const { return weights_; }
    const at::Tensor& gradients() const { return gradients_; }

    at::ScalarType computeType() const { return computeType_; }
    void fallBackToFp32();

    /// So many values at the front of the buffers are matrices that the stage only passes to matmuls. It
    /// reads them from halfWeights(), if it has that, and its backward pass can overwrite their gradients.
    virtual int64_t matrixSize() const { return 0; }
    /// A copy of the weights in the compute type; undefined unless that is half precision and the stage has
    /// such matrices.
    const at::Tensor& halfWeights() const { return halfWeights_; }

    /// Drops what the stage has worked out from its weights alone. It must follow each change to them.
    virtual void forgetDerivedWeights() const {}

    /// Runs a backward pass through this stage, and adds what its weights get to its gradients. With
    /// `overwrites`, the first matrixSize() gradients are replaced instead, and so need no zeroing.
    void backward(const Boundary& outputs, const Boundary& outputGradients, bool overwrites) const;

protected:
    struct Linear : Parameters {
        Affine halves;
    };

    // Views of the buffers; undefined if the layout has no such name.

    /// Leaves for autograd.
    at::Tensor parameter(const std::string& name);
    Affine affine(const std::string& name);
    /// For a backward pass that is written by hand. With `count` above 1, the tensors that follow are joined
    /// along dimension 0.
    Parameters parameters(const std::string& name, int64_t count = 1) const;
    Linear linear(const std::string& name, int64_t count = 1) const;

    /// In the compute type.
    const Affine& operandsOf(const Linear& layer) const {
        return halfWeights_.defined() ? layer.halves : layer.values;
    }
    /// What backward() was told.
    bool overwritesGradients() const { return overwritesGradients_; }

    /// Does nothing if the stage lacks that norm.
    at::Tensor normalise(const at::Tensor& input, const Affine& norm) const;
    /// `place` tells this use from the stage's others.
    Dropout dropoutAt(const char* place, double rate, const MicroBatch& microBatch) const;
    /// What this stage hands on of `input`, with its own output. That is also pooled as the state after its
    /// layer, and after each later one, in case LayerDrop skips them.
    Boundary withHidden(Boundary input, const at::Tensor& hidden, const MicroBatch& microBatch) const;

    const ModelConfig& config() const { return config_; }
    const KernelTable& kernels() const { return kernels_; }

private:
    at::Tensor viewIn(const at::Tensor& buffer, const std::string& name, int64_t count = 1) const;
    Affine affineIn(const at::Tensor& buffer, const std::string& name, int64_t count) const;

    size_t index_;
    BlockLayout layout_;
    const ModelConfig& config_;
    const KernelTable& kernels_;
    at::ScalarType computeType_;
    RandomKey identity_;
    at::Tensor weights_;
    at::Tensor halfWeights_;
    at::Tensor gradients_;
    /// Biases and norms: each leaf, and its part of the gradients. A matrix's `grad()` is that part itself.
    std::vector<std::pair<at::Tensor, at::Tensor>> vectors_;
    mutable bool overwritesGradients_ = false;
};

/// Points a hollow buffer, and with it every view that a parameter or an autograd graph holds, at `memory`.
/// An undefined `memory` takes the loan back.
void bindStorage(const at::Tensor& unbacked, const at::Tensor& memory);

/// One tensor's part of any buffer that is laid out like its stage's weights.
at::Tensor viewOf(const TensorLayout& tensor, const at::Tensor& buffer);

/// A pass's audio to [total frames, conv channels].
std::unique_ptr<Block> makeConvEncoder(const BlockSetup& setup);
/// To [total frames, width]: projection, SpecAugment and the positional conv.
std::unique_ptr<Block> makeProjection(const BlockSetup& setup);
/// Adds two matrices for each of a layer's four products: down to the rank, and up again.
std::unique_ptr<Block> makeLowRank(const BlockSetup& setup);
std::unique_ptr<Block> makeTransformerLayer(const BlockSetup& setup);
std::unique_ptr<Block> makeAdapter(const BlockSetup& setup);
std::unique_ptr<Block> makeFinalNorm(const BlockSetup& setup);
/// To the tensors of HeadOutput.
std::unique_ptr<Block> makeCtcHead(const BlockSetup& setup, int64_t blank);
std::unique_ptr<Block> makeClassifier(const BlockSetup& setup);

/// Places in the last boundary.
enum HeadOutput : size_t {
    kClipLosses,  ///< [clips], weighted; infinite where the labels cannot fit the frames
    kLogits,      ///< [total frames, classes], or a classifier's [clips, classes]
};

}  // namespace wavtune
