#pragma once

#include "core/decoding/decoder.h"
#include "core/ngram/ngram_model.h"

namespace wavtune {

inline constexpr std::string_view kLanguageModelFolder = "language_model";

/// What HF's Wav2Vec2ProcessorWithLM keeps in a model folder's `language_model/`.
struct LanguageModel {
    std::shared_ptr<const NgramModel> ngrams;
    std::vector<std::string> unigrams;  ///< if there are any, no other word counts as known
    BeamSettings settings;
    fs::path folder;  ///< empty if it was read from a lone file

    /// From an n-gram file, a `language_model/` folder, or a folder that has one. Throws InputError.
    static LanguageModel load(const fs::path& path, Reporter& reporter);

    /// Replaces `language_model/` and, unless the vocabulary is empty, `alphabet.json`. It does not name
    /// Wav2Vec2ProcessorWithLM in the model's files: HF's AutoProcessor would then fail without pyctcdecode.
    void save(const fs::path& modelFolder, const Vocabulary& vocabulary) const;
};

/// Whether the folder has a language model, and its `alphabet.json`, if any, is of this vocabulary.
bool hasOwnLanguageModel(const fs::path& modelFolder, const Vocabulary& vocabulary, Reporter& reporter);

}  // namespace wavtune
