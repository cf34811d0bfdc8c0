#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/base/reporter.h"

namespace wavtune::train {

/// Who writes a log. It tells the folder that a run locks from a copy or a network mount, where no lock
/// shows.
struct RunOrigin {
    std::string host;  ///< empty in a run of 0.1.0
    int pid = 0;
    std::string birth;  ///< see birthOf
    std::string job;    ///< Slurm's, if any
    std::string log;    ///< the path of `events.jsonl`
    int64_t inode = 0;  ///< of that file, which it keeps when it is moved

    static void fields(auto& self, auto visit) {
        visit("host", self.host);
        visit("pid", self.pid);
        visit("birth", self.birth);
        visit("job", self.job);
        visit("log", self.log);
        visit("inode", self.inode);
    }
};

/// Opens a run, and again each resumption of it.
struct StartEvent {
    static constexpr std::string_view kName = "start";
    int64_t step = 0;        ///< updates already made; the events of later steps are void
    int64_t totalSteps = 0;  ///< 0 if the run only evaluates
    std::string model;
    std::vector<std::string> devices;  ///< a label per rank
    double cachedShare = 0;   ///< of the first epoch's work, what the feature cache spares the later ones
    double trainSeconds = 0;  ///< of transcribed audio; 0 in a run of 0.1.0
    RunOrigin origin;

    static void fields(auto& self, auto visit) {
        visit("step", self.step);
        visit("total_steps", self.totalSteps);
        visit("model", self.model);
        visit("devices", self.devices);
        visit("cached_share", self.cachedShare);
        visit("train_seconds", self.trainSeconds);
        visit("origin", self.origin);
    }
};

struct StepEvent {
    static constexpr std::string_view kName = "step";
    int64_t step = 0;  ///< from 1
    double epoch = 0;
    double loss = 0;
    double learningRate = 0;
    double gradNorm = 0;  ///< before clipping
    double audioSeconds = 0;
    double stepSeconds = 0;
    double blankShare = 0;  ///< of the frames, those whose likeliest class is the blank
    double lossScale = 0;   ///< 0 unless in fp16

    static void fields(auto& self, auto visit) {
        visit("step", self.step);
        visit("epoch", self.epoch);
        visit("loss", self.loss);
        visit("learning_rate", self.learningRate);
        visit("grad_norm", self.gradNorm);
        visit("audio_seconds", self.audioSeconds);
        visit("step_seconds", self.stepSeconds);
        visit("blank_share", self.blankShare);
        visit("loss_scale", self.lossScale);
    }
};

/// One rank during one update: its tensors, in bytes, and its time.
struct MemoryEvent {
    static constexpr std::string_view kName = "memory";
    int64_t step = 0;
    int64_t rank = 0;
    int64_t weights = 0;
    int64_t gradients = 0;
    int64_t optimizer = 0;
    int64_t activations = 0;  ///< the rest of `peak`
    int64_t peak = 0;
    int64_t limit = 0;  ///< the device's memory
    // Where the time of the update before went: the ranks learn it from each other one update late.
    double computeSeconds = 0;
    double communicationSeconds = 0;  ///< waiting for other ranks, beyond what compute hides
    double dataSeconds = 0;           ///< waiting for clips to be decoded

    static void fields(auto& self, auto visit) {
        visit("step", self.step);
        visit("rank", self.rank);
        visit("weights", self.weights);
        visit("gradients", self.gradients);
        visit("optimizer", self.optimizer);
        visit("activations", self.activations);
        visit("peak", self.peak);
        visit("limit", self.limit);
        visit("compute_seconds", self.computeSeconds);
        visit("communication_seconds", self.communicationSeconds);
        visit("data_seconds", self.dataSeconds);
    }
};

/// One rank's device as the system sees it, about once a second, whatever the rank is doing.
struct UsageEvent {
    static constexpr std::string_view kName = "usage";
    int64_t rank = 0;
    int64_t own = 0;     ///< bytes of the rank's process
    int64_t others = 0;  ///< bytes of everything else on the device
    int64_t limit = 0;
    std::optional<double> load;  ///< a fraction; for a CPU rank, of the cores that it may use

    static void fields(auto& self, auto visit) {
        visit("rank", self.rank);
        visit("own", self.own);
        visit("others", self.others);
        visit("limit", self.limit);
        visit("load", self.load);
    }
};

struct TimeShare {
    std::string part;
    double seconds = 0;

    static void fields(auto& self, auto visit) {
        visit("part", self.part);
        visit("seconds", self.seconds);
    }
};

/// Where the leader's time went, as the mean of the updates since the start. Only under --profile.
struct ProfileEvent {
    static constexpr std::string_view kName = "profile";
    int64_t updates = 0;
    std::vector<TimeShare> parts;

    static void fields(auto& self, auto visit) {
        visit("updates", self.updates);
        visit("parts", self.parts);
    }
};

struct ProgressEvent : Progress {
    static constexpr std::string_view kName = "progress";
};

struct EvalEvent {
    static constexpr std::string_view kName = "eval";
    int64_t step = 0;
    double loss = 0;
    double wer = 0;  ///< a fraction; NaN for a classifier
    double cer = 0;
    int64_t samples = 0;
    double runtime = 0;
    bool best = false;               ///< its model has gone into best/
    std::string predictions;         ///< file, relative to the run folder
    std::optional<double> accuracy;  ///< of a classifier
    std::optional<double> f1;        ///< the mean over the classes
    std::string set;  ///< empty for the set that chooses the best model; else "test", or another's name
    std::optional<double> greedyWer;  ///< only if `wer` and `cer` are a beam search's
    std::optional<double> greedyCer;
    std::optional<int64_t> trainedSamples;  ///< those that the model was trained on, if there are any
    std::optional<int64_t> tunedSamples;    ///< those that the language model was tuned on, if there are any

    static void fields(auto& self, auto visit) {
        visit("step", self.step);
        visit("eval_loss", self.loss);
        visit("eval_wer", self.wer);
        visit("eval_cer", self.cer);
        visit("eval_samples", self.samples);
        visit("eval_runtime", self.runtime);
        visit("best", self.best);
        visit("predictions", self.predictions);
        visit("eval_accuracy", self.accuracy);
        visit("eval_f1", self.f1);
        visit("set", self.set);
        visit("eval_greedy_wer", self.greedyWer);
        visit("eval_greedy_cer", self.greedyCer);
        visit("eval_trained_samples", self.trainedSamples);
        visit("eval_tuned_samples", self.tunedSamples);
    }
};

struct CheckpointEvent {
    static constexpr std::string_view kName = "checkpoint";
    int64_t step = 0;
    std::string path;  ///< relative to the run folder

    static void fields(auto& self, auto visit) {
        visit("step", self.step);
        visit("path", self.path);
    }
};

struct Message {
    std::string message;

    static void fields(auto& self, auto visit) { visit("message", self.message); }
};

struct InfoEvent : Message {
    static constexpr std::string_view kName = "info";
};

struct WarningEvent : Message {
    static constexpr std::string_view kName = "warning";
};

struct ErrorEvent : Message {
    static constexpr std::string_view kName = "error";
};

struct EndEvent {
    static constexpr std::string_view kName = "end";
    std::string status;  ///< finished, stopped or failed
    int exitCode = 0;

    static void fields(auto& self, auto visit) {
        visit("status", self.status);
        visit("exit_code", self.exitCode);
    }
};

using Event = std::variant<StartEvent, StepEvent, MemoryEvent, UsageEvent, ProfileEvent, ProgressEvent,
                           EvalEvent, CheckpointEvent, InfoEvent, WarningEvent, ErrorEvent, EndEvent>;

struct TimedEvent {
    double time = 0;  ///< Unix seconds
    Event event;
};

/// Builds a visitor for std::visit from lambdas.
template <class... Handlers>
struct Overloaded : Handlers... {
    using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace wavtune::train
