#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/base/reporter.h"
#include "core/speech/text/vocabulary.h"
#include "core/train/batching/sampler.h"
#include "core/train/memory/engine_settings.h"
#include "core/train/run/run_folder.h"
#include "core/train/schedule/loss_scale.h"

namespace wavtune::train {

inline constexpr std::string_view kOptimizerFile = "optimizer.safetensors";
inline constexpr std::string_view kStateFile = "wavtune_state.json";
inline constexpr std::string_view kHfOptimizerFile = "optimizer.pt";
/// After a weight's name in kOptimizerFile.
inline constexpr const char* kExpAvgSuffix = ".exp_avg";
inline constexpr const char* kExpAvgSqSuffix = ".exp_avg_sq";

/// The mean of the finite values added.
struct RunningMean {
    double sum = 0;
    int64_t count = 0;

    void add(double value) {
        if (std::isfinite(value)) {
            sum += value;
            ++count;
        }
    }
    double mean() const { return sum / static_cast<double>(count); }

    static void fields(auto& self, auto visit) {
        visit("sum", self.sum);
        visit("count", self.count);
    }
};

/// What a run needs, besides weights and moments, to go on as if it had never stopped. There is no generator
/// state: every random decision follows from the seed and the step.
struct TrainingState {
    int64_t step = 0;
    int64_t totalSteps = 0;
    double epoch = 0;
    BatchPlan plan;
    Json fixedOptions;  ///< those that a resume cannot change, as the run began with them
    std::string dataFingerprint;
    std::string audioFingerprint;
    std::optional<std::vector<int64_t>> leftOutClips;  ///< see JobData::leftOut
    std::vector<int64_t> adamSteps;                    ///< per block: LayerDrop makes them differ
    EngineSettings engine;
    Json engineRequest;  ///< the options and devices that `engine` was planned for
    LossScale lossScale;
    RunningMean loss;
    RunningMean lossSinceLog;
    double runtime = 0;  ///< seconds
    double audioSeconds = 0;
    Json logHistory = Json::array();  ///< HF's rows

    static void fields(auto& self, auto visit) {
        visit("step", self.step);
        visit("total_steps", self.totalSteps);
        visit("epoch", self.epoch);
        visit("plan", self.plan);
        visit("fixed_options", self.fixedOptions);
        visit("data_fingerprint", self.dataFingerprint);
        visit("audio_fingerprint", self.audioFingerprint);
        visit("left_out_clips", self.leftOutClips);
        visit("adam_steps", self.adamSteps);
        visit("engine", self.engine);
        visit("engine_request", self.engineRequest);
        visit("loss_scale", self.lossScale);
        visit("loss", self.loss);
        visit("loss_since_log", self.lossSinceLog);
        visit("runtime", self.runtime);
        visit("audio_seconds", self.audioSeconds);
        visit("log_history", self.logHistory);
    }
};

/// Write it last into a checkpoint folder, as it lists the sizes of the other files.
void writeTrainingState(const fs::path& checkpoint, const TrainingState& state);
TrainingState readTrainingState(const fs::path& checkpoint);

/// Whether HF's Trainer wrote it.
bool isHfCheckpoint(const fs::path& checkpoint);

/// Throws InputError, naming the file, if one is missing or cut short.
void requireWholeCheckpoint(const fs::path& checkpoint);
bool isWholeCheckpoint(const fs::path& checkpoint);

/// On the run's latest branch: going back to an earlier checkpoint abandons those after it. Warns of each
/// damaged one that it skips. Throws InputError if there are only damaged ones.
std::optional<fs::path> newestWholeCheckpoint(const RunFolder& folder, Reporter& reporter);

/// The caller holds the folder's lock.
void removeCheckpoint(const RunFolder& folder, int64_t step);

/// Keeps `limit` whole checkpoints up to the one just written at `step`. Later ones, left by a run that was
/// resumed from an earlier step, do not count.
void removeOldCheckpoints(const RunFolder& folder, int64_t step, int64_t limit);

}  // namespace wavtune::train
