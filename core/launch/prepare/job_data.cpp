#include "core/launch/prepare/job_data.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/clips/holdout.h"
#include "core/data/clips/problem.h"
#include "core/data/clips/usability.h"
#include "core/data/sources/read_dataset.h"
#include "core/launch/control/corrections.h"
#include "core/launch/job/job.h"
#include "core/launch/prepare/other_sets.h"
#include "core/launch/prepare/scored_clips.h"
#include "core/launch/results/held_out_clips.h"

namespace wavtune::launch {
namespace {

constexpr size_t kProblemsShown = 10;

void setAsideByDuration(JobData& data, const config::Options& options) {
    data::Dataset& dataset = data.train;
    const int64_t before = std::ssize(dataset.clips);
    const double shortest = options.number("min_duration_in_seconds");
    // A head that pools frames trains on crops, so no clip is too long for it.
    const bool isBounded =
        !config::taskOf(options).poolsFrames ||
        options.value("max_duration_in_seconds") != config::requireOption("max_duration_in_seconds").fallback;
    const double longest = isBounded ? options.number("max_duration_in_seconds") : INFINITY;
    setAsideWhere(
        dataset,
        [&](const data::Clip& clip) -> std::string {
            if (clip.duration > longest) {
                return fmt::format("it lasts {:.2f} s; cut it, or raise --max_duration_in_seconds from {}",
                                   clip.duration, longest);
            }
            if (clip.duration < shortest) {
                return fmt::format("it lasts {:.2f} s, less than --min_duration_in_seconds {}", clip.duration,
                                   shortest);
            }
            return "";
        },
        data::ProblemKind::Duration);
    if (shortest > 0 || options.value("max_duration_in_seconds") !=
                            config::requireOption("max_duration_in_seconds").fallback) {
        data.filteredRows += before - std::ssize(dataset.clips);
    }
}

bool wantsHoldout(const config::Options& options) {
    return options.number("eval_holdout") > 0 && options.value("do_eval") != false;
}

/// changesThatKeepTestDataApart ensures that a training run never gets the test split from here.
std::optional<std::string> defaultEvalSplit(const config::Options& options, Reporter& reporter) {
    std::optional<std::string> split = defaultSplitOf(data::SplitRole::Validation, options, reporter);
    if (!split && !wantsHoldout(options)) {
        split = defaultSplitOf(data::SplitRole::Test, options, reporter);
    }
    if (split) {
        reporter.info(fmt::format("Evaluating on the split {}; --eval_split_name chooses another.", *split));
    }
    return split;
}

void warnOfSelectingOnTest(const data::DataSource& evaluation, const config::Options& options,
                           Reporter& reporter) {
    if (options.text("eval_strategy") != "no" && data::readsTestData(evaluation)) {
        reporter.warning(
            "The best model is chosen by its score on test data, which will then look better than it is. "
            "Evaluate on a validation split or with --eval_holdout, and give the test data as --test_file or "
            "--test_split_name.");
    }
}

void holdOutEvaluation(JobData& data, const data::DataSource& source, const config::Options& options,
                       Reporter& reporter) {
    setAsideByDuration(data, options);
    requireClips(source, data.train);
    data::Holdout holdout =
        data::holdOut(data.train.clips, options.number("eval_holdout"), heldOutKeysIn(options));
    if (holdout.clips.empty()) {
        throw InputError(
            "{} has too few transcribed clips to hold any out; give --eval_file, or --do_eval false",
            source.path.string());
    }
    data.sources.settled["held_out_clips"] = heldOutOptionOf(holdout.clips, options);
    reporter.info(
        holdout.isAsBefore ? "Holding out the same clips as the run that this one was made from."
        : holdout.speakers > 0
            ? fmt::format("Holding out {} for evaluation.", countOf(holdout.speakers, "speaker"))
            : "Holding out single clips for evaluation, as the speakers are unknown or too few. Expect "
              "more errors on new voices than the scores show.");
    data.eval = {.layout = "held out", .clips = std::move(holdout.clips)};
    data.isHeldOut = true;
    data.heldOutSpeakers = holdout.speakers;
}

void keepFirstClips(data::Dataset& dataset, const config::Options& options, std::string_view limit) {
    if (options.has(limit) && options.integer(limit) < std::ssize(dataset.clips)) {
        dataset.clips.resize(options.integer(limit));
    }
}

}  // namespace

data::DataSource dataSourceAt(const fs::path& path, const config::Options& options) {
    return {.path = path,
            .audioColumn = options.text("audio_column_name"),
            .textColumn = options.text("text_column_name"),
            .speakerColumn = options.text("speaker_column_name"),
            .labelColumn = options.text("label_column_name"),
            .target = config::taskOf(options).target,
            .encoding = options.text("text_encoding"),
            .sheet = options.text("sheet_name"),
            .tier = options.text("tier"),
            .cacheDir = options.text("cache_dir"),
            .token = options.text("token"),
            .takesRejected = options.flag("train_on_all_clips"),
            .channel = config::channelOf(options),
            .foldersAreText = options.flag("folder_names_as_text"),
            .trustsUnchecked = options.flag("trust_unchecked")};
}

std::optional<std::string> defaultSplitOf(data::SplitRole role, const config::Options& options,
                                          Reporter& reporter) {
    if (!options.has("dataset_name")) {
        return std::nullopt;
    }
    data::DataSource training = dataSourceAt(options.text("dataset_name"), options);
    training.configName = options.text("dataset_config_name");
    if (!options.has("train_file") && !options.flag("train_on_all_clips")) {
        training.split = options.text("train_split_name");
    }
    return data::defaultSplitFor(role, training, reporter);
}

std::optional<data::DataSource> dataSourceFor(DataRole role, const config::Options& options,
                                              Reporter& reporter) {
    const bool training = role == DataRole::Training;
    data::DataSource source = dataSourceAt(options.text(training ? "train_file" : "eval_file"), options);
    source.keepsColumns = !training;
    if (!source.path.empty()) {
        return source;
    }
    if (!options.has("dataset_name")) {
        return std::nullopt;
    }
    source.path = options.text("dataset_name");
    source.configName = options.text("dataset_config_name");
    const char* splitOption = training ? "train_split_name" : "eval_split_name";
    const auto split =
        options.has(splitOption) ? options.text(splitOption) : defaultEvalSplit(options, reporter);
    if (!split) {
        return std::nullopt;
    }
    source.split = *split;
    return source;
}

void JobSources::settle(config::Options& options) const {
    for (const auto& [name, value] : settled.items()) {
        options.set(name, value);
    }
}

JobSources jobSourcesFor(config::Options options, bool trains, Reporter& reporter) {
    JobSources sources;
    if (trains) {
        sources.settled = changesThatKeepTestDataApart(options, reporter);
        sources.settle(options);
    }
    addOtherSources(sources, options);
    if (options.value("do_eval") != false) {
        sources.eval = dataSourceFor(DataRole::Evaluation, options, reporter);
    }
    if (trains || (!sources.eval && wantsHoldout(options))) {
        sources.train = dataSourceFor(DataRole::Training, options, reporter);
    }
    if (trains && options.has("added_train_file")) {
        sources.added = {.path = options.text("added_train_file"), .target = config::taskOf(options).target};
    }
    if (trains && sources.eval) {
        warnOfSelectingOnTest(*sources.eval, options, reporter);
    }
    const bool evaluates = sources.eval || (sources.train && wantsHoldout(options));
    if (!evaluates && (options.flag("do_eval") || options.flag("load_best_model_at_end") || !trains)) {
        throw InputError(
            "there is no evaluation data; give --eval_file, --eval_holdout, or --dataset_name with "
            "--eval_split_name");
    }
    return sources;
}

std::vector<data::Dataset*> JobData::scoredSets() {
    std::vector<data::Dataset*> sets = {&eval};
    std::ranges::transform(others, std::back_inserter(sets), [](OtherSet& set) { return &set.data; });
    return sets;
}

JobData readJobData(const JobSources& sources, Reporter& reporter) {
    JobData data{.sources = sources,
                 .train = sources.train ? data::readDataset(*sources.train, reporter) : data::Dataset(),
                 .eval = sources.eval ? data::readDataset(*sources.eval, reporter) : data::Dataset()};
    if (sources.added) {
        data.added = data::readDataset(*sources.added, reporter);
    }
    for (const NamedSource& set : sources.others) {
        data.others.push_back({set, data::readDataset(set.source, reporter)});
        requireClips(set.source, data.others.back().data);
    }
    return data;
}

void selectClips(JobData& data, config::Options options, Reporter& reporter) {
    std::ranges::move(data.added.problems, std::back_inserter(data.train.problems));
    data.trainingRows = std::ssize(data.train.clips) + std::ssize(data.added.clips) +
                        std::ranges::count_if(data.train.problems, [](const data::Problem& problem) {
                            return problem.kind != data::ProblemKind::Unchecked;
                        });
    data.sources.settle(options);
    dropEvaluationOnTestClips(data, options, reporter);
    data.sources.settle(options);
    if (const std::optional<data::DataSource>& source = data.sources.train) {
        if (source->target == config::Target::Label) {
            setAsideWhere(data.train, data::whyUnlabelled, data::ProblemKind::NoText);
        }
        // This precedes --max_train_samples, so that runs on subsets are scored on the same clips.
        if (!data.sources.eval && wantsHoldout(options)) {
            holdOutEvaluation(data, *source, options, reporter);
        }
        // At the front, so that --max_train_samples does not drop them.
        data.train.clips.insert(data.train.clips.begin(), data.added.clips.begin(), data.added.clips.end());
        keepScoredClipsApart(data, options);
        keepFirstClips(data.train, options, "max_train_samples");
        setAsideByDuration(data, options);
        requireClips(*source, data.train);
    }
    keepFirstClips(data.eval, options, "max_eval_samples");
    if (data.sources.eval) {
        requireClips(*data.sources.eval, data.eval);
    }
    // After the selection, which depends on the texts and must be that of the run that was corrected.
    std::vector<data::Dataset*> all = data.scoredSets();
    all.push_back(&data.train);
    applyCorrections(options, all, reporter);
    markClipsInTraining(data);
}

void setAsideWhere(data::Dataset& dataset, const std::function<std::string(const data::Clip&)>& reasonFor,
                   data::ProblemKind kind) {
    std::erase_if(dataset.clips, [&](const data::Clip& clip) {
        std::string reason = reasonFor(clip);
        if (reason.empty()) {
            return false;
        }
        dataset.problems.push_back({clip.file, clip.row, std::move(reason), kind});
        return true;
    });
}

void setAsideUnscorable(const data::DataSource& source, data::Dataset& dataset) {
    const auto whyUntranscribed = [](const data::Clip& clip) {
        return trimmed(clip.text).empty() ? data::whyUnalignable(clip, {}, 0) : "";
    };
    setAsideWhere(dataset, source.target == config::Target::Label ? data::whyUnlabelled : +whyUntranscribed,
                  data::ProblemKind::NoText);
    requireClips(source, dataset);
}

void setAsideUnscorable(JobData& data) {
    if (const std::optional<data::DataSource>& source =
            data.isHeldOut ? data.sources.train : data.sources.eval) {
        setAsideUnscorable(*source, data.eval);
    }
}

void setAsideUnalignable(data::Dataset& dataset, const speech::Vocabulary& vocabulary,
                         const speech::ModelConfig& config) {
    setAsideWhere(
        dataset,
        [&](const data::Clip& clip) {
            const int64_t frames = config.framesOf(std::llround(clip.duration * speech::kSampleRate));
            return config.task->poolsFrames
                       ? data::whyInaudible(clip, frames)
                       : data::whyUnalignable(clip, vocabulary.encode(clip.text), frames);
        },
        data::ProblemKind::Duration);
}

void requireClips(const data::DataSource& source, const data::Dataset& dataset) {
    if (!dataset.clips.empty()) {
        return;
    }
    const std::string place =
        source.path.string() + (source.split.empty() ? "" : ", split " + source.split + ",");
    if (dataset.problems.empty()) {
        throw InputError("{} has no clips; choose other data", place);
    }
    throw InputError("{} has no usable clip in {}. The first: {}", place,
                     countOf(std::ssize(dataset.problems), "row"),
                     data::describeProblem(dataset.problems.front()));
}

std::string whyMostlySetAside(const JobData& data, const config::Options& options) {
    std::map<data::ProblemKind, int64_t> counts;
    int64_t unusable = -data.filteredRows;
    for (const data::Problem& problem : data.train.problems) {
        if (problem.kind != data::ProblemKind::SharedClip && problem.kind != data::ProblemKind::Unchecked) {
            ++counts[problem.kind];
            ++unusable;
        }
    }
    if (static_cast<double>(unusable) <=
        options.number("max_set_aside") * static_cast<double>(data.trainingRows)) {
        return {};
    }
    const auto commonest =
        std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
    return fmt::format(
        "{} of the {} training rows cannot be used. Most are like {}. `wavtune check` lists them; "
        "--max_set_aside 1 trains on the rest",
        unusable, data.trainingRows,
        data::describeProblem(*std::ranges::find(data.train.problems, commonest, &data::Problem::kind)));
}

void keepAsideAsBefore(const fs::path& list, data::Dataset& dataset) {
    std::map<std::pair<std::string, int64_t>, std::string> reasons;
    const std::string text = fs::exists(list) ? readFile(list, kMaxListingBytes) : "";
    for (LineReader lines(text, list); lines.next();) {
        try {
            auto problem = parseJson(lines.line(), list).get<data::Problem>();
            if (problem.kind == data::ProblemKind::BadAudio) {
                reasons[{problem.file, problem.row}] = std::move(problem.reason);
            }
        } catch (const std::exception&) {  // The data's fingerprint tells if this line mattered.
        }
    }
    // Several clips of an annotation may share a line, and then some of them are still refused.
    for (const data::Problem& problem : dataset.problems) {
        reasons.erase({problem.file, problem.row});
    }
    if (!reasons.empty()) {
        setAsideWhere(
            dataset,
            [&reasons](const data::Clip& clip) {
                const auto found = reasons.find({clip.file, clip.row});
                return found != reasons.end() ? found->second : "";
            },
            data::ProblemKind::BadAudio);
    }
}

void reportDataset(const std::string& title, const data::Dataset& dataset, Reporter& reporter) {
    std::string line = fmt::format("{}: {}, {} ({})", title, countOf(std::ssize(dataset.clips), "clip"),
                                   formatDuration(secondsOf(dataset.clips)), dataset.layout);
    if (dataset.resampled > 0) {
        line += fmt::format("; {} resampled to 16 kHz", countOf(dataset.resampled, "file"));
    }
    if (dataset.downmixed > 0) {
        line += fmt::format("; {} mixed down to mono", countOf(dataset.downmixed, "file"));
    }
    reporter.info(line + ".");
    int64_t unchecked = 0;
    size_t others = 0;
    for (const data::Problem& problem : dataset.problems) {
        if (problem.kind == data::ProblemKind::Unchecked) {
            ++unchecked;
        } else if (++others <= kProblemsShown) {
            reporter.warning("Set aside " + data::describeProblem(problem));
        }
    }
    if (unchecked > 0) {
        reporter.info(fmt::format("{}: left out {} that a model wrote and nobody has checked.", title,
                                  countOf(unchecked, "line")));
    }
    if (others > kProblemsShown) {
        reporter.warning(fmt::format("{}: {} set aside in all. set_aside.jsonl in the run folder lists them.",
                                     title, countOf(std::ssize(dataset.problems), "row")));
    }
}

}  // namespace wavtune::launch
