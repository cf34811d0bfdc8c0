#pragma once

#include "core/eval/decoding/decoder.h"
#include "core/eval/ngram/ngram_model.h"

namespace wavtune::eval {

inline constexpr std::string_view kLanguageModelFolder = "language_model";

/// What HF's Wav2Vec2ProcessorWithLM keeps in a model folder's `language_model/`.
struct LanguageModel {
    std::shared_ptr<const NgramModel> ngrams;
    std::vector<std::string> unigrams;  ///< if there are any, no other word counts as known
    BeamSettings settings;
    fs::path folder;   ///< empty if it was read from a lone file
    bool isOn = true;  ///< whether the model beside it decodes with it unasked

    /// From an n-gram file, a `language_model/` folder, or a folder that has one. Throws InputError.
    static LanguageModel load(const fs::path& path, Reporter& reporter);

    /// Replaces `language_model/` and, unless the vocabulary is empty, `alphabet.json`. It does not name
    /// Wav2Vec2ProcessorWithLM in the model's files: HF's AutoProcessor would then fail without pyctcdecode.
    void save(const fs::path& modelFolder, const speech::Vocabulary& vocabulary) const;
};

/// The `language_model/` of the folder, or else of the run that the folder belongs to. Empty if there is
/// none, if it is switched off, or if its `alphabet.json` is of another vocabulary.
fs::path ownLanguageModel(const fs::path& modelFolder, const speech::Vocabulary& vocabulary,
                          Reporter& reporter);

}  // namespace wavtune::eval
