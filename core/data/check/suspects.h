#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/data/clips/clip.h"

// What a dataset's usable clips show when they are looked at together. None of it needs their audio.
namespace wavtune::data {

struct ListedClip {
    const Clip* clip = nullptr;
    std::string_view text;  ///< normalised
    uint64_t sound = 0;     ///< equal for the same audio
    bool inTraining = false;
    bool inEvaluation = false;
};

struct Suspect {
    size_t index = 0;  ///< among the clips
    Problem problem;
};

enum class Units { Characters, Phonemes, Classes };

/// Duplicates, what training and evaluation share or do not, digits, and unlikely amounts of text. Of equal
/// clips, the first in evaluation, else the first, is taken for the original.
std::vector<Suspect> findSuspects(std::span<const ListedClip> clips, Units units);

/// Stands for a clip's sound where the audio is not decoded: equal for the same part of the same file.
uint64_t placeOf(const Clip& clip);

struct ClassCount {
    std::string label;
    int64_t clips = 0;
    int64_t inEvaluation = 0;  ///< of those clips

    static void fields(auto& self, auto visit) {
        visit("label", self.label);
        visit("clips", self.clips);
        visit("in_evaluation", self.inEvaluation);
    }
};

/// In the order of their names.
std::vector<ClassCount> countClasses(std::span<const ListedClip> clips);

}  // namespace wavtune::data
