#pragma once

#include <vector>

#include "core/base/random.h"
#include "core/config/settings.h"
#include "core/data/clips/clip.h"
#include "core/platform/devices/devices.h"
#include "core/speech/network/initial_weights.h"
#include "core/speech/network/model_description.h"
#include "core/train/run/checkpoint.h"

namespace wavtune::launch {

/// Clips that are scored apart, and have no say in which model is the best.
struct NamedSet {
    /// Scored only once, on the final model.
    static constexpr std::string_view kTest = "test";
    /// The evaluation data, scored on the averaged model.
    static constexpr std::string_view kAverage = "average";

    std::string name;
    std::vector<data::Clip> clips;

    static void fields(auto& self, auto visit) {
        visit("name", self.name);
        visit("clips", self.clips);
    }
};

/// Everything that the workers need, checked and decided before any of them starts.
struct Job {
    config::Options options;
    std::vector<platform::Device> devices;
    std::string weightsFolder;  ///< the starting model, or the checkpoint to resume from
    bool resumes = false;
    bool usesPredictor = false;  ///< `wavtune-predictor` runs it; not sent to the workers
    std::string onnxFile;        ///< if it is set, the predictor runs this instead of the weights
    speech::ModelDescription model;
    std::optional<speech::Vocabulary> startingVocabulary;  ///< of `weightsFolder`; not sent to the workers
    std::vector<int64_t> headRows;                         ///< see InitialWeights
    bool renewsAdapters = false;
    std::vector<data::Clip> train;  ///< empty if the job only evaluates
    std::vector<data::Clip> eval;
    std::vector<NamedSet> otherSets;
    std::vector<data::Clip> unlabeled;    ///< for self-training
    std::vector<data::Clip> noises;       ///< to add to training clips
    std::vector<data::Problem> setAside;  ///< not sent to the workers
    train::TrainingState state;
    std::string scoresFingerprint;      ///< see scoresFingerprintOf; empty unless the job trains
    std::vector<int64_t> tensorLimits;  ///< per rank, the bytes that tensors may take; 0 for no limit
    int64_t featureCacheBytes = 0;
    double cachedShare = 0;  ///< see StartEvent; not sent to the workers

    config::RunSettings settings() const { return config::RunSettings(options); }
    train::RunFolder folder() const { return train::RunFolder(options.text("output_dir")); }
    speech::ModelConfig config() const {
        return {model.config, (fs::path(weightsFolder) / "config.json").string()};
    }
    /// `train`, `eval` and those of `otherSets`.
    std::vector<const std::vector<data::Clip>*> transcribedSets() const;

    RandomKey key() const { return RandomKey(state.plan.seed); }
    speech::InitialWeights initialWeights() const;
    /// Those of a model that this run has saved. With LoRA they are merged, and its matrices start again with
    /// no effect.
    speech::InitialWeights savedWeights(const fs::path& modelFolder) const;

    /// All but `train`, `eval` and `unlabeled`, which writeJob streams.
    static void fields(auto& self, auto visit) {
        visit("options", self.options);
        visit("devices", self.devices);
        visit("weights_folder", self.weightsFolder);
        visit("resumes", self.resumes);
        visit("onnx_file", self.onnxFile);
        visit("model", self.model);
        visit("head_rows", self.headRows);
        visit("renews_adapters", self.renewsAdapters);
        visit("other_sets", self.otherSets);
        visit("noises", self.noises);
        visit("state", self.state);
        visit("scores_fingerprint", self.scoresFingerprint);
        visit("tensor_limits", self.tensorLimits);
        visit("feature_cache_bytes", self.featureCacheBytes);
    }
};

/// Of the texts, classes and lengths in order, but not the paths: a corpus may move.
std::string fingerprintOf(const std::vector<data::Clip>& clips, const speech::Vocabulary& vocabulary);

std::vector<double> durationsOf(const std::vector<data::Clip>& clips);
double secondsOf(const std::vector<data::Clip>& clips);

// How the launcher hands a job to its workers. They are of one build, so the file has no version.
// It is written and read a block at a time: a million clips are never in memory twice.

void writeJob(const Job& job, const FileDescriptor& file);

/// Reads from the start, and leaves alone the file's position, which the workers share.
Job readJob(const FileDescriptor& file);

}  // namespace wavtune::launch
