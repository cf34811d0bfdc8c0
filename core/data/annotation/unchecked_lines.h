#pragma once

#include <set>
#include <string>
#include <string_view>

#include "core/base/files.h"

// An exported transcript carries a mark for each line that a model wrote and nobody checked. The mark is a
// hash of the line's text, so a change in any editor makes the line a checked one.
namespace wavtune::data {

inline constexpr std::string_view kMarksExtension = ".unchecked";

/// "wavtune-unchecked:" and twelve hexadecimal digits.
std::string uncheckedMarkOf(std::string_view line);

/// Where the marks go if the transcript's format has no place for them.
inline fs::path marksFileOf(fs::path transcript) {
    return transcript += kMarksExtension;
}

class UncheckedLines {
public:
    /// Takes the marks from anywhere in `text`.
    void addMarksIn(std::string_view text);
    void addMarksBeside(const fs::path& transcript);

    bool has(std::string_view line) const {
        return !marks_.empty() && marks_.contains(uncheckedMarkOf(line));
    }

private:
    std::set<std::string> marks_;
};

}  // namespace wavtune::data
