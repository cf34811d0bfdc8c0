#include "model/state/state_files.h"

#include <ATen/ATen.h>

#include "core/base/activity.h"

namespace wavtune {
namespace {

/// Any other request is a kind's place times the number of blocks, plus a block's.
constexpr int64_t kNoMoreRequests = -1;

/// Adds LoRA's changes to a layer's `weights`. `factors` is the buffer of the LoRA block.
void mergeLora(const speech::BlockLayout& layer, const at::Tensor& weights, const speech::BlockLayout& lora,
               const at::Tensor& factors, double scale) {
    for (const speech::TensorLayout& down : lora.tensors) {
        if (down.name.ends_with(speech::kLowRankDown)) {
            const std::string linear = down.name.substr(0, down.name.rfind(speech::kLowRankDown));
            viewOf(layer.tensor(linear + ".weight"), weights)
                .addmm_(viewOf(lora.tensor(linear + speech::kLowRankUp), factors), viewOf(down, factors), 1,
                        scale);
        }
    }
}

}  // namespace

void readSlice(const Sharding& sharding, const Block& block, Slices& slices, const TensorReader& read) {
    const int64_t start = sharding.ownStart(block);
    const int64_t end = start + sharding.sliceSize(block);
    std::vector<float> whole(sharding.wholeSize(block));
    for (const speech::TensorLayout& tensor : block.layout().tensors) {
        if (tensor.offset < end && tensor.offset + tensor.size() > start) {
            read(tensor, std::span(whole).subspan(tensor.offset, tensor.size()));
            noteProgress();
        }
    }
    slices.take(block.index()).copy_(at::from_blob(&whole[start], {end - start}));
}

void StateWriter::onLeader(const std::function<void()>& work) {
    if (sharding_.collectives.rank() == 0) {
        work();
        agreeOn(kNoMoreRequests);
        return;
    }
    for (int64_t request = agreeOn(0); request != kNoMoreRequests; request = agreeOn(0)) {
        gather(request);
    }
}

void StateWriter::write(const fs::path& file, const std::vector<size_t>& kinds) {
    std::vector<speech::TensorToWrite> tensors;
    for (const Block* block : sharding_.blocks) {
        for (const size_t kind : kinds) {
            if (block->trainable() || kinds_[kind].coversFrozenBlocks) {
                listTensors(tensors, *block, kinds_[kind].suffix,
                            [this, kind, block] { return fetch(kind, *block); });
            }
        }
    }
    speech::writeSafetensors(file, tensors);
    onHost_.reset();
}

void StateWriter::writeMerged(const fs::path& file, size_t kind, double scale) {
    std::vector<speech::TensorToWrite> tensors;
    const Block* lowRank = nullptr;
    for (const Block* block : sharding_.blocks) {
        if (block->layout().kind == speech::BlockKind::LowRank) {
            lowRank = block;
            continue;
        }
        listTensors(tensors, *block, "",
                    [this, kind, block, scale, changes = std::exchange(lowRank, nullptr)] {
                        if (changes == nullptr) {
                            return fetch(kind, *block);
                        }
                        // Copies, as on a CPU these are the state itself, or buffers that the next fetch
                        // reuses.
                        const at::Tensor factors = fetch(kind, *changes).clone();
                        at::Tensor weights = fetch(kind, *block).clone();
                        mergeLora(block->layout(), weights, changes->layout(), factors, scale);
                        return weights;
                    });
    }
    speech::writeSafetensors(file, tensors);
    onHost_.reset();
}

void StateWriter::listTensors(std::vector<speech::TensorToWrite>& list, const Block& block,
                              const std::string& suffix, const std::function<at::Tensor()>& values) {
    for (const speech::TensorLayout& tensor : block.layout().tensors) {
        list.push_back({tensor.name + suffix, tensor.shape, [this, &tensor, values] {
                            if (tensor.offset == 0) {
                                onHost_.reset();
                                onHost_ = values();
                            }
                            noteProgress();
                            return std::span(onHost_.const_data_ptr<float>() + tensor.offset, tensor.size());
                        }});
    }
}

at::Tensor StateWriter::fetch(size_t kind, const Block& block) {
    const auto request = static_cast<int64_t>(kind * sharding_.blocks.size() + block.index());
    return gather(sharding_.parts() > 1 ? agreeOn(request) : request).cpu();
}

int64_t StateWriter::agreeOn(int64_t request) {
    return static_cast<int64_t>(sharding_.collectives.allReduce({static_cast<double>(request)}).front());
}

at::Tensor StateWriter::gather(int64_t request) {
    const Block& block = *sharding_.blocks[request % std::ssize(sharding_.blocks)];
    at::Tensor own = kinds_[request / std::ssize(sharding_.blocks)].slices.take(block.index());
    if (sharding_.parts() == 1) {
        return own;
    }
    at::Tensor whole = own.new_empty({sharding_.wholeSize(block)});
    sharding_.collectives.finish(sharding_.collectives.startAllGather(whole, own));
    return whole;
}

}  // namespace wavtune
