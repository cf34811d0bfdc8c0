#pragma once

#include "core/speech/network/model_description.h"
#include "core/speech/weights/weight_store.h"

/// Reads a starting model in any form that wavtune takes. `model` is a folder, or Omnilingual's `.pt` file.
namespace wavtune::speech {

/// `file` is a config.json, or that `.pt` file.
Json readModelConfig(const fs::path& file);

/// Without the vocabulary, which is the caller's to choose.
ModelDescription describeModel(const fs::path& model);

/// With the adapters and head of `language` over the model's own, if it has a file for that language.
std::unique_ptr<WeightStore> openWeightsFor(const fs::path& model, const std::string& language);

/// The CTC classes of the model, by the tokenizer in `tokenizerFolder`; empty if there is none.
std::optional<Vocabulary> loadVocabulary(const fs::path& model, const fs::path& tokenizerFolder,
                                         const std::string& language);

}  // namespace wavtune::speech
