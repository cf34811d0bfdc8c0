#include "core/eval/decoding/decoder.h"

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/config/options.h"
#include "core/eval/decoding/beam_search.h"
#include "core/eval/decoding/language_model.h"
#include "core/eval/decoding/lexicon.h"

namespace wavtune {
namespace {

fs::path chosenLanguageModel(const Options& options, const fs::path& modelFolder,
                             const Vocabulary& vocabulary, Reporter& reporter) {
    if (options.has("language_model")) {
        return options.text("language_model") == "none" ? "" : options.text("language_model");
    }
    // In training it is of the text that the model was trained on before.
    return wantsOwnLanguageModel(options) ? ownLanguageModel(modelFolder, vocabulary, reporter) : "";
}

void warnOfUnspellableWords(const Lexicon& lexicon, const Vocabulary& vocabulary, Reporter& reporter) {
    for (const WordList::Entry& word : lexicon.hot().all()) {
        if (const std::u32string lacking = vocabulary.uncovered(word.text); !lacking.empty()) {
            reporter.warning(fmt::format("The hot word {} can never be written, as the model has no \"{}\".",
                                         word.text, toUtf8(lacking.front())));
        }
    }
    constexpr size_t kSampledWords = 200;
    const WordList::Range known = lexicon.known().all();
    int64_t balance = 0;
    for (size_t index = 0; index < known.size(); index += known.size() / kSampledWords + 1) {
        balance += vocabulary.uncovered(known[index].text).empty() ? 1 : -1;
    }
    if (balance < 0) {
        reporter.warning(
            "Most words of the language model have characters that the model cannot write. Check that it is "
            "for this language, or build it with `wavtune lm`.");
    }
}

}  // namespace

BeamSettings beamSettingsOf(const Options& options, BeamSettings settings) {
    const auto take = [&options](std::string_view name, auto& setting) {
        if (options.has(name)) {
            options.value(name).get_to(setting);
        }
    };
    take("beam_width", settings.width);
    take("lm_alpha", settings.alpha);
    take("lm_beta", settings.beta);
    take("lm_unk_score_offset", settings.unknownWordOffset);
    take("hotword_weight", settings.hotWordWeight);
    return settings;
}

bool wantsOwnLanguageModel(const Options& options) {
    return !options.flag("do_train") && !options.has("language_model") && options.value("beam_width") != 1;
}

std::string describeWeights(const BeamSettings& settings) {
    return fmt::format("alpha {:g}, beta {:g}, unknown words {:g}", settings.alpha, settings.beta,
                       settings.unknownWordOffset);
}

Decoder::Decoder(Vocabulary vocabulary) : vocabulary_(std::move(vocabulary)) {}

Decoder::Decoder(Vocabulary vocabulary, std::shared_ptr<const Lexicon> lexicon, const BeamSettings& settings)
    : vocabulary_(std::move(vocabulary)), lexicon_(std::move(lexicon)), settings_(settings) {}

Decoder Decoder::fromOptions(const Options& options, const fs::path& modelFolder,
                             const Vocabulary& vocabulary, Reporter& reporter) {
    if (options.value("beam_width") == 1) {
        return Decoder(vocabulary);
    }
    const fs::path path = chosenLanguageModel(options, modelFolder, vocabulary, reporter);
    const std::vector<std::string> hotWords = options.list("hotwords");
    if (path.empty() && hotWords.empty() && !options.has("beam_width")) {
        return Decoder(vocabulary);
    }
    const LanguageModel model = path.empty() ? LanguageModel() : LanguageModel::load(path, reporter);
    const auto lexicon = std::make_shared<Lexicon>(vocabulary, model.ngrams, model.unigrams, hotWords);
    const BeamSettings settings = beamSettingsOf(options, model.settings);
    std::string line = fmt::format("Decoding with a beam of {}", settings.width);
    if (model.ngrams) {
        line += fmt::format(", the {}-gram {} ({}; {})", model.ngrams->order(), path.string(),
                            countOf(std::ssize(lexicon->known().all()), "word"), describeWeights(settings));
    }
    if (!hotWords.empty()) {
        line += ", " + countOf(std::ssize(lexicon->hot().all()), "hot word");
    }
    reporter.info(line + ".");
    warnOfUnspellableWords(*lexicon, vocabulary, reporter);
    return {vocabulary, lexicon, settings};
}

Transcript Decoder::decode(const LogProbs& logProbs) const {
    const std::unique_ptr<Reading> reading = beginReading();
    reading->add(logProbs);
    return reading->finish();
}

std::unique_ptr<Reading> Decoder::beginReading() const {
    return isGreedy() ? std::make_unique<GreedyReading>(vocabulary_)
                      : beginBeamSearch(vocabulary_, *lexicon_, settings_);
}

}  // namespace wavtune
