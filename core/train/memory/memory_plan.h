#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.h"
#include "core/speech/network/model_config.h"
#include "core/train/batching/sampler.h"
#include "core/train/memory/engine_settings.h"
#include "core/train/memory/hardware.h"

namespace wavtune::train {

/// The model and the clips that a plan is made for. `train` and `eval` are durations in seconds.
struct Workload {
    speech::ModelConfig config;
    std::vector<double> train;  ///< empty if the job only evaluates
    std::vector<double> eval;
    std::optional<BatchPlan> batches;  ///< if empty, derived from the options and the devices
};

/// One device at its peak, in bytes.
struct DevicePlan {
    std::string label;
    int64_t weights = 0;
    int64_t gradients = 0;
    int64_t optimizer = 0;
    int64_t activations = 0;
    int64_t peak = 0;     ///< the sum of the four above
    int64_t reserve = 0;  ///< for fragmentation, and a GPU's context, NCCL and workspaces
    int64_t limit = 0;

    int64_t excess() const { return peak + reserve - limit; }

    static void fields(auto& self, auto visit) {
        visit("label", self.label);
        visit("weights", self.weights);
        visit("gradients", self.gradients);
        visit("optimizer", self.optimizer);
        visit("activations", self.activations);
        visit("peak", self.peak);
        visit("reserve", self.reserve);
        visit("limit", self.limit);
    }
};

/// What training on several GPUs is predicted to gain.
struct Scaling {
    double speedup = 1;  ///< over one GPU that trains on its own part of each batch
    double linkBytesPerSecond = 0;
    bool isLinkMeasured = false;

    static void fields(auto& self, auto visit) {
        visit("predicted_speedup", self.speedup);
        visit("link_bytes_per_second", self.linkBytesPerSecond);
        visit("link_is_measured", self.isLinkMeasured);
    }
};

/// How long a training run is expected to take.
struct RunTime {
    double seconds = 0;
    double secondsPerUpdate = 0;  ///< with its share of the evaluations
    double fixedSeconds = 0;      ///< whatever the number of updates
    bool isGuess = false;
    bool suggestsQuickStart = false;
    bool selfTrains = false;

    static void fields(auto& self, auto visit) {
        visit("seconds", self.seconds);
        visit("seconds_per_update", self.secondsPerUpdate);
        visit("is_guess", self.isGuess);
    }
};

struct MemoryPlan {
    EngineSettings settings;  ///< if nothing fits, the settings that come closest
    std::vector<DevicePlan> devices;
    int64_t hostBytes = 0;             ///< summed over the ranks
    int64_t outputBytes = 0;           ///< on disk: checkpoints, the best and the final model
    int64_t offloadFileBytes = 0;      ///< on disk, under --nvme_path
    std::vector<std::string> reasons;  ///< a sentence for each setting
    std::optional<Scaling> scaling;
    std::optional<RunTime> time;  ///< only from planWithTime
    bool fits = false;
    std::string shortfall;  ///< if it does not fit: by how much, and what would help

    static void fields(auto& self, auto visit) {
        visit("settings", self.settings);
        visit("devices", self.devices);
        visit("host_bytes", self.hostBytes);
        visit("output_bytes", self.outputBytes);
        visit("offload_file_bytes", self.offloadFileBytes);
        visit("reasons", self.reasons);
        visit("scaling", self.scaling);
        visit("time", self.time);
        visit("fits", self.fits);
        visit("shortfall", self.shortfall);
    }
};

/// The fastest settings that fit and that the options allow. It reads no file and takes milliseconds.
/// Throws InputError for options that contradict each other or the hardware.
MemoryPlan makeMemoryPlan(const config::RunSettings& asked, const Workload& workload,
                          const Hardware& hardware);

/// The part of a device's reserve that lies outside its allocator.
int64_t fixedReserveOf(const Hardware& hardware);

/// "bf16, ZeRO stage 2, optimizer in host memory, micro-batches of up to 80 s"
std::string summarise(const EngineSettings& settings);

/// For a terminal: a table of the devices, then the totals and the reasons.
std::string describe(const MemoryPlan& plan);

}  // namespace wavtune::train
