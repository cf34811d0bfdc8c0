#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <numbers>
#include <utility>
#include <vector>

namespace wavtune {

/// SplitMix64's finaliser: a bijection in which every input bit reaches every output bit.
constexpr uint64_t scramble(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
}

/// Names one random decision, such as (seed, "layerdrop", step). No generator state is kept between
/// decisions, so every rank, a recomputation and a resumed run all draw the same.
class RandomKey {
public:
    constexpr explicit RandomKey(uint64_t seed = 0) : bits_(seed) {}

    constexpr RandomKey with(int64_t part) const {
        return RandomKey(scramble(scramble(bits_ + kGolden) + static_cast<uint64_t>(part)));
    }
    constexpr RandomKey named(const char* purpose) const {
        RandomKey key = *this;
        for (; *purpose != '\0'; ++purpose) {
            key = key.with(static_cast<unsigned char>(*purpose));
        }
        return key;
    }
    constexpr uint64_t bits() const { return bits_; }

private:
    static constexpr uint64_t kGolden = 0x9E3779B97F4A7C15;
    uint64_t bits_;
};

/// The draws of one key. Unlike <random>'s distributions, they are the same with every standard library.
class Random {
public:
    explicit Random(RandomKey key) : key_(key) {}

    uint64_t next() { return key_.with(draws_++).bits(); }
    /// In [0, 1).
    double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }
    /// In [0, bound).
    int64_t below(int64_t bound) { return static_cast<int64_t>(next() % static_cast<uint64_t>(bound)); }

    template <class T>
    void shuffle(std::vector<T>& items) {
        for (auto left = static_cast<int64_t>(items.size()); left > 1; --left) {
            std::swap(items[left - 1], items[below(left)]);
        }
    }

private:
    RandomKey key_;
    int64_t draws_ = 0;
};

/// By Box and Muller's method.
inline double standardNormal(Random& random) {
    const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
    return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

}  // namespace wavtune
