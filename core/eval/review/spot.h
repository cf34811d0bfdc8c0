#pragma once

namespace wavtune {

/// A place to listen at: a clip of a set, and perhaps one word of it.
struct Spot {
    int clip = 0;
    int referenceWord = -1;
    int predictedWord = -1;  ///< only for an inserted word

    bool hasWord() const { return referenceWord >= 0 || predictedWord >= 0; }
    bool operator==(const Spot&) const = default;
};

}  // namespace wavtune
