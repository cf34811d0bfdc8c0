#include "model/training/feature_cache_writer.h"

#include <ATen/ATen.h>

#include "core/base/activity.h"

namespace wavtune {
namespace {

/// From the files, since a rank may hold only a slice of the weights.
uint64_t encoderKeyOf(const Rank& rank, size_t blocks) {
    const speech::InitialWeights weights = rank.job.initialWeights();
    uint64_t key = RandomKey(static_cast<int64_t>(rank.network.block(0).computeDtype()))
                       .with(rank.network.config().architecture->frontEndKey())
                       .with(static_cast<int64_t>(rank.network.device().type()))
                       .bits();
    std::vector<float> values;
    for (size_t block = 0; block < blocks; ++block) {
        for (const speech::TensorLayout& tensor : rank.network.block(block).layout().tensors) {
            values.resize(tensor.size());
            weights.read(tensor, values);
            key = train::FeatureCache::keyOf(values, key);
        }
        noteProgress();
    }
    return key;
}

}  // namespace

FeatureCacheWriter::FeatureCacheWriter(const Rank& rank, int64_t totalSteps, int64_t updatesPerEpoch)

    : rank_(rank),
      blocks_(speech::steadyBlockCount(rank.network.config(),
                                       train::trainedPartOf(rank.asked.freeze, /*trains=*/true))),
      lastUsefulStep_((totalSteps - 1) / updatesPerEpoch * updatesPerEpoch) {
    const int64_t budget = rank.job.featureCacheBytes;
    if (budget > 0 && lastUsefulStep_ > 0 && blocks_ > 0) {
        const speech::ModelConfig& config = rank.network.config();
        cache_.emplace(rank.job.folder().featureCache(), encoderKeyOf(rank, blocks_), budget,
                       rank.collectives.worldSize(), blocks_ == 1 ? config.featureSize : config.hiddenSize);
    }
}

const train::FeatureCache* FeatureCacheWriter::cache() const {
    // A block that has overflowed in fp16 no longer gives what is stored.
    const auto isCached = [this](auto block) { return std::cmp_less(block, blocks_); };
    return cache_ && std::ranges::none_of(rank_.settings.fp32Blocks, isCached) ? &*cache_ : nullptr;
}

BlockWalk::Caching FeatureCacheWriter::cachingOf(const std::vector<train::LoadedClip>& clips,
                                                 const MicroBatch& microBatch, int64_t step) {
    return {cache_ ? blocks_ : 0, [&, step](const at::Tensor& features) {
                if (!cache_->isFull() && step <= lastUsefulStep_) {
                    collect(clips, microBatch, features);
                }
            }};
}

void FeatureCacheWriter::collect(const std::vector<train::LoadedClip>& clips, const MicroBatch& microBatch,
                                 const at::Tensor& features) {
    const auto isNew = [](const train::LoadedClip& clip) {
        return !clip.cacheName.empty() && clip.cached.empty();
    };
    if (std::ranges::none_of(clips, isNew)) {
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
    // A conv encoder alone is sooner computed again than a slow disk is waited for.
    if (blocks_ == 1 && writing_.valid() &&
        writing_.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
        return;
    }
    writing_ = {};  // It waits for the last write.
    writing_ = std::async(std::launch::async, [this, entries = std::move(entries)]() mutable {
        for (const Entry& entry : std::exchange(entries, {})) {
            cache_->store(entry.name,
                          std::span(entry.features.const_data_ptr<float>(), entry.features.numel()));
        }
    });
}

}  // namespace wavtune
