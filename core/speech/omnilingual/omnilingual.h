#pragma once

#include "core/speech/network/model_description.h"
#include "core/speech/weights/weight_store.h"

/// Omnilingual ASR is wav2vec2 in the layer-norm style, under other names. So it is translated as it is read,
/// from transformers' own form or from Meta's `.pt` file, and is saved as an ordinary wav2vec2.
namespace wavtune::speech::omnilingual {

/// Marks a config, and those of the models that are trained from it.
inline constexpr const char* kConfigKey = "omnilingual";
/// Its accuracy is reported to collapse on long input.
inline constexpr double kChunkSeconds = 20;
inline constexpr double kVarianceEpsilon = 1e-5;

bool isMetaFile(const fs::path& place);
bool isTransformersConfig(const Json& config);

// Each gives the config of the same network as a wav2vec2.
Json translateConfig(const Json& config);
/// Meta's file has no config, so the tensors' shapes tell. Throws InputError if it holds another model.
Json configOfMetaFile(const fs::path& file);

/// The tensors of either form, under wav2vec2's names.
std::unique_ptr<WeightStore> translateWeights(std::unique_ptr<WeightStore> store);

// Each is empty for a model without a CTC head, and throws InputError if the tokenizer is missing or damaged.
std::optional<Vocabulary> readTokenizerJson(const fs::path& folder, std::optional<int64_t> headRows);
/// From the SentencePiece model beside the file that has as many pieces as the head has rows.
std::optional<Vocabulary> readSentencePieces(const fs::path& metaFile, std::optional<int64_t> headRows);

/// The community's copies declare another word delimiter than the space that the model writes. Any other
/// vocabulary is returned as it is.
Vocabulary withTrueDelimiter(const Vocabulary& vocabulary);

/// Whether this is the vocabulary of all its languages, as it was published.
bool isWholeVocabulary(const Vocabulary& vocabulary);

}  // namespace wavtune::speech::omnilingual
