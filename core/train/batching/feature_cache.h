#pragma once

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace wavtune::train {

/// Caches a frozen conv encoder's output, as one file per clip in a folder that the ranks share. The values
/// are stored unrounded, so a hit changes no result. A disk error is only a miss. Thread-safe.
class FeatureCache {
public:
    /// `encoderKey` identifies the encoder's weights and compute dtype. What is left of `budgetBytes` is
    /// split equally among `sharers` ranks, and this object fills at most one part.
    FeatureCache(fs::path folder, uint64_t encoderKey, int64_t budgetBytes, int64_t sharers);
    /// Removes the folder.
    ~FeatureCache();

    std::string nameOf(std::span<const float> samples) const;

    /// Empty unless `count` undamaged values are stored under that name.
    std::vector<float> load(const std::string& name, int64_t count) const;
    void store(const std::string& name, std::span<const float> features);

    bool isFull() const { return bytesLeft_ <= 0; }

    /// Hashes `values`, with `key` as the seed.
    static uint64_t keyOf(std::span<const float> values, uint64_t key);

private:
    fs::path folder_;
    uint64_t encoderKey_;
    std::atomic<int64_t> bytesLeft_;
};

}  // namespace wavtune::train
