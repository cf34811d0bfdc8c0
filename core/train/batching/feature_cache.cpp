#include "core/train/batching/feature_cache.h"

#include <fstream>

#include <fmt/core.h>
#include <xxhash.h>

namespace wavtune::train {
namespace {

int64_t remainingCacheBudget(const fs::path& folder, int64_t budgetBytes) {
    std::error_code failure;
    fs::create_directories(folder, failure);
    if (failure) {
        return 0;
    }
    // A killed run leaves its files for the one that resumes it.
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
        const uintmax_t bytes = entry.file_size(failure);
        budgetBytes -= failure ? 0 : static_cast<int64_t>(bytes);
    }
    return budgetBytes;
}

}  // namespace

FeatureCache::FeatureCache(fs::path folder, uint64_t encoderKey, int64_t budgetBytes, int64_t sharers,
                           int64_t width)
    : folder_(std::move(folder)),
      encoderKey_(encoderKey),
      width_(width),
      bytesLeft_(remainingCacheBudget(folder_, budgetBytes) / sharers) {}

FeatureCache::~FeatureCache() {
    // remove_all would stop at a file that another rank has just removed.
    std::error_code ignored;
    for (fs::directory_iterator file(folder_, ignored); file != fs::directory_iterator();
         file.increment(ignored)) {
        fs::remove(file->path(), ignored);
    }
    fs::remove(folder_, ignored);
}

uint64_t FeatureCache::keyOf(std::span<const float> values, uint64_t key) {
    return XXH3_64bits_withSeed(values.data(), values.size_bytes(), key);
}

std::string FeatureCache::nameOf(std::span<const float> samples) const {
    const XXH128_hash_t hash = XXH3_128bits_withSeed(samples.data(), samples.size_bytes(), encoderKey_);
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

// A file is a checksum and the values. So it needs no flush or rename: a torn one is a miss.

std::vector<float> FeatureCache::load(const std::string& name, int64_t frames) const {
    std::ifstream file(folder_ / name, std::ios::binary);
    uint64_t checksum = 0;
    if (!file.read(reinterpret_cast<char*>(&checksum), sizeof checksum)) {
        return {};
    }
    std::vector<float> features(frames * width_);
    file.read(reinterpret_cast<char*>(features.data()),
              static_cast<int64_t>(features.size() * sizeof(float)));
    if (!file || checksum != keyOf(features, encoderKey_)) {
        return {};
    }
    return features;
}

void FeatureCache::store(const std::string& name, std::span<const float> features) {
    const uint64_t checksum = keyOf(features, encoderKey_);
    if ((bytesLeft_ -= static_cast<int64_t>(sizeof checksum + features.size_bytes())) < 0) {
        return;
    }
    std::ofstream file(folder_ / name, std::ios::binary);
    file.write(reinterpret_cast<const char*>(&checksum), sizeof checksum);
    file.write(reinterpret_cast<const char*>(features.data()), static_cast<int64_t>(features.size_bytes()));
    if (!file.flush()) {
        bytesLeft_ = 0;
    }
}

}  // namespace wavtune::train
