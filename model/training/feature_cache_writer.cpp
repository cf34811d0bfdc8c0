#include "model/training/feature_cache_writer.h"

#include <ATen/ATen.h>

namespace wavtune {
namespace {

/// From the files, since a rank may hold only a slice of the weights.
uint64_t encoderKeyOf(const Rank& rank) {
    const Block& encoder = rank.network.block(0);
    const speech::InitialWeights weights = rank.job.initialWeights();
    uint64_t key = RandomKey(static_cast<int64_t>(encoder.computeDtype()))
                       .with(rank.network.config().architecture->frontEndKey())
                       .with(static_cast<int64_t>(rank.network.device().type()))
                       .bits();
    for (const speech::TensorLayout& tensor : encoder.layout().tensors) {
        std::vector<float> values(tensor.size());
        weights.read(tensor, values);
        key = train::FeatureCache::keyOf(values, key);
    }
    return key;
}

}  // namespace

FeatureCacheWriter::FeatureCacheWriter(const Rank& rank, int64_t totalSteps, int64_t updatesPerEpoch)
    : rank_(rank), lastUsefulStep_((totalSteps - 1) / updatesPerEpoch * updatesPerEpoch) {
    const int64_t budget = rank.job.featureCacheBytes;
    if (budget > 0 && lastUsefulStep_ > 0 && !rank.network.block(0).trainable()) {
        cache_.emplace(rank.job.folder().featureCache(), encoderKeyOf(rank), budget,
                       rank.collectives.worldSize());
    }
}

const train::FeatureCache* FeatureCacheWriter::cache() const {
    // An encoder that has overflowed in fp16 no longer gives what is stored.
    return cache_ && std::ranges::count(rank_.settings.fp32Blocks, 0) == 0 ? &*cache_ : nullptr;
}

void FeatureCacheWriter::collect(const std::vector<train::LoadedClip>& clips, const MicroBatch& microBatch,
                                 const at::Tensor& features, int64_t step) {
    const auto isNew = [](const train::LoadedClip& clip) {
        return !clip.cacheName.empty() && clip.features.empty();
    };
    if (!cache_ || cache_->isFull() || step > lastUsefulStep_ || std::ranges::none_of(clips, isNew)) {
        return;
    }
    const std::vector<at::Tensor> byClip = download(features).split_with_sizes(microBatch.frames);
    for (size_t i = 0; i < clips.size(); ++i) {
        if (isNew(clips[i])) {
            collected_.push_back({clips[i].cacheName, byClip[i]});
        }
    }
}

void FeatureCacheWriter::endAttempt(bool hasSucceeded) {
    std::vector<Entry> entries = std::exchange(collected_, {});
    if (!hasSucceeded || entries.empty()) {
        return;
    }
    // Rather than hold the training up for a slow disk, these are computed again in the next epoch.
    if (writing_.valid() && writing_.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
        return;
    }
    writing_ = std::async(std::launch::async, [this, entries = std::move(entries)]() mutable {
        for (const Entry& entry : std::exchange(entries, {})) {
            cache_->store(entry.name,
                          std::span(entry.features.const_data_ptr<float>(), entry.features.numel()));
        }
    });
}

}  // namespace wavtune
