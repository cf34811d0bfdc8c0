#pragma once

#include "core/eval/ngram/corpus.h"

namespace wavtune::eval {

/// Estimates an interpolated modified Kneser-Ney model, as KenLM's `lmplz --discount_fallback` does, and
/// writes it as an ARPA file. Returns how many n-grams each order has; orders that no sentence is long enough
/// for are left out. The corpus must not be empty.
std::vector<int64_t> writeKneserNeyModel(const TextCorpus& corpus, int order, const fs::path& file);

}  // namespace wavtune::eval
