#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/base/reporter.h"

namespace wavtune::eval {

inline constexpr int kMaxNgramOrder = 6;

/// An n-gram language model, held by KenLM. Probabilities are log10. Any thread may score.
class NgramModel {
public:
    using WordId = uint32_t;
    static constexpr WordId kUnknown = 0;

    /// The words before, as far as they matter. Only KenLM reads it.
    struct Context {
        alignas(WordId) std::array<std::byte, size_t{8} * kMaxNgramOrder> bytes{};
    };

    struct Step {
        float log10Probability = 0;
        int matchedWords = 0;  ///< the length of the longest n-gram that the model has for it
        Context context;
    };

    /// Reads an ARPA file, which may be gzipped, or any of KenLM's binary formats. Throws InputError.
    NgramModel(const fs::path& file, Reporter& reporter);
    ~NgramModel();

    int order() const;
    bool isBinary() const;
    /// The file as KenLM has read it: a tidy copy of one that it refuses. It lasts as long as the model.
    const fs::path& file() const;

    /// Without `<s>`, `</s>` and `<unk>`. Empty for a binary file that was built without its words.
    const std::vector<std::string>& words() const;
    /// In KenLM's binary format, which loads at once.
    void saveBinary(const fs::path& binary) const;

    WordId find(std::string_view word) const;

    Context sentenceStart() const;
    Context noContext() const;
    Step score(const Context& context, WordId word) const;
    float scoreSentenceEnd(const Context& context) const;
    /// Equal for contexts after which every word scores the same.
    static uint64_t hashOf(const Context& context);

    /// From `<s>` to `</s>`.
    double scoreSentence(std::span<const WordId> words) const;

private:
    struct Loaded;
    std::unique_ptr<Loaded> loaded_;
};

}  // namespace wavtune::eval
