#include "core/eval/decoding/decoder.h"

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/eval/decoding/beam_search.h"
#include "core/eval/decoding/language_model.h"
#include "core/eval/decoding/lexicon.h"

namespace wavtune::eval {
namespace {

void warnOfUnspellableWords(const Lexicon& lexicon, const speech::Vocabulary& vocabulary,
                            Reporter& reporter) {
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

BeamSettings beamSettingsOf(const config::DecodingSettings& asked, BeamSettings settings) {
    settings.width = asked.beamWidth.value_or(settings.width);
    settings.alpha = asked.alpha.value_or(settings.alpha);
    settings.beta = asked.beta.value_or(settings.beta);
    settings.unknownWordOffset = asked.unknownWordOffset.value_or(settings.unknownWordOffset);
    settings.hotWordWeight = asked.hotWordWeight;
    return settings;
}

std::string describeWeights(const BeamSettings& settings) {
    return fmt::format("alpha {:g}, beta {:g}, unknown words {:g}", settings.alpha, settings.beta,
                       settings.unknownWordOffset);
}

Decoder::Decoder(speech::Vocabulary vocabulary) : vocabulary_(std::move(vocabulary)) {}

Decoder::Decoder(speech::Vocabulary vocabulary, std::shared_ptr<const Lexicon> lexicon,
                 const BeamSettings& settings)
    : vocabulary_(std::move(vocabulary)), lexicon_(std::move(lexicon)), settings_(settings) {}

Decoder Decoder::fromSettings(const config::DecodingSettings& asked, const fs::path& modelFolder,
                              const speech::Vocabulary& vocabulary, Reporter& reporter) {
    if (asked.isGreedy()) {
        return Decoder(vocabulary);
    }
    const fs::path path =
        asked.languageModel ? *asked.languageModel : ownLanguageModel(modelFolder, vocabulary, reporter);
    if (path.empty() && asked.hotWords.empty() && !asked.beamWidth) {
        return Decoder(vocabulary);
    }
    const LanguageModel model = path.empty() ? LanguageModel() : LanguageModel::load(path, reporter);
    const auto lexicon = std::make_shared<Lexicon>(vocabulary, model.ngrams, model.unigrams, asked.hotWords);
    const BeamSettings settings = beamSettingsOf(asked, model.settings);
    std::string line = fmt::format("Decoding with a beam of {}", settings.width);
    if (model.ngrams) {
        line += fmt::format(", the {}-gram {} ({}; {})", model.ngrams->order(), path.string(),
                            countOf(std::ssize(lexicon->known().all()), "word"), describeWeights(settings));
    }
    if (!asked.hotWords.empty()) {
        line += ", " + countOf(std::ssize(lexicon->hot().all()), "hot word");
    }
    reporter.info(line + ".");
    warnOfUnspellableWords(*lexicon, vocabulary, reporter);
    return {vocabulary, lexicon, settings};
}

speech::Transcript Decoder::decode(const speech::LogProbs& logProbs) const {
    const std::unique_ptr<Reading> reading = beginReading();
    reading->add(logProbs);
    return reading->finish();
}

std::unique_ptr<Reading> Decoder::beginReading() const {
    return isGreedy() ? std::make_unique<GreedyReading>(vocabulary_)
                      : beginBeamSearch(vocabulary_, *lexicon_, settings_);
}

}  // namespace wavtune::eval
