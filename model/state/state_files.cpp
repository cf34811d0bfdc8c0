#include "model/state/state_files.h"

#include <ATen/ATen.h>

#include "core/launch/activity.h"
#include "core/weights/safetensors_writer.h"

namespace wavtune {
namespace {

/// Any other request is a kind's place times the number of stages, plus a stage's.
constexpr int64_t kNoMoreRequests = -1;

}  // namespace

void readSlice(const Sharding& sharding, const Stage& stage, Slices& slices, const TensorReader& read) {
    const int64_t start = sharding.ownStart(stage);
    const int64_t end = start + sharding.sliceSize(stage);
    std::vector<float> whole(sharding.wholeSize(stage));
    for (const TensorLayout& tensor : stage.layout().tensors) {
        if (tensor.offset < end && tensor.offset + tensor.size() > start) {
            read(tensor, std::span(whole).subspan(tensor.offset, tensor.size()));
            noteProgress();
        }
    }
    slices.take(stage.index()).copy_(at::from_blob(&whole[start], {end - start}));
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
    at::Tensor onHost;
    std::vector<TensorToWrite> tensors;
    for (const Stage* stage : sharding_.stages) {
        for (const size_t kind : kinds) {
            if (!stage->trainable() && !kinds_[kind].coversFrozenStages) {
                continue;
            }
            const auto request = static_cast<int64_t>(kind * sharding_.stages.size() + stage->index());
            for (const TensorLayout& tensor : stage->layout().tensors) {
                tensors.push_back(
                    {tensor.name + kinds_[kind].suffix, tensor.shape, [this, &onHost, &tensor, request] {
                         if (tensor.offset == 0) {
                             onHost.reset();
                             onHost = gather(sharding_.parts() > 1 ? agreeOn(request) : request).cpu();
                         }
                         noteProgress();
                         return std::span(onHost.const_data_ptr<float>() + tensor.offset, tensor.size());
                     }});
            }
        }
    }
    writeSafetensors(file, tensors);
}

int64_t StateWriter::agreeOn(int64_t request) {
    return static_cast<int64_t>(sharding_.collectives.sum({static_cast<double>(request)}).front());
}

at::Tensor StateWriter::gather(int64_t request) {
    const Stage& stage = *sharding_.stages[request % std::ssize(sharding_.stages)];
    at::Tensor own = kinds_[request / std::ssize(sharding_.stages)].slices.take(stage.index());
    if (sharding_.parts() == 1) {
        return own;
    }
    at::Tensor whole = own.new_empty({sharding_.wholeSize(stage)});
    sharding_.collectives.finish(sharding_.collectives.startGather(whole, own));
    return whole;
}

}  // namespace wavtune
