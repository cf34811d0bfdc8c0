#include "core/train/memory/memory_plan.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/speech/audio/audio.h"
#include "core/train/batching/augmentation.h"
#include "core/train/batching/chunks.h"
#include "core/train/memory/cost_model.h"
#include "core/train/memory/footprint.h"
#include "core/train/memory/plan_format.h"
#include "core/train/schedule/step_schedule.h"

namespace wavtune::train {
namespace {

// These make up a GPU's reserve.
constexpr int64_t kContextBytes = 640 * kMiB;
constexpr int64_t kWorkspaceBytes = 384 * kMiB;
constexpr int64_t kNcclBytes = 512 * kMiB;
constexpr int64_t kFragmentationPercent = 8;
/// The host memory for a GPU worker's code, libraries and decoded clips.
constexpr int64_t kGpuProcessBytes = 2048 * kMiB;
/// No micro-batch holds more clips than this, in practice.
constexpr size_t kClipsConsidered = 2048;

std::vector<double> longestOf(const std::vector<double>& clips, size_t count) {
    std::vector<double> longest(std::min(count, clips.size()));
    std::ranges::partial_sort_copy(clips, longest, std::greater());
    return longest;
}

class Planner {
public:
    Planner(const config::RunSettings& asked, const Workload& workload, const Hardware& hardware)
        : asked_(asked),
          workload_(workload),
          hardware_(hardware),
          footprint_(workload.config, trainedPartOf(asked.freeze, trains()), hardware.areGpus),
          train_(Augmentation(asked.augmentation).mostSeconds(longestOf(workload.train, kClipsConsidered))),
          eval_(longestOf(chunkSecondsOf(workload.eval, asked.chunks), asked.batch.evalClipsPerDevice)) {
        const std::optional<int64_t> clips = asked.batch.clipsPerDevice;
        const std::vector<double> batch = trains() ? longestOf(train_, clips.value_or(1)) : eval_;
        double maxBatchSeconds = std::reduce(batch.begin(), batch.end());
        updateSeconds_ = maxBatchSeconds;
        if (trains()) {
            const Augmentation augmentation(asked.augmentation);
            const BatchPlan batches =
                workload.batches ? *workload.batches : batchPlanOf(asked, worldSize(), workload.train);
            const int64_t updates =
                Sampler(batches, augmentation.croppedSeconds(workload.train)).updatesPerEpoch();
            const std::vector<double> longest = augmentation.mostSeconds(workload.train);
            updateSeconds_ =
                std::reduce(longest.begin(), longest.end()) / static_cast<double>(updates * worldSize());
            maxBatchSeconds = clips ? maxBatchSeconds : updateSeconds_ + train_.front();
            checkpoints_ = StepSchedule(asked, updates).checkpointCount();
        }
        // The margin keeps rounding from splitting a batch that just fills its micro-batch.
        batchSeconds_ = maxBatchSeconds + 1e-3;
        longestClip_ = batch.front();
    }

    MemoryPlan choose() const {
        const bool isAuto = !asked_.memory.gradientCheckpointing.has_value();
        const int64_t maxRecomputed = footprint_.recomputableBlocks();
        const int64_t from = asked_.memory.gradientCheckpointing.value_or(false) ? maxRecomputed : 0;
        std::optional<MemoryPlan> best;
        std::pair<int64_t, double> bestRank;
        for (EngineSettings settings : candidateSettings(asked_.memory, hardware_, trains())) {
            for (settings.recomputedBlocks = from;
                 settings.recomputedBlocks <= (isAuto ? maxRecomputed : from); ++settings.recomputedBlocks) {
                MemoryPlan plan = size(settings);
                const bool fitsFullMicroBatch =
                    plan.fits &&
                    std::ranges::min(plan.settings.microBatchSeconds) == wantedMicroBatch(settings);
                // Sharding has costs that are not modelled, so it is chosen only for a gain.
                const double penalty = 1 + 0.01 * static_cast<double>(settings.zeroStage);
                const std::pair rank(std::max<int64_t>(0, excessOf(plan)),
                                     penalty * costOf(plan.settings).total());
                if (!best || rank < bestRank) {
                    best = std::move(plan);
                    bestRank = rank;
                }
                if (fitsFullMicroBatch) {
                    break;
                }
            }
        }
        if (trains() && hardware_.areGpus && worldSize() > 1) {
            const UpdateCost cost = costOf(best->settings);
            best->scaling = {static_cast<double>(worldSize()) * cost.alone / cost.total(),
                             hardware_.link.bytesPerSecond, hardware_.link.isMeasured};
        }
        EngineSettings plainest{.precision = best->settings.precision};
        plainest.microBatchSeconds.assign(worldSize(), wantedMicroBatch(plainest));
        explain(*best, {asked_.memory, hardware_, sizeDevice(plainest, 0), maxRecomputed,
                        trains() ? train_.front() : 0});
        return *best;
    }

private:
    bool trains() const { return !workload_.train.empty(); }
    int64_t worldSize() const { return std::ssize(hardware_.devices); }
    double framesPerSecond() const {
        return speech::kSampleRate / static_cast<double>(workload_.config.architecture->encoderHop());
    }

    /// The seconds of audio that a micro-batch would have if memory were unlimited.
    double wantedMicroBatch(const EngineSettings& settings) const {
        return asked_.memory.microBatchSeconds.value_or(
            std::min(batchSeconds_, fullMicroBatchFrames(settings, hardware_) / framesPerSecond()));
    }

    static std::vector<double> costliestOf(const std::vector<double>& clips, double microBatchSeconds) {
        std::vector<double> seconds;
        for (const int64_t clip : costliestMicroBatch(clips, microBatchSeconds)) {
            seconds.push_back(clips[clip]);
        }
        return seconds;
    }

    DevicePlan sizeDevice(const EngineSettings& settings, size_t rank) const {
        const StateBytes state = footprint_.state(settings, worldSize());
        const double microBatch = settings.microBatchSeconds[rank];
        DevicePlan device{hardware_.devices[rank].label, state.weights, state.gradients, state.optimizer};
        if (!hardware_.areGpus) {
            device.optimizer += state.inHostMemory;
        }
        device.activations =
            std::max(trains() ? footprint_.training(settings, costliestOf(train_, microBatch)) : 0,
                     footprint_.evaluation(settings, costliestOf(eval_, microBatch)));
        device.peak = device.weights + device.gradients + device.optimizer + device.activations;
        device.limit = hardware_.devices[rank].bytes;
        device.limit = std::min(device.limit, asked_.memory.limitBytes.value_or(device.limit));
        device.reserve = fixedReserveOf(hardware_) + device.peak * kFragmentationPercent / 100;
        return device;
    }

    /// Sets the longest micro-batch that fits the rank's device or, if none fits, the shortest possible.
    void fitMicroBatch(EngineSettings& settings, size_t rank) const {
        const auto fitsWith = [&](double seconds) {
            settings.microBatchSeconds[rank] = seconds;
            return sizeDevice(settings, rank).excess() <= 0;
        };
        const double wanted = wantedMicroBatch(settings);
        double fitting = asked_.memory.microBatchSeconds ? wanted : std::min(wanted, longestClip_);
        if (fitsWith(wanted) || !fitsWith(fitting)) {
            return;
        }
        for (double tooLong = wanted; tooLong > fitting * 1.02;) {
            const double middle = (fitting + tooLong) / 2;
            (fitsWith(middle) ? fitting : tooLong) = middle;
        }
        settings.microBatchSeconds[rank] = fitting;
    }

    MemoryPlan size(EngineSettings settings) const {
        MemoryPlan plan;
        settings.microBatchSeconds.resize(worldSize());
        for (size_t rank = 0; rank < hardware_.devices.size(); ++rank) {
            if (rank > 0 && hardware_.devices[rank].bytes == hardware_.devices[rank - 1].bytes) {
                settings.microBatchSeconds[rank] = settings.microBatchSeconds[rank - 1];
            } else {
                fitMicroBatch(settings, rank);
            }
            plan.devices.push_back(sizeDevice(settings, rank));
            // From ZeRO stage 2, every micro-batch needs communication. So a device with more free memory
            // gets more of each batch, which keeps the number of micro-batches low.
            settings.shares.push_back(settings.zeroStage >= 2 ? settings.microBatchSeconds[rank] : 1);
        }
        const StateBytes state = footprint_.state(settings, worldSize());
        plan.hostBytes = worldSize() * (footprint_.largestBlockBytes() +
                                        (hardware_.areGpus ? kGpuProcessBytes + state.inHostMemory
                                                           : kCpuProcessBytes + plan.devices.front().peak));
        plan.offloadFileBytes = worldSize() * state.inFiles;
        plan.outputBytes = outputBytes();
        plan.settings = std::move(settings);
        plan.fits = excessOf(plan) <= 0;
        return plan;
    }

    int64_t excessOf(const MemoryPlan& plan) const {
        const int64_t onDevice = std::ranges::max(plan.devices, {}, &DevicePlan::excess).excess();
        const bool usesHost = hardware_.areGpus && (plan.settings.optimizerOffload == config::Offload::Cpu ||
                                                    plan.settings.paramOffload == config::Offload::Cpu);
        return usesHost ? std::max(onDevice, plan.hostBytes - hardware_.hostBytes) : onDevice;
    }

    /// The cost on the slowest rank.
    UpdateCost costOf(const EngineSettings& settings) const {
        const double secondsPerShare = updateSeconds_ * static_cast<double>(worldSize()) /
                                       std::reduce(settings.shares.begin(), settings.shares.end());
        const double recomputed = static_cast<double>(settings.recomputedBlocks) /
                                  static_cast<double>(std::max<int64_t>(1, footprint_.recomputableBlocks()));
        const double trained = static_cast<double>(footprint_.trainedWeightCount()) /
                               static_cast<double>(footprint_.weightCount());
        UpdateCost slowest{};
        for (size_t rank = 0; rank < settings.shares.size(); ++rank) {
            const double seconds = secondsPerShare * settings.shares[rank];
            const UpdateShape update{seconds * framesPerSecond(),
                                     std::ceil(seconds / settings.microBatchSeconds[rank]), recomputed,
                                     trained};
            slowest =
                std::ranges::max(slowest, costOfUpdate(settings, update, hardware_), {}, &UpdateCost::total);
        }
        return slowest;
    }

    int64_t outputBytes() const {
        if (!trains()) {
            return 0;
        }
        const int64_t model = footprint_.weightCount() * 4;
        int64_t checkpoints = checkpoints_;
        if (asked_.steps.keptCheckpoints > 0) {
            // The oldest is removed only after the next one is complete.
            checkpoints = std::min(checkpoints, asked_.steps.keptCheckpoints + 1);
        }
        // With LoRA, a checkpoint holds both the merged and the unmerged weights.
        const int64_t copies = workload_.config.lowRank > 0 ? 2 : 1;
        const int64_t kept = 1 + (eval_.empty() ? 0 : 1 + asked_.steps.averagedModels);
        return checkpoints * (copies * model + footprint_.trainedWeightCount() * 8) + kept * model;
    }

    const config::RunSettings& asked_;
    const Workload& workload_;
    const Hardware& hardware_;
    Footprint footprint_;
    std::vector<double> train_;  ///< the longest clips, longest first
    std::vector<double> eval_;
    double updateSeconds_;  ///< per device, on average
    double batchSeconds_;   ///< per device, at most
    double longestClip_;
    int64_t checkpoints_ = 0;
};

}  // namespace

int64_t fixedReserveOf(const Hardware& hardware) {
    return hardware.areGpus ? kContextBytes + kWorkspaceBytes + (hardware.devices.size() > 1 ? kNcclBytes : 0)
                            : 0;
}

MemoryPlan makeMemoryPlan(const config::RunSettings& asked, const Workload& workload,
                          const Hardware& hardware) {
    return Planner(asked, workload, hardware).choose();
}

}  // namespace wavtune::train
