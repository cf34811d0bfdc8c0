#pragma once

#include <memory>

#include "core/base/reporter.h"
#include "core/config/settings.h"
#include "core/eval/logits/greedy_reading.h"

namespace wavtune::eval {

class Lexicon;

struct BeamSettings {
    int64_t width = 100;
    double alpha = 0.5;              ///< the weight of the language model
    double beta = 1.5;               ///< added for each word or letter that a language model scores
    double unknownWordOffset = -10;  ///< added to the log10 probability of a word that the model lacks
    bool scoresBoundaries = true;    ///< whether a clip is scored as a whole sentence
    double hotWordWeight = 10;

    /// These are the fields that a language model's `attrs.json` holds.
    static void fields(auto& self, auto visit) {
        visit("alpha", self.alpha);
        visit("beta", self.beta);
        visit("unk_score_offset", self.unknownWordOffset);
        visit("score_boundary", self.scoresBoundaries);
    }
};

/// Returns `settings`, overridden by whatever `asked` sets.
BeamSettings beamSettingsOf(const config::DecodingSettings& asked, BeamSettings settings);

/// "alpha 0.5, beta 1.5, unknown words -10"
std::string describeWeights(const BeamSettings& settings);

/// Turns log-probs into words, greedily or by beam search. It is cheap to copy, and thread-safe.
class Decoder {
public:
    /// Makes a greedy decoder.
    explicit Decoder(speech::Vocabulary vocabulary);
    Decoder(speech::Vocabulary vocabulary, std::shared_ptr<const Lexicon> lexicon,
            const BeamSettings& settings);

    /// `modelFolder` is where to look for the model's own language model, and may be empty. Throws
    /// InputError.
    static Decoder fromSettings(const config::DecodingSettings& asked, const fs::path& modelFolder,
                                const speech::Vocabulary& vocabulary, Reporter& reporter);

    bool isGreedy() const { return lexicon_ == nullptr; }
    /// Null if it is greedy.
    const Lexicon* lexicon() const { return lexicon_.get(); }

    speech::Transcript decode(const speech::LogProbs& logProbs) const;
    /// The result must not outlive the decoder.
    std::unique_ptr<Reading> beginReading() const;

private:
    speech::Vocabulary vocabulary_;
    std::shared_ptr<const Lexicon> lexicon_;
    BeamSettings settings_;
};

}  // namespace wavtune::eval
