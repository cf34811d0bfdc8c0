#pragma once

#include <functional>
#include <span>

#include "core/speech/weights/safetensors.h"
#include "model/state/sharding.h"

namespace wavtune {

using TensorReader = std::function<void(const speech::TensorLayout&, std::span<float>)>;

/// Fills this rank's slice of a block, reading only the tensors that reach into it. The caller puts it back.
void readSlice(const Sharding& sharding, const Block& block, Slices& slices, const TensorReader& read);

/// Writes sharded state as safetensors, with whole tensors under their own names, so that any number of
/// ranks can load it. No rank holds more than one block of it at a time.
class StateWriter {
public:
    /// A kind of state, and what its tensors' names end in.
    struct Kind {
        Slices& slices;
        std::string suffix;
        bool coversFrozenBlocks;
    };

    StateWriter(const Sharding& sharding, std::vector<Kind> kinds)
        : sharding_(sharding), kinds_(std::move(kinds)) {}

    /// Runs `work` on rank 0, while the other ranks join each all-gather that it asks for. A collective.
    void onLeader(const std::function<void()>& work);

    /// Only within onLeader(). `kinds` are places in the constructor's list.
    void write(const fs::path& file, const std::vector<size_t>& kinds);
    /// The same for the weights, with LoRA's changes, times `scale`, added to the matrices that they belong
    /// to.
    void writeMerged(const fs::path& file, size_t kind, double scale);

private:
    /// Rank 0's `request`, on all ranks.
    int64_t agreeOn(int64_t request);
    at::Tensor gather(int64_t request);
    at::Tensor fetch(size_t kind, const Block& block);
    /// Adds a block's tensors to `list`. Their values are asked for, all at once, when the first is written.
    void listTensors(std::vector<speech::TensorToWrite>& list, const Block& block, const std::string& suffix,
                     const std::function<at::Tensor()>& values);

    const Sharding& sharding_;
    std::vector<Kind> kinds_;
    at::Tensor onHost_;  ///< the block that is being written
};

}  // namespace wavtune
