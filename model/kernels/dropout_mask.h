#pragma once

// NVRTC compiles this too, so it includes nothing.
namespace wavtune {

/// Which elements of a tensor dropout zeroes: a hash of a key and the element's index. So any thread of any
/// device can draw any part of the mask, and the backward pass draws it again instead of storing it.
struct DropoutMask {
    unsigned keyLow;
    unsigned keyHigh;
    unsigned threshold;  ///< an element is dropped if its 16 random bits are below this; 0 drops none
    float scale;         ///< of the elements that are kept

    /// MurmurHash3's 32-bit finaliser.
    static constexpr unsigned mix(unsigned bits) {
        bits = (bits ^ (bits >> 16)) * 0x85EBCA6BU;
        bits = (bits ^ (bits >> 13)) * 0xC2B2AE35U;
        return bits ^ (bits >> 16);
    }

    /// The bits of elements `2 * pair` and `2 * pair + 1`. Half of the key enters each round: with one round,
    /// two masks would be shifted copies of each other.
    constexpr unsigned bitsOf(unsigned pair) const { return mix(mix(keyLow + pair) ^ keyHigh); }

    /// What an element is multiplied by, given its pair's bits.
    constexpr float factorOf(unsigned pairBits, bool isOdd) const {
        return (isOdd ? pairBits >> 16 : pairBits & 0xFFFFU) < threshold ? 0 : scale;
    }
};

}  // namespace wavtune
