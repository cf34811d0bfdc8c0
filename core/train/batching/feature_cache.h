#pragma once

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace wavtune::train {

/// Caches the output of the frozen blocks at the bottom of a network, as one file per clip in a folder that
/// the ranks share. The values are stored unrounded, so a hit changes no result. A disk error is only a miss.
/// Thread-safe.
class FeatureCache {
public:
    /// `encoderKey` identifies the encoder's weights and compute dtype. What is left of `budgetBytes` is
    /// split equally among `sharers` ranks, and this object fills at most one part.
    FeatureCache(fs::path folder, uint64_t encoderKey, int64_t budgetBytes, int64_t sharers,
                 int64_t width = 1);
    /// Removes the folder.
    ~FeatureCache();

    std::string nameOf(std::span<const float> samples) const;

    /// Empty unless so many undamaged frames, of `width` values each, are stored under that name.
    std::vector<float> load(const std::string& name, int64_t frames) const;
    void store(const std::string& name, std::span<const float> features);

    bool isFull() const { return bytesLeft_ <= 0; }

    /// Hashes `values`, with `key` as the seed.
    static uint64_t keyOf(std::span<const float> values, uint64_t key);

private:
    fs::path folder_;
    uint64_t encoderKey_;
    int64_t width_;
    std::atomic<int64_t> bytesLeft_;
};

}  // namespace wavtune::train
