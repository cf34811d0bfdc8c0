#include "core/launch/prepare/job_plan.h"

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/config/value_syntax.h"
#include "core/launch/prepare/fixed_settings.h"
#include "core/launch/prepare/job_data.h"
#include "core/launch/prepare/model_setup.h"
#include "core/launch/workers/rank_info.h"
#include "core/platform/devices/cpu_speed.h"
#include "core/platform/libtorch/libtorch.h"
#include "core/speech/model_files.h"
#include "core/train/memory/cost_model.h"
#include "core/train/memory/run_time.h"

namespace wavtune::launch {
namespace {

/// Enough for full batches on many devices.
constexpr size_t kAssumedClips = 10'000;

/// The options and devices that the engine settings depend on.
Json settingsRequestOf(const Job& job) {
    Json request = {{"ranks", job.devices.size()}, {"gpus", job.devices.front().isGpu()}};
    for (const std::string& name : config::optionsTagged(config::kMemory)) {
        request[name] = job.options.value(name);
    }
    return request;
}

/// The fastest plan that keeps the state where `before` had it; if none fits, the fastest of all.
train::MemoryPlan planLike(const train::EngineSettings& before, const config::Options& options,
                           const train::Workload& workload, const train::Hardware& hardware) {
    config::Options alike = options;
    alike.set("zero_stage", before.zeroStage);
    alike.set("offload_optimizer", before.optimizerOffload);
    alike.set("offload_param", before.paramOffload);
    const train::MemoryPlan plan = train::makeMemoryPlan(config::RunSettings(alike), workload, hardware);
    return plan.fits ? plan : train::makeMemoryPlan(config::RunSettings(options), workload, hardware);
}

/// Scores stay in fp32, in which they equal HF's.
config::Precision predictorPrecisionOf(const Job& job) {
    using enum config::Precision;
    const bool transcribes = std::ranges::all_of(
        job.eval, [](const data::Clip& clip) { return clip.text.empty() && clip.label.empty(); });
    return job.settings().memory.precision.value_or(
        speech::findWeightFile(job.weightsFolder) == fs::path(job.weightsFolder) / speech::kInt8WeightsFile
            ? Int8
        : transcribes && platform::cpuHasBf16() ? Bf16
                                                : Fp32);
}

void checkDisks(const train::MemoryPlan& plan, const config::Options& options, Reporter& reporter) {
    if (const fs::path folder = options.text("nvme_path"); plan.offloadFileBytes > 0) {
        std::error_code failure;
        fs::create_directories(folder, failure);
        if (failure || access(folder.c_str(), W_OK | X_OK) != 0) {
            throw InputError("cannot write to {}; choose another --nvme_path", folder.string());
        }
        if (freeDiskBytes(folder) < plan.offloadFileBytes) {
            throw InputError("offload needs {} in {}, which has {} free; choose another --nvme_path",
                             formatBytes(plan.offloadFileBytes), folder.string(),
                             formatBytes(freeDiskBytes(folder)));
        }
    }
    if (const fs::path folder = options.text("output_dir");
        plan.outputBytes > 0 && freeDiskBytes(folder) < plan.outputBytes) {
        reporter.warning(
            fmt::format("The run will write {}, and {} has {} free. Set --save_total_limit, or raise "
                        "--save_steps.",
                        formatBytes(plan.outputBytes), folder.string(), formatBytes(freeDiskBytes(folder))));
    }
}

}  // namespace

train::Workload surveyWorkload(const config::Options& options, Reporter& reporter) {
    if (!options.has("model_name_or_path")) {
        throw InputError(
            "--model_name_or_path is required; for a plan, a folder with only config.json will do");
    }
    const fs::path file = data::fetchModelConfig(modelSourceOf(options), reporter);
    Json config = speech::readModelConfig(file);
    const speech::ModelConfig checked(config, file);
    adaptConfig(options, config, /*trains=*/true);
    train::Workload workload{speech::ModelConfig(config, file)};
    if (options.has("assume_clip_seconds")) {
        workload.train.assign(kAssumedClips, options.number("assume_clip_seconds"));
        workload.batches = askedBatchPlan(options, workload.train);
        return workload;
    }
    const bool hasTrainingData = options.has("train_file") || options.has("dataset_name");
    if (!hasTrainingData && !options.has("eval_file")) {
        throw InputError("a plan needs clips; give --train_file, --dataset_name or --assume_clip_seconds");
    }
    const bool trains = hasTrainingData && options.value("do_train") != false;
    JobData data = readJobData(jobSourcesFor(options, trains, reporter), reporter);
    selectClips(data, options, reporter);
    workload.train = trains ? durationsOf(data.train.clips) : std::vector<double>();
    workload.eval = durationsOf(data.eval.clips);
    workload.batches = askedBatchPlan(options, workload.train);
    return workload;
}

void chooseWorkers(Job& job, Reporter& reporter) {
    using enum config::Precision;
    const config::RunSettings asked = job.settings();
    const config::MemorySettings& memory = asked.memory;
    const std::string devices = job.options.text("devices");
    job.devices = resolveDevices(memory.precision == Int8 && devices == "auto" ? "cpu" : devices, reporter);

    const bool predictsOnCpu =
        !job.options.flag("do_train") && job.devices.size() == 1 && !job.devices.front().isGpu();
    const bool needsTorch = !asked.worker.usesOwnKernels || memory.limitBytes || memory.zeroStage > 0 ||
                            memory.paramOffload > config::Offload::None || memory.precision == Fp16 ||
                            (memory.precision == Bf16 && !platform::cpuHasBf16());
    job.usesPredictor = predictsOnCpu && (memory.precision == Int8 || !needsTorch);
    if (job.usesPredictor) {
        return;
    }
    train::refuseInt8(memory);
    platform::requireLibTorch(job.devices.front().isGpu());
}

void planMemory(Job& job, Reporter& reporter) {
    if (job.usesPredictor) {
        job.state.engine.precision = predictorPrecisionOf(job);
        return;
    }
    const train::Hardware hardware = train::hardwareOf(job.devices);
    const train::EngineSettings before = job.state.engine;
    // A checkpoint that has come without its run's options still says how its gradients were sent.
    if (job.resumes && job.options.isUntouched("reduce_precision") &&
        job.state.engineRequest.contains("reduce_precision")) {
        job.options.set("reduce_precision", job.state.engineRequest.at("reduce_precision"));
    }
    config::Options options = job.options;
    if (job.resumes && options.text("precision") == "auto") {
        options.set("precision", before.precision);
        if (before.precision == config::Precision::Bf16 &&
            std::ranges::count(hardware.devices, false, &train::DeviceBudget::hasBf16) > 0) {
            reporter.warning("The run began in bf16, which a GPU here lacks, so it goes on in fp16.");
            options.set("precision", config::Precision::Fp16);
        }
    }
    train::Workload workload{job.config(), durationsOf(job.train), durationsOf(job.eval), job.state.plan};
    std::ranges::copy(durationsOf(job.unlabeled), std::back_inserter(workload.train));
    for (const NamedSet& set : job.otherSets) {
        std::ranges::copy(durationsOf(set.clips), std::back_inserter(workload.eval));
    }
    const bool asksTheSame = job.resumes && job.state.engineRequest == settingsRequestOf(job);
    const train::MemoryPlan plan =
        asksTheSame ? planLike(before, options, workload, hardware)
                    : train::makeMemoryPlan(config::RunSettings(options), workload, hardware);
    if (!plan.fits) {
        throw InputError("{}", plan.shortfall);
    }
    checkDisks(plan, options, reporter);
    // The cache must never take the room of a checkpoint.
    const int64_t spareBytes =
        freeDiskBytes(options.text("output_dir")) - plan.outputBytes - plan.offloadFileBytes;
    job.featureCacheBytes =
        std::min(config::parseCacheSize(options.text("feature_cache_size")), spareBytes / 2);
    job.cachedShare =
        job.featureCacheBytes > 0 ? train::cachedShareOf(job.settings(), workload, plan.settings) : 0;
    // A GPU's allocator must leave the reserve alone: cuBLAS and NCCL cannot recover from a full GPU.
    const bool isLimited = hardware.areGpus || options.has("memory_limit");
    for (const train::DevicePlan& device : plan.devices) {
        job.tensorLimits.push_back(isLimited ? device.limit - train::fixedReserveOf(hardware) : 0);
    }
    // Dropout depends on how an update is split into micro-batches, so an exact resume keeps the split. The
    // dry run shortens micro-batches that prove too long, but the state has to fit from the start.
    const auto stateOf = [](const train::EngineSettings& settings) {
        return std::tuple(settings.precision, settings.zeroStage, settings.optimizerOffload,
                          settings.paramOffload);
    };
    if (asksTheSame && stateOf(before) == stateOf(plan.settings)) {
        reporter.info(fmt::format("Memory, as before: {}.", train::summarise(before)));
        return;
    }
    job.state.engineRequest = settingsRequestOf(job);
    job.state.engine = plan.settings;
    job.state.engine.fp32Blocks = before.fp32Blocks;
    if (!job.train.empty()) {
        const train::DevicePlan& fullest =
            *std::ranges::max_element(plan.devices, {}, &train::DevicePlan::excess);
        reporter.info(fmt::format("Memory: {} of {} per device, with {}. `wavtune plan` says why.",
                                  formatBytes(fullest.peak + fullest.reserve), formatBytes(fullest.limit),
                                  train::summarise(plan.settings)));
    }
}

}  // namespace wavtune::launch
