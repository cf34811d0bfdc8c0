#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/base/files.h"
#include "core/base/reporter.h"

namespace wavtune::eval {

bool isGzipped(const fs::path& file);

/// Throws InputError if the file is damaged, or unpacks to more than `maxBytes`.
void gunzip(const fs::path& file, const fs::path& target, int64_t maxBytes);

/// The start of a file that may be gzipped; empty if it cannot be read.
std::string peekAtPackedText(const fs::path& file);

/// As readTextFile, but the file may be gzipped, as corpora and ARPA files often are.
std::string readPackedText(const fs::path& file, Reporter& reporter,
                           const std::optional<std::string>& encoding = {});

/// The sentences that a language model is built from, as numbers.
class TextCorpus {
public:
    static constexpr uint32_t kStart = 1;
    static constexpr uint32_t kEnd = 2;
    static constexpr int64_t kMaxTokens = int64_t{1} << 31;

    TextCorpus();

    /// Takes normalised text; one without words is left out. Throws InputError past kMaxTokens.
    void add(std::string_view sentence);

    /// By id, from `<unk>`, `<s>` and `</s>` on.
    const std::vector<std::string>& words() const { return words_; }
    /// Each sentence from its `<s>` to its `</s>`.
    const std::vector<uint32_t>& tokens() const { return tokens_; }
    int64_t sentences() const { return sentences_; }
    int64_t wordCount() const { return std::ssize(tokens_) - 2 * sentences_; }

    /// For each text, whether the corpus has it: as a whole sentence, or, if it has five words or more,
    /// inside a longer one.
    std::vector<bool> holds(std::span<const std::string> texts) const;

private:
    std::vector<std::string> words_;
    std::unordered_map<std::string, uint32_t> ids_;
    std::vector<uint32_t> tokens_;
    int64_t sentences_ = 0;
};

}  // namespace wavtune::eval
