#include "core/commands/draft/draft_plan.h"

#include <cmath>
#include <numeric>

#include "core/launch/prepare/model_setup.h"
#include "core/train/batching/sampler.h"
#include "core/train/memory/run_time.h"
#include "core/train/schedule/step_schedule.h"

namespace wavtune::commands {
namespace {

double meanDuration(std::span<const double> durations) {
    return std::accumulate(durations.begin(), durations.end(), 0.0) / static_cast<double>(durations.size());
}

}  // namespace

train::MemoryPlan planDraft(const config::Options& options, const launch::ModelFacts& model,
                            const DataPreview& data, const train::Hardware& hardware) {
    Json config = model.config;
    config["vocab_size"] = data.classes;
    launch::adaptConfig(options, config, /*trains=*/true);
    return train::planWithTime(
        config::RunSettings(options),
        {speech::ModelConfig(config, "config.json"), data.trainDurations, data.evalDurations}, hardware);
}

UpdateSize updateSizeOf(const config::Options& options, int64_t devices,
                        const std::vector<double>& durations) {
    const config::RunSettings settings(options);
    const train::BatchPlan plan = train::batchPlanOf(settings, devices, durations);
    const bool bySeconds = plan.clipsPerUpdate == 0;
    const int64_t updatesPerEpoch = train::Sampler(plan, durations).updatesPerEpoch();
    const train::StepSchedule schedule(settings, updatesPerEpoch);
    const double clips = bySeconds
                             ? static_cast<double>(durations.size()) / static_cast<double>(updatesPerEpoch)
                             : static_cast<double>(std::min(plan.clipsPerUpdate, std::ssize(durations)));
    return {clips, clips * meanDuration(durations), schedule.totalSteps(),
            schedule.epochAt(schedule.totalSteps())};
}

Json keepUpdateSize(const config::Options& options, int64_t before, int64_t after,
                    std::span<const double> durations) {
    const config::RunSettings settings(options);
    if (!settings.batch.clipsPerDevice || before == after) {
        return Json::object();
    }
    const int64_t clips = train::batchPlanOf(settings, before, {}).clipsPerUpdate;
    if (clips % after != 0 && !durations.empty()) {
        return {{"batch_seconds", std::ceil(10 * static_cast<double>(clips) * meanDuration(durations)) / 10}};
    }
    const int64_t perDevice = std::max<int64_t>(1, (clips + after / 2) / after);
    const int64_t accumulation = std::gcd(perDevice, settings.batch.accumulationSteps);
    return {{"per_device_train_batch_size", perDevice / accumulation},
            {"gradient_accumulation_steps", accumulation}};
}

}  // namespace wavtune::commands
