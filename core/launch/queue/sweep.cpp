#include "core/launch/queue/sweep.h"

#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/launch/control/run_control.h"
#include "core/launch/prepare/job_data.h"
#include "core/launch/prepare/job_plan.h"
#include "core/launch/prepare/model_setup.h"
#include "core/platform/devices/device_choice.h"
#include "core/train/schedule/step_schedule.h"

namespace wavtune::launch {
namespace {

constexpr size_t kMaxTrials = 256;

// When a trial counts as clearly behind.

constexpr double kEarliestProgress = 0.3;
/// From here on, stopping would save little.
constexpr double kLatestProgress = 0.85;
constexpr double kClearErrorRatio = 1.5;
/// A new CTC head writes only blanks at first, and how long that lasts says little about how it ends.
constexpr double kBlankPhaseCer = 0.9;
constexpr int64_t kEvaluationsAfterBlankPhase = 3;
constexpr double kLongestBlankProgress = 0.6;

void requireVariable(const config::OptionSpec& spec) {
    if (spec.hasTag(config::kEvalData | config::kHoldout | config::kReading | config::kTextRules) ||
        spec.name == "task") {
        throw InputError(
            "--vary cannot change {}, since all trials are scored on the same clips and references; make a "
            "sweep for each value",
            spec.name);
    }
    if (!spec.hasTag(config::kRunData | config::kRunSetting) || spec.name == "devices" ||
        spec.name == "output_dir") {
        throw InputError("--vary cannot change {}; give it once, for the whole sweep", spec.name);
    }
}

/// "2_3e-4_wav2vec2-base"
std::string trialName(size_t number, const Json& values) {
    constexpr size_t kLongestName = 64;
    std::string name = std::to_string(number);
    for (const Json& value : values) {
        name += '_';
        const std::string text = fs::path(asText(value)).filename();
        for (const char character : text) {
            name += isPlainName({&character, 1}) || character == '.' ? character : '-';
        }
    }
    return name.substr(0, kLongestName);
}

/// The options that give every trial the same clips to be scored on.
Json sharedHoldout(config::Options options, Reporter& reporter) {
    SilentReporter toldByTheTrials;
    Json shared = Json::object();
    if (options.number("eval_holdout") == 0 &&
        !jobSourcesFor(options, /*trains=*/true, toldByTheTrials).eval) {
        options.set("eval_holdout", shared["eval_holdout"] = 0.1);
    }
    JobData data = readJobData(jobSourcesFor(options, /*trains=*/true, toldByTheTrials), reporter);
    selectClips(data, options, reporter);
    if (data.eval.clips.empty()) {
        throw InputError("a sweep ranks its trials by their scores; leave out --do_eval false");
    }
    shared.update(data.sources.settled);
    return shared;
}

/// Also keeps an update as large as it is on one device.
int64_t takeFewestDevices(config::Options& options, Reporter& reporter) {
    SilentReporter silent;
    const std::string request = options.text("devices");
    const platform::GpuSurvey gpus =
        platform::requestsCpu(request) ? platform::GpuSurvey() : platform::surveyVisibleGpus();
    std::vector<platform::Device> pool =
        platform::chooseDevices(request == "auto" && !gpus.gpus.empty() ? "all" : request, gpus, silent);
    if (!pool.front().isGpu()) {
        return 1;
    }
    // A trial may get any of the GPUs, but only once they are idle.
    std::ranges::sort(pool, {}, &platform::Device::totalBytes);
    for (platform::Device& device : pool) {
        device.freeBytes = device.totalBytes;
    }
    train::Workload workload = surveyWorkload(options, reporter);
    workload.batches = train::batchPlanOf(config::RunSettings(options), 1, workload.train);
    const int64_t clips = workload.batches->clipsPerUpdate;
    std::string shortfall;
    for (int64_t count = 1; count <= std::ssize(pool); ++count) {
        if (clips % count != 0) {
            continue;
        }
        const train::MemoryPlan plan = train::makeMemoryPlan(
            config::RunSettings(options), workload, train::hardwareOf({pool.begin(), pool.begin() + count}));
        if (plan.fits && count > 1 && options.has("per_device_train_batch_size") && clips > 0) {
            options.set("per_device_train_batch_size", clips / count);
            options.set("gradient_accumulation_steps", 1);
        }
        if (plan.fits) {
            return count;
        }
        shortfall = plan.shortfall;
    }
    throw InputError("{}", shortfall);
}

double trialErrorOf(const train::EvalEvent& scores) {
    const double error = scores.accuracy ? 1 - *scores.accuracy : scores.cer;
    return std::isnan(error) ? 1 : error;
}

/// Null if the run has none up to that share of its updates.
const train::EvalEvent* bestUpTo(const train::RunSummary& run, double progress) {
    const train::EvalEvent* best = nullptr;
    for (const train::EvalEvent& scores : run.evaluations) {
        if (static_cast<double>(scores.step) <= progress * static_cast<double>(run.start.totalSteps) + 0.5 &&
            (best == nullptr || trialErrorOf(scores) < trialErrorOf(*best))) {
            best = &scores;
        }
    }
    return best;
}

}  // namespace

VariedOption splitVaried(const std::string& entry) {
    const size_t sign = entry.find('=');
    if (sign == std::string::npos) {
        throw InputError(
            "--vary {:.80} has no values; write them without spaces, as in learning_rate=1e-4,3e-4", entry);
    }
    std::string name = entry.substr(0, sign);
    std::ranges::replace(name, '-', '_');
    VariedOption varied{&config::requireOption(name)};
    requireVariable(*varied.spec);
    for (const std::string_view text : cutAt(std::string_view(entry).substr(sign + 1), ',')) {
        varied.values.emplace_back(trimmed(text));
    }
    return varied;
}

std::vector<Json> combinationsOf(const std::vector<std::string>& entries) {
    if (entries.empty()) {
        throw InputError("say what to try, as in --vary learning_rate=1e-4,3e-4");
    }
    std::vector<Json> combinations = {Json::object()};
    for (const std::string& entry : entries) {
        const auto [spec, texts] = splitVaried(entry);
        const std::string name(spec->name);
        if (combinations.front().contains(name)) {
            throw InputError("--vary names {} twice; join its values with commas", name);
        }
        std::vector<Json> longer;
        if (combinations.size() * texts.size() > kMaxTrials) {
            throw InputError("--vary makes more than {} trials; try fewer values", kMaxTrials);
        }
        for (const Json& combination : combinations) {
            std::set<Json> seen;
            for (const std::string& text : texts) {
                config::Options checked;
                checked.set(name, text);
                if (text.empty() || !seen.insert(checked.value(name)).second) {
                    throw InputError("--vary {:.80} has an empty value, or the same one twice", entry);
                }
                longer.emplace_back(combination)[name] = text;
            }
        }
        combinations = std::move(longer);
    }
    return combinations;
}

Sweep planSweep(const std::vector<Json>& combinations,
                const std::function<config::Options(const Json&)>& optionsWith, Reporter& reporter) {
    const config::Options first = optionsWith(combinations.front());
    first.require("output_dir");
    if (!first.has("train_file") && !first.has("dataset_name")) {
        throw InputError("there is no training data; give --train_file or --dataset_name");
    }
    const Json shared = sharedHoldout(first, reporter);
    Sweep sweep{.stopsLaggards = first.flag("stop_laggards")};
    for (const Json& values : combinations) {
        Trial& trial =
            sweep.trials.emplace_back(Trial{trialName(sweep.trials.size() + 1, values), Json::object()});
        config::Options options = optionsWith(values);
        options.require("model_name_or_path");
        inspectModel(modelSourceOf(options));
        takeTaskDefaults(options);
        for (const auto& [name, value] : shared.items()) {
            options.set(name, value);
        }
        for (const char* name : {"vary", "stop_laggards", "overwrite_output_dir"}) {
            options.set(name, nullptr);
        }
        options.set("output_dir", (fs::path(first.text("output_dir")) / trial.name).native());
        options.set("resume_from_checkpoint", true);
        const int64_t devices = goesToSlurm(options) ? 0 : takeFewestDevices(options, reporter);
        trial.run = QueuedRun::of(options);
        trial.run.deviceCount = devices;
        for (const auto& item : values.items()) {
            // A preset is gone once it has been applied.
            trial.values[item.key()] = options.has(item.key()) ? options.value(item.key()) : item.value();
        }
    }
    return sweep;
}

const train::EvalEvent* clearLeadOf(const train::RunSummary& rival, const train::RunSummary& trial) {
    if (trial.evaluations.size() < 2 || trial.start.totalSteps == 0) {
        return nullptr;
    }
    const train::EvalEvent& newest = trial.evaluations.back();
    const double progress = static_cast<double>(newest.step) / static_cast<double>(trial.start.totalSteps);
    const int64_t writing = std::ranges::count_if(trial.evaluations, [](const train::EvalEvent& scores) {
        return scores.step > 0 && (scores.accuracy || scores.cer < kBlankPhaseCer);
    });
    const train::EvalEvent* lead = bestUpTo(rival, progress);
    if (lead == nullptr || progress < kEarliestProgress || progress > kLatestProgress ||
        (writing == 0 ? progress < kLongestBlankProgress : writing < kEvaluationsAfterBlankPhase)) {
        return nullptr;
    }
    const double own = trialErrorOf(*bestUpTo(trial, progress));
    const double lastGain = trialErrorOf(trial.evaluations.rbegin()[1]) - trialErrorOf(newest);
    const bool catchesUp = 2 * lastGain >= own - trialErrorOf(*lead);
    return own > kClearErrorRatio * trialErrorOf(*lead) && !catchesUp ? lead : nullptr;
}

}  // namespace wavtune::launch
