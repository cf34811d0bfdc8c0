#pragma once

namespace wavtune::eval {

/// A position in a ClipSet: the index of a clip, and optionally of one of its words.
struct Spot {
    int clip = 0;
    int referenceWord = -1;
    int predictedWord = -1;  ///< only for an inserted word

    bool hasWord() const { return referenceWord >= 0 || predictedWord >= 0; }
    bool operator==(const Spot&) const = default;
};

}  // namespace wavtune::eval
