#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/json.h"

namespace wavtune {

/// The classes of a CTC head, as HF's Wav2Vec2CTCTokenizer stores them.
class Vocabulary {
public:
    /// Reads a model folder's tokenizer files; empty if it has none, as with pre-training checkpoints.
    /// With `headRows`, the result has exactly that many classes.
    static std::optional<Vocabulary> load(const fs::path& modelFolder, std::optional<int64_t> headRows);

    /// Writes the files that HF's tokenizer loads.
    void save(const fs::path& modelFolder) const;

    int64_t size() const;
    int64_t blank() const;
    const std::string& token(int64_t id) const;

    /// Ids of a normalised transcript. A character that has no class becomes the unknown token.
    std::vector<int64_t> encode(std::string_view text) const;

    friend void to_json(Json& json, const Vocabulary& vocabulary);
    friend void from_json(const Json& json, Vocabulary& vocabulary);
};

/// The fewest frames that CTC can align `labels` to: a repeated label needs a blank between.
int64_t framesNeeded(std::span<const int64_t> labels);

}  // namespace wavtune
