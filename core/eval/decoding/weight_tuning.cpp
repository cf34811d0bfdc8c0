#include "core/eval/decoding/weight_tuning.h"

#include "core/base/parallel.h"
#include "core/base/stop_signal.h"

namespace wavtune::eval {
namespace {

struct WeightAxis {
    std::optional<double> config::DecodingSettings::*asked;
    double BeamSettings::*weight;
    std::vector<double> values;
};

/// The unknown-word offset is tuned first: with a small text, its default does more harm than the others.
const std::array<WeightAxis, 3>& weightAxes() {
    static const std::array<WeightAxis, 3> axes = {
        {{&config::DecodingSettings::unknownWordOffset,
          &BeamSettings::unknownWordOffset,
          {-10, -7, -5, -3, -2, -1, 0}},
         {&config::DecodingSettings::alpha,
          &BeamSettings::alpha,
          {0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2}},
         {&config::DecodingSettings::beta, &BeamSettings::beta, {-2, -1, 0, 0.5, 1, 1.5, 2, 3, 4, 6}}}};
    return axes;
}

/// `centre` with each free weight also a step lower and a step higher, in every combination.
std::vector<BeamSettings> neighboursOf(const BeamSettings& centre, const config::DecodingSettings& asked) {
    std::vector<BeamSettings> all = {centre};
    for (const WeightAxis& axis : weightAxes()) {
        const auto [below, above] =
            std::equal_range(axis.values.begin(), axis.values.end(), centre.*axis.weight);
        for (size_t index = asked.*axis.asked ? 0 : all.size(); index-- > 0;) {
            if (below != axis.values.begin()) {
                all.emplace_back(all[index]).*axis.weight = *(below - 1);
            }
            if (above != axis.values.end()) {
                all.emplace_back(all[index]).*axis.weight = *above;
            }
        }
    }
    return all;
}

}  // namespace

DecodingErrors countDecodingErrors(const Decoder& decoder, const TuningClips& clips) {
    std::vector<DecodingErrors> ofClips(clips.indices.size());
    forEachIndex(ofClips.size(), [&](size_t clip) {
        throwIfStopped();
        const std::string text = decoder.decode(clips.logits.read(clips.indices[clip])).text;
        ofClips[clip].words = speech::countWordEdits(clips.references[clip], text);
        ofClips[clip].characters = speech::countCharacterEdits(clips.references[clip], text);
    });
    DecodingErrors total;
    for (const DecodingErrors& errors : ofClips) {
        total.words += errors.words;
        total.characters += errors.characters;
    }
    return total;
}

TunedWeights tuneWeights(const std::shared_ptr<const Lexicon>& lexicon, const BeamSettings& start,
                         const config::DecodingSettings& asked, const TuningClips& clips,
                         Reporter& reporter) {
    std::map<std::array<double, 3>, DecodingErrors> tried;
    const auto errorsWith = [&](const BeamSettings& settings) {
        const auto [entry, isNew] =
            tried.try_emplace({settings.alpha, settings.beta, settings.unknownWordOffset});
        if (isNew) {
            entry->second = countDecodingErrors({clips.logits.vocabulary(), lexicon, settings}, clips);
            reporter.progress({"Tuning the weights", std::ssize(tried), 0, "trials"});
        }
        return entry->second;
    };
    TunedWeights best{start, errorsWith(start), errorsWith(start)};
    const auto consider = [&](const BeamSettings& settings) {
        if (const DecodingErrors errors = errorsWith(settings); errors.rank() < best.errors.rank()) {
            best.settings = settings;
            best.errors = errors;
        }
    };
    for (const WeightAxis& axis : weightAxes()) {
        BeamSettings settings = best.settings;
        for (const double value : asked.*axis.asked ? std::vector<double>() : axis.values) {
            settings.*axis.weight = value;
            consider(settings);
        }
    }
    // The weights trade off against each other, so the last steps change several at once.
    for (size_t before = 0; std::exchange(before, tried.size()) != tried.size();) {
        std::ranges::for_each(neighboursOf(best.settings, asked), consider);
    }
    best.trials = std::ssize(tried);
    return best;
}

}  // namespace wavtune::eval
