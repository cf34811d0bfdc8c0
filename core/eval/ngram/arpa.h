#pragma once

#include <span>

#include "core/base/files.h"
#include "core/base/reporter.h"

namespace wavtune {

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

/// Whether the header counts no more n-grams than the file can hold. KenLM allocates by these counts.
bool hasBelievableCounts(const fs::path& file);

/// Rewrites an ARPA file that KenLM refuses, as it does those of many other tools: with text before `\data\`,
/// spaces for tabs, wrong counts, only unigrams, or another encoding. Throws InputError, naming the line, for
/// what is no ARPA file at all.
void tidyArpa(const fs::path& file, const fs::path& tidy, Reporter& reporter);

}  // namespace wavtune
