#include "core/commands/draft/data_preview.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/base/unicode.h"
#include "core/data/labelling/labelling.h"
#include "core/launch/job/job.h"

namespace wavtune::commands {
namespace {

constexpr double kMostHistogramBins = 30;

SetSummary summaryOfSet(const std::vector<data::Clip>& clips) {
    std::set<std::string_view> speakers;
    double seconds = 0;
    for (const data::Clip& clip : clips) {
        seconds += clip.duration;
        speakers.insert(clip.speaker);
    }
    speakers.erase("");
    return {std::ssize(clips), seconds, std::ssize(speakers)};
}

Histogram histogramOf(const std::vector<double>& durations) {
    if (durations.empty()) {
        return {};
    }
    const double longest = std::ranges::max(durations);
    const double least = std::max(0.01, longest / kMostHistogramBins);
    const double decade = std::pow(10, std::floor(std::log10(least)));
    Histogram histogram{decade * (least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10)};
    histogram.counts.resize(static_cast<size_t>(longest / histogram.binWidth) + 1);
    for (const double duration : durations) {
        ++histogram.counts[static_cast<size_t>(duration / histogram.binWidth)];
    }
    return histogram;
}

/// All that `wavtune check` finds without decoding.
void lookAcrossRows(DataPreview& preview, data::Units units) {
    std::vector<data::ListedClip> listed;
    listed.reserve(preview.rows.size());
    for (const auto& [clip, role, isExcluded] : preview.rows) {
        listed.push_back({&clip, clip.text, data::placeOf(clip), role == launch::DataRole::Training,
                          role != launch::DataRole::Training});
    }
    for (data::Suspect& suspect : data::findSuspects(listed, units)) {
        // If single clips are held out, an earlier note has reported that.
        if (!preview.isHeldOut || suspect.problem.kind != data::ProblemKind::SharedSpeaker) {
            preview.warnings.push_back(std::move(suspect.problem));
        }
    }
    if (units == data::Units::Classes) {
        preview.labels = data::countClasses(listed);
        preview.classes = std::ssize(preview.labels);
    }
}

}  // namespace

DataPreview previewData(launch::JobData data, const config::Options& options, const launch::ModelFacts& model,
                        Reporter& reporter) {
    NoteTaker notes(&reporter);
    launch::selectClips(data, options, notes);
    for (std::vector<data::Clip>* clips :
         {&data.train.clips, &data.train.excluded, &data.eval.clips, &data.eval.excluded}) {
        data::keepSourceTexts(*clips);
    }
    config::LabelSettings settings = config::RunSettings(options).labels;
    settings.knowsModel = !model.folder.empty();
    if (!settings.knowsModel) {
        settings.vocab = "auto";
    }
    const config::Target target = config::taskOf(options).target;
    const data::Labelling labelling =
        target == config::Target::Transcript
            ? data::prepareLabels(model.vocabulary, data.train.clips, data.eval.clips, settings, notes)
            : data::Labelling();
    const speech::Vocabulary& vocabulary = labelling.vocabulary;
    launch::setAsideUnscorable(data);
    if (data.sources.train && target == config::Target::Transcript) {
        launch::setAsideUnalignable(
            data.train, vocabulary,
            speech::ModelConfig(model.config.is_null() ? Json::object() : model.config, "config.json"));
        launch::requireClips(*data.sources.train, data.train);
    }

    DataPreview preview{.layout = data.train.layout,
                        .target = target,
                        .train = summaryOfSet(data.train.clips),
                        .eval = summaryOfSet(data.eval.clips),
                        .isHeldOut = data.isHeldOut,
                        .heldOutSpeakers = data.heldOutSpeakers,
                        .notes = notes.notes(),
                        .trainDurations = launch::durationsOf(data.train.clips),
                        .evalDurations = launch::durationsOf(data.eval.clips),
                        .alphabet = alphabetOf(data.train.clips, labelling),
                        .savedRules = model.vocabulary ? model.vocabulary->rules() : speech::TextRules(),
                        .knowsModel = settings.knowsModel,
                        .obstacle = launch::whyMostlySetAside(data, options),
                        .classes = vocabulary.size()};
    for (const launch::DataRole role : {launch::DataRole::Training, launch::DataRole::Evaluation}) {
        data::Dataset& dataset = role == launch::DataRole::Training ? data.train : data.eval;
        std::ranges::move(dataset.problems, std::back_inserter(preview.problems));
        for (data::Clip& clip : dataset.clips) {
            preview.rows.push_back({std::move(clip), role});
        }
    }
    std::ranges::stable_sort(preview.problems, {}, &data::Problem::kind);
    preview.histogram = histogramOf(preview.trainDurations);
    lookAcrossRows(preview, target == config::Target::Label ? data::Units::Classes
                            : vocabulary.hasPhonemes()      ? data::Units::Phonemes
                                                            : data::Units::Characters);
    for (const launch::DataRole role : {launch::DataRole::Training, launch::DataRole::Evaluation}) {
        for (data::Clip& clip : (role == launch::DataRole::Training ? data.train : data.eval).excluded) {
            preview.rows.push_back({std::move(clip), role, /*isExcluded=*/true});
        }
    }
    return preview;
}

}  // namespace wavtune::commands
