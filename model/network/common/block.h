#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/speech/network/layout.h"
#include "model/kernels/operations.h"
#include "model/network/common/micro_batch.h"
#include "model/network/common/sublayers.h"

namespace wavtune {

/// The tensors that cross from one block to the next. Any but the first may be undefined.
using Boundary = std::vector<at::Tensor>;

/// Places in the boundaries between the projection and the head.
enum Carried : size_t {
    /// [total frames, hidden size]
    kHidden,
    /// [layers + 1, clips, hidden size], for a classifier that mixes the layers; see Block::withHidden.
    kPooledStates,
    /// [buckets, heads], from WavLM's first layer.
    kPositionBiases,
    /// LoRA's matrices follow, from their block to the very next.
    kCarriedCount,
};

struct BlockSetup {
    size_t index;
    speech::BlockLayout layout;
    // These two outlive the block.
    const speech::ModelConfig& config;
    const KernelTable& kernels;
    bool trainable;
    at::ScalarType computeDtype;  ///< of matmuls; weights and boundaries are fp32 in any case
};

/// A part of the network with one flat buffer of weights and, unless it is frozen, one of gradients. The
/// buffers are unbacked: they have memory only while model/state/ binds storage to them.
class Block {
public:
    explicit Block(const BlockSetup& setup);
    virtual ~Block() = default;

    /// Depends on nothing but its arguments and the weights, so it can be run again for the backward pass.
    virtual Boundary forward(const Boundary& input, const MicroBatch& microBatch) const = 0;

    /// Throws std::logic_error if the constructor has left a tensor of the layout unclaimed.
    void requireAllClaimed() const;

    /// Its place in the network.
    size_t index() const { return index_; }
    const speech::BlockLayout& layout() const { return layout_; }
    bool trainable() const { return gradients_.defined(); }
    const at::Tensor& weights() const { return weights_; }
    const at::Tensor& gradients() const { return gradients_; }

    at::ScalarType computeDtype() const { return computeDtype_; }
    void fallBackToFp32();

    /// So many values at the front of the buffers are matrices that the block only passes to matmuls. It
    /// reads them from halfWeights(), if it has that, and its backward pass can overwrite their gradients.
    virtual int64_t matrixSize() const { return 0; }
    /// A copy of the weights in the compute dtype; undefined unless that is half precision and the block has
    /// such matrices.
    const at::Tensor& halfWeights() const { return halfWeights_; }

    /// Drops what the block has worked out from its weights alone. It must follow each change to them.
    virtual void forgetDerivedWeights() const {}

    /// Runs a backward pass through this block, and adds what its weights get to its gradients. With
    /// `overwrites`, the first matrixSize() gradients are replaced instead, and so need no zeroing.
    void backward(const Boundary& outputs, const Boundary& outputGradients, bool overwrites) const;

protected:
    struct FeatureProjection {
        Affine norm;
        Affine linear;
        at::Tensor maskEmbedding;
    };

    // Each of these claims tensors by their names after the layout's prefix, and gives views of the buffers.
    // They throw std::logic_error if the layout has no such tensor.

    // Leaves for autograd.
    at::Tensor parameter(const std::string& name);
    Affine affine(const std::string& name);
    /// The encoder's final norm. For a classifier that skips it, the tensors are claimed but undefined.
    Affine finalNorm(const std::string& name);
    FeatureProjection featureProjection(bool hasNorm);
    /// For a backward pass that is written by hand. Several modules, which must lie side by side in the
    /// layout, are joined along dimension 0.
    Parameters parameters(const std::vector<std::string>& names);
    Linear linear(const std::vector<std::string>& names, bool hasBias = true);

    /// In the compute dtype.
    const Affine& inComputeDtype(const Linear& layer) const {
        return halfWeights_.defined() ? layer.halves : layer.values;
    }
    /// `place` counts the layer's matmuls that LoRA changes, whose matrices end `carried`.
    Dense dense(const Linear& layer, const Boundary& carried = {}, size_t place = 0) const;
    /// What backward() was told. Autograd cannot hand an argument to the nodes that it runs.
    bool overwritesGradients() const { return overwritesGradients_; }

    /// Does nothing if `norm` is undefined.
    at::Tensor normalise(const at::Tensor& input, const Affine& norm) const;
    /// The projection from features to hidden states, with dropout and SpecAugment.
    at::Tensor projectFeatures(const at::Tensor& features, const FeatureProjection& weights,
                               const MicroBatch& microBatch) const;
    /// `place` tells this use from the block's others.
    Dropout dropoutAt(const char* place, double rate, const MicroBatch& microBatch) const;
    /// `input` with `hidden` as its hidden states. For a classifier that mixes the layers, their mean also
    /// becomes the pooled state of this layer, and of each later one in case LayerDrop skips it.
    Boundary withHidden(Boundary input, const at::Tensor& hidden, const MicroBatch& microBatch) const;

    const speech::ModelConfig& config() const { return config_; }
    const KernelTable& kernels() const { return kernels_; }

private:
    speech::TensorLayout claim(const std::vector<std::string>& names, const char* suffix);

    size_t index_;
    speech::BlockLayout layout_;
    std::set<std::string> claimed_;
    const speech::ModelConfig& config_;
    const KernelTable& kernels_;
    at::ScalarType computeDtype_;
    RandomKey identity_;
    at::Tensor weights_;
    at::Tensor halfWeights_;
    at::Tensor gradients_;
    /// Biases and norms: each leaf, and its part of the gradients. A matrix's `grad()` is that part itself.
    std::vector<std::pair<at::Tensor, at::Tensor>> vectors_;
    mutable bool overwritesGradients_ = false;
};

/// Hands the next layer two matrices for each of its matmuls: down to LoRA's rank, and up again. The first
/// three of `linears` are Q, K and V, which share one.
std::unique_ptr<Block> makeLowRank(const BlockSetup& setup, const std::vector<std::string>& linears);

/// Points an unbacked buffer, and with it every view that a parameter or an autograd graph holds, at
/// `memory`. An undefined `memory` unbinds it.
void bindStorage(const at::Tensor& unbacked, const at::Tensor& memory);

/// One tensor's part of any buffer that is laid out like its block's weights.
at::Tensor viewOf(const speech::TensorLayout& tensor, const at::Tensor& buffer);

/// Places in the last boundary.
enum HeadOutput : size_t {
    kClipLosses,  ///< [clips], weighted; infinite where the labels cannot fit the frames
    kLogits,      ///< [total frames, classes], or a classifier's [clips, classes]
};

}  // namespace wavtune
