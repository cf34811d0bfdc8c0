#include <algorithm>

#include <protozero/pbf_reader.hpp>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/speech/omnilingual/omnilingual.h"

namespace wavtune::speech::omnilingual {
namespace {

/// Id 0. The padding token is id 1, and is not the blank.
constexpr const char* kBlank = "<s>";
/// The published ones have about 90 KiB.
constexpr int64_t kMaxTokenizerBytes = 16 * kMiB;

Vocabulary vocabularyOf(std::vector<std::string> tokens, const fs::path& file) {
    if (tokens.empty() || tokens.front() != kBlank || std::ranges::count(tokens, "") > 0 ||
        std::set(tokens.begin(), tokens.end()).size() < tokens.size()) {
        throw InputError(
            "{} does not name each of the model's {} classes once, with {} first; use the model's own "
            "tokenizer",
            file.string(), tokens.size(), kBlank);
    }
    const char* delimiter = std::ranges::count(tokens, " ") > 0 ? " " : "▁";
    // Naming the padding token as the start symbol keeps it out of the text.
    return {std::move(tokens),
            {.blank = kBlank, .unknown = "<unk>", .delimiter = delimiter, .begin = "<pad>", .end = "</s>"}};
}

/// Empty if the file is no SentencePiece model. In its protobuf, field 1 is a piece, whose field 1 is its
/// text.
std::vector<std::string> piecesIn(const fs::path& file) {
    constexpr auto kBytes = protozero::pbf_wire_type::length_delimited;
    const std::string content = readFile(file, kMaxTokenizerBytes);
    std::vector<std::string> pieces;
    try {
        for (protozero::pbf_reader model(content); model.next(1, kBytes);) {
            protozero::pbf_reader piece = model.get_message();
            pieces.push_back(piece.next(1, kBytes) ? piece.get_string() : "");
        }
    } catch (const protozero::exception&) {
        return {};
    }
    return pieces;
}

}  // namespace

std::optional<Vocabulary> readTokenizerJson(const fs::path& folder, std::optional<int64_t> headRows) {
    if (!headRows) {
        return std::nullopt;
    }
    const fs::path file = folder / "tokenizer.json";
    const Json tokenizer = readJsonObject(file);
    std::vector<std::string> tokens(std::min(*headRows, kMaxClasses));
    const auto add = [&tokens](const Json& token, const Json& id) {
        if (token.is_string() && id.is_number_unsigned() && id < tokens.size()) {
            tokens[id.get<size_t>()] = token;
        }
    };
    // A Unigram model lists [piece, score] by id, and a BPE model maps pieces to ids.
    const Json model = tokenizer.value("model", Json());
    const Json pieces = model.is_object() ? model.value("vocab", Json()) : Json();
    for (size_t id = 0; const auto& [key, value] : pieces.items()) {
        value.is_array() && !value.empty() ? add(value[0], id++) : add(key, value);
    }
    return vocabularyOf(std::move(tokens), file);
}

std::optional<Vocabulary> readSentencePieces(const fs::path& metaFile, std::optional<int64_t> headRows) {
    if (!headRows) {
        return std::nullopt;
    }
    for (const fs::path& file : entriesIn(fs::absolute(metaFile).parent_path())) {
        if (file.extension() == ".model" && fs::is_regular_file(file) &&
            std::cmp_less_equal(fs::file_size(file), kMaxTokenizerBytes)) {
            if (std::vector<std::string> pieces = piecesIn(file); std::ssize(pieces) == *headRows) {
                return vocabularyOf(std::move(pieces), file);
            }
        }
    }
    throw InputError(
        "{} has {} classes, and no SentencePiece model beside it has as many; put "
        "omniASR_tokenizer_written_v2.model in its folder, or omniASR_tokenizer.model for a model without v2 "
        "in its name",
        metaFile.string(), *headRows);
}

Vocabulary withTrueDelimiter(const Vocabulary& vocabulary) {
    if (vocabulary.special().blank != kBlank || !vocabulary.find(" ")) {
        return vocabulary;
    }
    SpecialTokens special = vocabulary.special();
    special.delimiter = " ";
    special.begin = "<pad>";
    return {vocabulary.tokens(), special, vocabulary.lowerCaseText(), vocabulary.rules()};
}

bool isWholeVocabulary(const Vocabulary& vocabulary) {
    return vocabulary.special().blank == kBlank &&
           (vocabulary.special().delimiter == " " || vocabulary.special().delimiter == "▁");
}

}  // namespace wavtune::speech::omnilingual
