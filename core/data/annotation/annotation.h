#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/files.h"

// The parsers take UTF-8 with "\n" line ends. `file` only goes into their InputErrors.
namespace wavtune::data {

inline constexpr int64_t kMaxAnnotationBytes = 256 * kMiB;
inline constexpr size_t kMaxTiers = 1000;

struct Interval {
    double start = 0;  ///< seconds
    double end = 0;
    std::string text;  ///< on one line, trimmed; may be empty
    int64_t line = 0;
    std::string speaker;  ///< empty: the tier's
};

struct Tier {
    std::string name;
    std::string speaker;  ///< empty if the file does not say
    std::vector<Interval> intervals;
    std::string type;           ///< ELAN's linguistic type
    bool hasParent = false;     ///< it annotates another tier
    bool hasClosedSet = false;  ///< its values come from a controlled vocabulary
};

struct LinkedMedia {
    std::vector<std::string> paths;  ///< where it was: relative to the annotation, and absolute
    double origin = 0;               ///< seconds into it at which the annotation's times start
};

struct ElanDocument {
    std::vector<Tier> tiers;
    std::vector<LinkedMedia> media;  ///< sound before video
};

/// The interval tiers of Praat's long or short text form.
std::vector<Tier> parseTextGrid(std::string_view text, const fs::path& file);

/// SRT or WebVTT, as one tier, without markup.
std::vector<Tier> parseSubtitles(std::string_view text, const fs::path& file);

/// Annotations that have no times of their own are joined to their neighbours until they have.
ElanDocument parseElan(std::string_view text, const fs::path& file);

}  // namespace wavtune::data
