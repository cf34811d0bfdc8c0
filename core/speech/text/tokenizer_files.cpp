// Vocabulary::load and Vocabulary::save: the files of HF's Wav2Vec2CTCTokenizer.

#include <algorithm>
#include <charconv>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/json.h"
#include "core/base/unicode.h"
#include "core/speech/text/marks.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune::speech {
namespace {

/// The rules go in tokenizer_config.json, because HF keeps that file's unknown keys when it loads and saves.
constexpr const char* kTextRulesKey = "wavtune_text_rules";
constexpr const char* kPhonemeTokenizer = "Wav2Vec2PhonemeCTCTokenizer";

Json readTokenizerFile(const fs::path& path) {
    return fs::exists(path) ? readJsonObject(path) : Json::object();
}

/// HF writes a token as a string, or as an object with the string under "content".
std::string tokenContent(const Json& value) {
    const Json content = value.is_object() ? value.value("content", Json()) : value;
    return content.is_string() ? content.get<std::string>() : "";
}

/// Tokens by id, gathered from several files. The first file to name a token or an id keeps it.
class TokenTable {
public:
    void add(const std::string& token, const Json& id, const fs::path& file) {
        if (!id.is_number_integer() || id < 0 || id >= kMaxClasses) {
            throw InputError("{} gives the token '{:.40}' the id {:.40}; an id is a whole number below {}",
                             file.string(), printable(token), toLine(id), kMaxClasses);
        }
        const auto index = id.get<size_t>();
        if (!token.empty() && !idOf(token) && (index >= tokens_.size() || tokens_[index].empty())) {
            tokens_.resize(std::max(tokens_.size(), index + 1));
            tokens_[index] = token;
            ids_[token] = static_cast<int64_t>(index);
        }
    }

    std::optional<int64_t> idOf(const std::string& token) const {
        const auto found = ids_.find(token);
        return found == ids_.end() ? std::nullopt : std::optional(found->second);
    }

    int64_t size() const { return std::ssize(tokens_); }

    /// Exactly `count` tokens. Ids that no file names get a name, because HF's files cannot hold a gap.
    std::vector<std::string> first(int64_t count) const {
        std::vector<std::string> tokens = tokens_;
        tokens.resize(count);
        for (int64_t id = 0; id < count; ++id) {
            if (tokens[id].empty()) {
                tokens[id] = fmt::format("<unused{}>", id);
            }
        }
        return tokens;
    }

private:
    std::vector<std::string> tokens_;
    std::map<std::string, int64_t> ids_;
};

/// A multilingual vocab.json holds one vocabulary per language.
Json readTokenIds(const fs::path& file, const Json& config) {
    Json ids = readJsonObject(file);
    if (ids.empty() || !ids.front().is_object()) {
        return ids;
    }
    const std::string language = tokenContent(config.value("target_lang", Json()));
    if (!ids.value(language, Json()).is_object()) {
        throw InputError(
            "{} holds {}; choose one with --target_language, or as target_lang in tokenizer_config.json",
            file.string(), countOf(std::ssize(ids), "language"));
    }
    return ids[language];
}

SpecialTokens readSpecialTokens(const fs::path& folder, const Json& config, const Json& ids) {
    const auto usual = [&ids](const char* byDefault, const char* inScripts) {
        return !ids.contains(byDefault) && ids.contains(inScripts) ? inScripts : byDefault;
    };
    SpecialTokens special{usual("<pad>", "[PAD]"), usual("<unk>", "[UNK]"), "|", "<s>", "</s>"};
    Json named = config;
    if (!config.contains("added_tokens_decoder")) {  // HF reads the older file only then.
        named.update(readTokenizerFile(folder / "special_tokens_map.json"));
    }
    SpecialTokens::fields(special, [&named](const char* key, std::string& token) {
        if (named.contains(key)) {
            token = tokenContent(named[key]);
        }
    });
    return special;
}

void readAddedTokens(const fs::path& folder, const Json& config, TokenTable& table) {
    const Json byId = config.value("added_tokens_decoder", Json::object());
    for (const auto& [key, token] : byId.items()) {
        int64_t id = -1;
        std::from_chars(key.data(), key.data() + key.size(), id);
        table.add(tokenContent(token), id, folder / "tokenizer_config.json");
    }
    const Json byToken = readTokenizerFile(folder / "added_tokens.json");
    for (const auto& [token, id] : byToken.items()) {
        table.add(token, id, folder / "added_tokens.json");
    }
}

/// HF's loss takes the config's `pad_token_id` for the blank, whatever the tokenizer pads with. In a
/// vocabulary from fairseq the two differ. An id that names a letter is only the config's unchanged default.
void takeBlankOfLoss(const fs::path& folder, const std::vector<std::string>& tokens, SpecialTokens& special) {
    const Json id = readTokenizerFile(folder / "config.json").value("pad_token_id", Json());
    if (id.is_number_unsigned() && id < tokens.size()) {
        const std::string& token = tokens[id.get<size_t>()];
        if (const char32_t first = toCodePoints(token).front();
            token != special.delimiter && !isWordCharacter(first) && !isApostrophe(first) && first != U' ') {
            special.blank = token;
        }
    }
}

TextRules readTextRules(const fs::path& folder, const Json& config) {
    const std::string file = folder / "tokenizer_config.json";
    try {
        const Json saved = config.value(kTextRulesKey, Json::object());
        requireKnownFormat(saved, file, kTextRulesVersion);
        auto rules = saved.get<TextRules>();
        rules.phonemes = rules.phonemes || config.value("tokenizer_class", Json()) == kPhonemeTokenizer;
        return rules;
    } catch (const Json::exception&) {
        throw InputError("{} has damaged text rules; restore the file, or remove its key {}", file,
                         kTextRulesKey);
    }
}

}  // namespace

std::optional<Vocabulary> Vocabulary::load(const fs::path& modelFolder, std::optional<int64_t> headRows,
                                           const std::string& language) {
    const fs::path file = modelFolder / "vocab.json";
    if (!fs::exists(file)) {
        return std::nullopt;
    }
    Json config = readTokenizerFile(modelFolder / "tokenizer_config.json");
    if (!language.empty()) {
        config["target_lang"] = language;
    }
    const Json ids = readTokenIds(file, config);
    if (ids.empty()) {
        throw InputError("{} lists no tokens; restore it, or remove it to build a vocabulary from the text",
                         file.string());
    }
    SpecialTokens special = readSpecialTokens(modelFolder, config, ids);

    TokenTable table;
    if (ids.contains(special.blank)) {  // First, as hand-made files may give its id to a letter too.
        table.add(special.blank, ids[special.blank], file);
    }
    for (const auto& [token, id] : ids.items()) {
        table.add(token, id, file);
    }
    readAddedTokens(modelFolder, config, table);
    // HF appends the special tokens that no file lists, in this order.
    for (const std::string& token : {special.begin, special.end, special.unknown, special.blank}) {
        table.add(token, table.size(), file);
    }

    const int64_t classes = headRows.value_or(table.size());
    if (classes > kMaxClasses) {
        throw InputError("the model in {} has {} classes, past the limit of {}", modelFolder.string(),
                         classes, kMaxClasses);
    }
    std::vector<std::string> tokens = table.first(classes);
    if (headRows) {
        takeBlankOfLoss(modelFolder, tokens, special);
    }
    if (std::ranges::count(tokens, special.blank) == 0) {
        throw InputError(
            "{} has no pad token '{:.40}', which is CTC's blank, among the model's {} classes; "
            "use the tokenizer files that the model was trained with",
            file.string(), printable(special.blank), classes);
    }
    return Vocabulary(std::move(tokens), special, config.value("do_lower_case", Json()) == true,
                      readTextRules(modelFolder, config));
}

void Vocabulary::save(const fs::path& modelFolder) const {
    // A special token left unnamed would get HF's default and a class of its own; null prevents that.
    Json config = {{"tokenizer_class", "Wav2Vec2CTCTokenizer"},
                   {"do_lower_case", lowerCaseText_},
                   {"clean_up_tokenization_spaces", false}};
    SpecialTokens::fields(special_, [&config](const char* key, const std::string& token) {
        config[key] = token.empty() ? Json() : Json(token);
    });
    config[kTextRulesKey] = rules_;
    if (hasPhonemes()) {
        config.update({{"tokenizer_class", kPhonemeTokenizer}, {"do_phonemize", false}});
    } else if (special_.delimiter.empty()) {
        config.erase("word_delimiter_token");  // HF would spell each space as "None".
    }
    writeJson(modelFolder / "vocab.json", ids_);
    writeJson(modelFolder / "tokenizer_config.json", config);
    for (const char* stale : {"added_tokens.json", "special_tokens_map.json"}) {
        fs::remove(modelFolder / stale);
    }
}

}  // namespace wavtune::speech
