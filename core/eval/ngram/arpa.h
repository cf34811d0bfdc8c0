#pragma once

#include <span>

#include "core/base/files.h"
#include "core/base/reporter.h"

namespace wavtune::eval {

inline constexpr std::string_view kUnknownWord = "<unk>";
inline constexpr std::string_view kSentenceStart = "<s>";
inline constexpr std::string_view kSentenceEnd = "</s>";

inline bool isNgramMarker(std::string_view word) {
    return word == kUnknownWord || word == kSentenceStart || word == kSentenceEnd;
}

/// Writes an ARPA file as KenLM wants it.
class ArpaWriter {
public:
    /// `counts` are of the unigrams, the bigrams, and so on.
    ArpaWriter(const fs::path& file, std::span<const int64_t> counts);

    /// Shorter n-grams come first. Both numbers are log10.
    void add(std::span<const std::string_view> words, float probability, float backoff);
    void finish();

private:
    void openSectionsUpTo(size_t order);

    fs::path path_;
    FileDescriptor file_;
    size_t orders_;
    size_t section_ = 0;
    std::string pending_;
};

/// Throws InputError if the header counts more n-grams than the file can hold. KenLM allocates by these
/// counts.
void requireBelievableCounts(const fs::path& file);

/// The file's text without the two things that CMU Sphinx's tools write and KenLM refuses: text before
/// `\data\`, and spaces for tabs. Every line keeps its number. Throws InputError if there is no `\data\`.
std::string tidyArpa(const fs::path& file, Reporter& reporter);

}  // namespace wavtune::eval
