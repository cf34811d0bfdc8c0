#include "core/data/check/dataset_check.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "core/base/format.h"
#include "core/base/reporter.h"
#include "core/base/unicode.h"
#include "core/data/clips/usability.h"
#include "core/data/labelling/labelling.h"
#include "core/data/labelling/spelling.h"
#include "core/data/sources/read_dataset.h"
#include "core/data/sources/splits.h"
#include "core/speech/network/model_config.h"
#include "core/speech/text/normalizer.h"

namespace wavtune::data {
namespace {

constexpr double kMostClippedShare = 0.002;

struct DecodedFacts {
    uint64_t sound = 0;
    double seconds = 0;
    double clippedShare = 0;
};

/// The samples at full scale, or on flat tops at a lower level, as where a clipped recording was turned down.
double clippedShareOf(std::span<const float> samples) {
    constexpr float kFullScale = 0.98F;      // Resampling makes a flat top ripple.
    constexpr float kLowestFlatTop = 0.25F;  // Quieter audio has equal samples by rounding.
    const float peak = std::max(-std::ranges::min(samples), std::ranges::max(samples));
    int64_t clipped = 0;
    for (size_t at = 2; at < samples.size(); ++at) {
        const float level = std::abs(samples[at]);
        const bool isFlatTop = level >= std::max(kLowestFlatTop, kFullScale * peak) &&
                               samples[at] == samples[at - 1] && samples[at] == samples[at - 2];
        clipped += level >= kFullScale || isFlatTop ? 1 : 0;
    }
    return static_cast<double>(clipped) / static_cast<double>(samples.size());
}

/// As for a new vocabulary.
speech::TextRules rulesForCorpus(speech::TextRules rules, const std::vector<Clip>& clips) {
    SpellingSurvey survey = rules.phonemes ? SpellingSurvey() : surveySpelling(clips);
    rules.spelling = std::move(survey.spelling);
    if (rules.letterCase.empty()) {
        rules.letterCase = survey.letterCase == "upper" ? "upper" : "lower";
    }
    return rules;
}

/// Ids that are equal where the characters or phonemes are.
std::vector<int64_t> standInLabels(std::string_view text, bool phonemes) {
    if (!phonemes) {
        const std::u32string characters = toCodePoints(text);
        return {characters.begin(), characters.end()};
    }
    std::vector<int64_t> labels;
    for (const std::string_view label : splitAtWhiteSpace(text)) {
        labels.push_back(static_cast<int64_t>(std::hash<std::string_view>()(label)));
    }
    return labels;
}

/// Throws RowError or InputError for a clip that training would set aside.
DecodedFacts decodeAndJudge(Clip clip, config::Target target, const speech::Normalizer& normalizer,
                            bool phonemes) {
    // With no model at hand: the conv encoder of every published wav2vec2 model.
    static const speech::ModelConfig standardModel(Json::object(), "");
    const auto require = [](const std::string& objection, ProblemKind kind) {
        if (!objection.empty()) {
            throw RowError(kind, objection);
        }
    };
    const std::vector<float> samples = decodeClip(clip);
    clip.duration = static_cast<double>(samples.size()) / speech::kSampleRate;
    const int64_t frames = standardModel.framesOf(std::ssize(samples));
    if (target == config::Target::Label) {
        require(whyUnlabelled(clip), ProblemKind::NoText);
        require(whyInaudible(clip, frames), ProblemKind::Duration);
    } else {
        const std::vector<int64_t> labels = standInLabels(normalizer.normalize(clip.text), phonemes);
        require(whyUnalignable(clip, labels, frames),
                labels.empty() ? ProblemKind::NoText : ProblemKind::TextTooLong);
    }
    require(whySilent(clip, samples), ProblemKind::Silence);
    const std::string_view bytes(reinterpret_cast<const char*>(samples.data()),
                                 samples.size() * sizeof(float));
    return {std::hash<std::string_view>()(bytes), clip.duration, clippedShareOf(samples)};
}

/// The corpus is read whole, which lists a clip once; reading each split again tells where it belongs.
std::vector<CheckedSplit> findCheckedSplits(DataSource source, const std::vector<Clip>& clips,
                                            Reporter& reporter) {
    NoteTaker saidAlready(&reporter);
    std::vector<CheckedSplit> splits;
    for (const std::string& name : listSplits(source, saidAlready)) {
        if (const SplitRole role = roleOfSplit(name); role != SplitRole::None) {
            splits.push_back({name, role == SplitRole::Training});
        }
    }
    if (splits.size() < 2) {
        return {};
    }
    for (CheckedSplit& split : splits) {
        source.split = split.name;
        std::unordered_set<uint64_t> places;
        for (const Clip& clip : readDataset(source, saidAlready).clips) {
            places.insert(placeOf(clip));
        }
        for (size_t index = 0; index < clips.size(); ++index) {
            if (places.contains(placeOf(clips[index]))) {
                split.clips.push_back(index);
            }
        }
    }
    return splits;
}

/// Adds the clips of `eval` to `dataset`, and returns the two parts.
std::vector<CheckedSplit> joinEvaluation(Dataset& dataset, Dataset eval) {
    std::vector<CheckedSplit> splits = {{"train", true}, {"validation", false}};
    for (size_t index = 0; index < dataset.clips.size() + eval.clips.size(); ++index) {
        splits[index < dataset.clips.size() ? 0 : 1].clips.push_back(index);
    }
    std::ranges::move(eval.clips, std::back_inserter(dataset.clips));
    std::ranges::move(eval.problems, std::back_inserter(dataset.problems));
    dataset.resampled += eval.resampled;
    dataset.downmixed += eval.downmixed;
    return splits;
}

void lookAcrossClips(CheckReport& report, const std::unordered_map<uint64_t, DecodedFacts>& facts,
                     Units units, const speech::TextRules& rules, Reporter& reporter) {
    std::vector<Clip>& clips = report.dataset.clips;
    const speech::Normalizer normalizer({}, rules);
    speech::TextChanges changes;
    std::vector<std::string> texts(clips.size());
    std::vector<ListedClip> listed(clips.size());
    std::vector<Suspect> clipped;
    for (size_t index = 0; index < clips.size(); ++index) {
        Clip& clip = clips[index];
        const DecodedFacts& decoded = facts.at(placeOf(clip));
        clip.duration = decoded.seconds;
        report.seconds += clip.duration;
        texts[index] = normalizer.normalize(clip.text, changes);
        listed[index] = {&clip, texts[index], decoded.sound};
        if (decoded.clippedShare > kMostClippedShare) {
            const std::string reason =
                fmt::format("{} of {} is clipped; listen to it, and record with less gain",
                            formatPercent(decoded.clippedShare), clip.audio);
            clipped.push_back({index, {clip.file, clip.row, printable(reason), ProblemKind::Clipping}});
        }
    }
    for (const CheckedSplit& split : report.splits) {
        for (const size_t index : split.clips) {
            (split.isForTraining ? listed[index].inTraining : listed[index].inEvaluation) = true;
        }
    }
    report.warnings = findSuspects(listed, units);
    std::ranges::move(clipped, std::back_inserter(report.warnings));
    std::ranges::stable_sort(report.warnings, {},
                             [](const Suspect& suspect) { return suspect.problem.kind; });
    if (units == Units::Classes) {
        report.classes = countClasses(listed);
    } else {
        reportTextChanges(rules, changes, reporter);
    }
}

}  // namespace

CheckReport checkDataset(const DataSource& source, Reporter& reporter, const CheckSettings& settings) {
    std::mutex mutex;
    std::unordered_map<uint64_t, DecodedFacts> facts;
    std::optional<speech::TextRules> rules;  // The first dataset decides the spelling.
    const auto readUsable = [&](DataSource data) {
        data.readsEveryHeader = true;
        Dataset dataset = readDataset(data, reporter);
        if (!rules) {
            rules = rulesForCorpus(settings.rules, dataset.clips);
        }
        const speech::Normalizer normalizer({}, *rules);
        sortOutClips(dataset.clips, dataset.problems, "Decoding audio", reporter, [&](const Clip& clip) {
            const DecodedFacts decoded =
                decodeAndJudge(clip, data.target, normalizer, settings.rules.phonemes);
            const std::scoped_lock lock(mutex);
            facts[placeOf(clip)] = decoded;
        });
        return dataset;
    };
    CheckReport report{readUsable(source)};
    if (settings.eval) {
        report.splits = joinEvaluation(report.dataset, readUsable(*settings.eval));
    } else if (source.split.empty()) {
        report.splits = findCheckedSplits(source, report.dataset.clips, reporter);
    }
    const Units units = source.target == config::Target::Label ? Units::Classes
                        : settings.rules.phonemes              ? Units::Phonemes
                                                               : Units::Characters;
    lookAcrossClips(report, facts, units, rules.value_or(settings.rules), reporter);
    return report;
}

}  // namespace wavtune::data
