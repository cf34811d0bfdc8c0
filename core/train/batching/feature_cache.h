#pragma once

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace wavtune {

/// What a frozen conv encoder makes of each clip, as a file a clip in a folder that the ranks share. The
/// values are stored unrounded, so a hit changes nothing. Any thread may use it. A fault of the disk is never
/// an error, only a miss.
class FeatureCache {
public:
    /// `encoderKey` stands for the encoder's weights and arithmetic. This object fills at most one of
    /// `sharers` equal parts of what is left of `budgetBytes`.
    FeatureCache(fs::path folder, uint64_t encoderKey, int64_t budgetBytes, int64_t sharers);
    /// Removes the folder.
    ~FeatureCache();

    std::string nameOf(std::span<const float> samples) const;

    /// Empty unless `count` undamaged values are stored under that name.
    std::vector<float> load(const std::string& name, int64_t count) const;
    void store(const std::string& name, std::span<const float> features);

    bool isFull() const { return bytesLeft_ <= 0; }

    /// A key for these values, following on from `key`.
    static uint64_t keyOf(std::span<const float> values, uint64_t key);

private:
    fs::path folder_;
    uint64_t encoderKey_;
    std::atomic<int64_t> bytesLeft_;
};

}  // namespace wavtune
