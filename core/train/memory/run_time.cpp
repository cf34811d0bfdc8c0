#include "core/train/memory/run_time.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/base/format.h"
#include "core/platform/devices/cpu_speed.h"
#include "core/speech/audio/audio.h"
#include "core/train/batching/augmentation.h"
#include "core/train/schedule/step_schedule.h"

namespace wavtune::train {
namespace {

// Fitted to whole runs on a CPU; docs/performance.md has the method.
/// The share of the CPU's peak that an update reaches, sweeps and attention included.
constexpr double kCpuEfficiency = 0.65;
constexpr double kBf16Gain = 1.8;
/// The head's small matmuls and its loss are this much slower than their operations suggest.
constexpr double kHeadSlowness = 3;
/// AdamW and the gradients' norm, for each trained weight.
constexpr double kCpuSecondsPerWeight = 1.3e-9;
constexpr double kGpuFlopsPerWeight = 4000;
constexpr double kDecodedSecondsPerSecond = 1000;
constexpr double kDiskBytesPerSecond = 600e6;
constexpr double kStartSeconds = 2;

/// Some clips, as far as their cost goes.
struct Audio {
    double seconds = 0;
    double frames = 0;
    double pairs = 0;  ///< of frames in the same clip

    Audio(const speech::ModelConfig& config, const std::vector<double>& durations) {
        for (const double duration : durations) {
            const double own =
                duration * speech::kSampleRate / static_cast<double>(config.architecture->encoderHop());
            seconds += duration;
            frames += own;
            pairs += own * own;
        }
    }
};

double forwardFlopsOf(const speech::ModelConfig& config, const speech::BlockLayout& block,
                      const Audio& audio) {
    double multiplyAdds = audio.frames * static_cast<double>(block.decayedSize);
    if (block.kind == speech::BlockKind::FrontEnd) {
        multiplyAdds = 0;
        double steps = audio.seconds * speech::kSampleRate;
        for (int64_t inputs = 1; const speech::ConvLayer& layer : config.convLayers) {
            steps /= static_cast<double>(layer.stride);
            multiplyAdds += steps * static_cast<double>(layer.kernel * layer.channels *
                                                        std::exchange(inputs, layer.channels));
        }
    } else if (block.kind == speech::BlockKind::Layer) {
        multiplyAdds += 2 * audio.pairs * static_cast<double>(config.hiddenSize);
    } else if (block.kind == speech::BlockKind::Head) {
        multiplyAdds *= kHeadSlowness;
    }
    return 2 * multiplyAdds;
}

/// Of going through some audio once.
struct Work {
    double cachedFlops = 0;    ///< of the blocks whose output is cached
    double forwardFlops = 0;   ///< of the others
    double trainingFlops = 0;  ///< of the others, with their backward pass
    double weights = 0;
    double trainedWeights = 0;
};

Work workOf(const config::RunSettings& asked, const speech::ModelConfig& config, const Audio& audio,
            const EngineSettings& settings) {
    const speech::Trained trained = trainedPartOf(asked.freeze, /*trains=*/true);
    const bool caches = asked.augmentation.speedChange == 0 && asked.augmentation.noiseProbability == 0;
    const size_t cachedBlocks = caches ? speech::steadyBlockCount(config, trained) : 0;
    Work work;
    int64_t walkedBack = 0;
    for (size_t index = 0; const speech::BlockLayout& block : speech::layOutNetwork(config)) {
        const double forward = forwardFlopsOf(config, block, audio);
        work.weights += static_cast<double>(block.size);
        if (index++ < cachedBlocks) {
            work.cachedFlops += forward;
            continue;
        }
        // The gradients of the inputs and of the weights each cost as much as the forward pass.
        int passes = 1;
        if (block.isTrained(trained) || walkedBack > 0) {
            passes += (block.isTrained(trained) ? 2 : 1) + (walkedBack++ < settings.recomputedBlocks ? 1 : 0);
        }
        work.trainedWeights += block.isTrained(trained) ? static_cast<double>(block.size) : 0;
        work.forwardFlops += forward;
        work.trainingFlops += forward * passes * (block.layer >= 0 ? 1 - config.layerDrop : 1);
    }
    return work;
}

/// Of all the devices together.
double flopsOf(const Hardware& hardware, const MemoryPlan& plan) {
    const config::Precision precision = plan.settings.precision;
    if (hardware.areGpus) {
        return (precision == config::Precision::Fp32 ? hardware.gpu.fp32Flops : hardware.gpu.halfFlops) *
               (plan.scaling ? plan.scaling->speedup : 1);
    }
    return (hardware.cpuFlops > 0 ? hardware.cpuFlops : platform::cpuPeakFlops()) * kCpuEfficiency *
           (precision == config::Precision::Bf16 && hardware.cpuHasBf16 ? kBf16Gain : 1);
}

/// With two digits at most, since the third would be noise.
std::string roughDuration(double seconds) {
    const double minutes = seconds / 60;
    return minutes < 1         ? "a minute or less"
           : minutes < 90      ? fmt::format("{:.0f} min", minutes)
           : minutes < 48 * 60 ? fmt::format("{:.2g} h", minutes / 60)
                               : fmt::format("{:.0f} days", minutes / 60 / 24);
}

RunTime estimateRunTime(const config::RunSettings& asked, const Workload& workload, const Hardware& hardware,
                        const MemoryPlan& plan) {
    const speech::ModelConfig& config = workload.config;
    const std::vector<double> cropped = Augmentation(asked.augmentation).croppedSeconds(workload.train);
    const BatchPlan batches = workload.batches
                                  ? *workload.batches
                                  : batchPlanOf(asked, std::ssize(hardware.devices), workload.train);
    const StepSchedule schedule(asked, Sampler(batches, cropped).updatesPerEpoch());
    const auto updates = static_cast<double>(schedule.totalSteps());
    const double epochs = schedule.epochAt(schedule.totalSteps());
    const auto evaluations = static_cast<double>(workload.eval.empty() ? 0 : schedule.evaluationCount());
    const Audio train(config, cropped);
    const Work work = workOf(asked, config, train, plan.settings);
    const Work scoring = workOf(asked, config, Audio(config, workload.eval), plan.settings);
    const double onceFlops = work.cachedFlops * std::min(1.0, epochs) + scoring.cachedFlops;
    const double repeatedFlops = work.trainingFlops * epochs + scoring.forwardFlops * evaluations;
    const double flops = flopsOf(hardware, plan);
    const double decoding = hardware.areGpus ? 0 : train.seconds * epochs / kDecodedSecondsPerSecond;
    const double stepping = updates * work.trainedWeights *
                            (hardware.areGpus ? kGpuFlopsPerWeight / flops : kCpuSecondsPerWeight);
    // The model is read once, and written at the end, with each checkpoint and with about every other
    // evaluation.
    const auto checkpoints = static_cast<double>(schedule.checkpointCount());
    const double bytes = speech::kFloatBytes * (work.weights * (2 + checkpoints + evaluations / 2) +
                                                2 * work.trainedWeights * checkpoints);
    const double fixed = kStartSeconds + onceFlops / flops + bytes / kDiskBytesPerSecond;
    const double repeated = repeatedFlops / flops + decoding + stepping;
    return {.seconds = fixed + repeated,
            .secondsPerUpdate = repeated / updates,
            .fixedSeconds = fixed,
            .isGuess = hardware.areGpus,
            .suggestsQuickStart = !hardware.areGpus && config.convHeadSize == 0 &&
                                  config.task->target == config::Target::Transcript,
            .selfTrains = asked.steps.selfTrainingRounds > 0};
}

}  // namespace

MemoryPlan planWithTime(const config::RunSettings& asked, const Workload& workload,
                        const Hardware& hardware) {
    MemoryPlan plan = makeMemoryPlan(asked, workload, hardware);
    if (plan.fits && !workload.train.empty()) {
        plan.time = estimateRunTime(asked, workload, hardware, plan);
    }
    return plan;
}

double cachedShareOf(const config::RunSettings& asked, const Workload& workload,
                     const EngineSettings& settings) {
    const Work work = workOf(asked, workload.config, Audio(workload.config, workload.train), settings);
    return work.cachedFlops > 0 ? work.cachedFlops / (work.cachedFlops + work.trainingFlops) : 0;
}

std::string summarise(const RunTime& time) {
    const std::string duration = roughDuration(time.seconds);
    return time.isGuess ? duration + ", at a guess" : time.seconds < 60 ? duration : "about " + duration;
}

std::vector<std::string> describe(const RunTime& time) {
    std::vector<std::string> sentences = {
        fmt::format("It will take {}{}", summarise(time),
                    time.isGuess ? ": wavtune's speed has not been measured on such a GPU."
                                 : " on this CPU, if nothing else runs.")};
    if (time.selfTrains) {
        sentences.emplace_back(
            "That is with every round of self-training, but without the time to transcribe "
            "the untranscribed audio.");
    }
    std::vector<std::string> shorter;
    for (const auto& [seconds, name] : {std::pair(600, "10 min"), {3600, "an hour"}, {12 * 3600, "12 h"}}) {
        const auto updates = static_cast<int64_t>((seconds - time.fixedSeconds) / time.secondsPerUpdate);
        if (time.seconds > 1.5 * seconds && updates > 0 && !time.selfTrains) {
            shorter.push_back(fmt::format("{} in {}", countOf(updates, "update"), name));
        }
    }
    if (!shorter.empty()) {
        sentences.push_back(
            fmt::format("With less time, lower --max_steps: it makes {}.", fmt::join(shorter, ", ")));
    }
    if (time.suggestsQuickStart && time.seconds > 900) {
        sentences.emplace_back(
            "For a new language on a CPU, the quick start (--preset quick_start) takes minutes.");
    }
    return sentences;
}

}  // namespace wavtune::train
