#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/config/options.h"
#include "core/config/tasks.h"

namespace wavtune::config {

// The options of each subject as a struct. The layers between this one and `launch`, and all of model/, read
// these and never look an option up by name. An empty optional is an option that is not set, or is `auto`.

enum class Precision { Fp32, Bf16, Fp16, Int8 };
NLOHMANN_JSON_SERIALIZE_ENUM(Precision, {{Precision::Fp32, "fp32"},
                                         {Precision::Bf16, "bf16"},
                                         {Precision::Fp16, "fp16"},
                                         {Precision::Int8, "int8"}})

enum class Offload { None, Cpu, Nvme };
NLOHMANN_JSON_SERIALIZE_ENUM(Offload,
                             {{Offload::None, "none"}, {Offload::Cpu, "cpu"}, {Offload::Nvme, "nvme"}})

/// What is asked of the text. Whatever is empty is left to the model.
struct LabelSettings {
    std::string vocab = "auto";  ///< auto, keep, extend or rebuild
    std::vector<std::string> charsToIgnore;
    std::optional<bool> keepPunctuation;
    std::vector<std::string> wordsToIgnore;
    std::vector<std::string> wordsToKeep;
    std::vector<std::string> letters;
    std::vector<std::string> punctuation;
    std::vector<std::string> replacements;
    std::string letterCase;  ///< lower, upper or keep
    std::string language;
    std::optional<bool> phonemes;
    // The special tokens of a new vocabulary.
    std::string blankToken;
    std::string unknownToken;
    std::string delimiterToken;
    bool coversEvaluation = false;
    bool ignoresUncovered = false;
    bool keepsSpelling = false;  ///< the model's, whatever the corpus suggests
    bool knowsModel = true;      ///< if not, the vocabulary that results is not reported
};

struct FreezeSettings {
    bool freezesConvEncoder;
    int64_t frozenLayers;
    bool trainsAdapters;
    int64_t loraRank;
};

struct BatchSettings {
    std::optional<int64_t> clipsPerDevice;  ///< empty if updates are measured in seconds
    int64_t accumulationSteps;
    std::optional<double> secondsPerUpdate;
    std::string order;
    int64_t seed;
    int64_t evalClipsPerDevice;
};

struct AugmentationSettings {
    double cropSeconds = INFINITY;
    double speedChange = 0;  ///< a share of the speed
    double noiseProbability = 0;
    double minSnr = 0;  ///< dB
    double maxSnr = 0;  ///< dB
    fs::path noiseFile;
};

/// How long clips are cut for evaluation and transcription, in seconds.
struct ChunkSettings {
    double longestWhole = INFINITY;
    double length = 0;
    double stride = 0;  ///< the context on each side of a chunk
};

struct LrSettings {
    double peak;
    std::string type;
    Json arguments;      ///< `lr_scheduler_kwargs`; always an object
    double warmupSteps;  ///< below 1, a share of the run
    double warmupRatio;
};

/// How often something is done in training, besides at the end.
struct Cadence {
    enum class Unit { Never, Steps, Epoch };

    Unit unit;
    double steps;  ///< below 1, a share of the run
};

struct StepSettings {
    std::optional<int64_t> maxSteps;
    double epochs;
    double headOnlySteps;  ///< below 1, a share of the run
    Cadence evaluation;
    double evalDelay;  ///< in the unit of `evaluation`
    bool evaluatesOnStart;
    Cadence logging;
    bool logsFirstStep;
    Cadence saving;
    int64_t keptCheckpoints;  ///< 0 for all
    int64_t averagedModels;
    int64_t earlyStoppingPatience;  ///< 0 for none
    int64_t selfTrainingRounds;     ///< at most; 0 without untranscribed audio
};

struct OptimizerSettings {
    double beta1;
    double beta2;
    double epsilon;
    double weightDecay;
    bool decaysAll;      ///< biases and norms too
    double maxGradNorm;  ///< 0 for no clipping
};

/// For fp16.
struct LossScaleSettings {
    std::optional<double> fixed;
    double initial = 65536;
    int64_t window = 1000;   ///< clean updates before the scale doubles
    int64_t hysteresis = 1;  ///< overflows in one window before it drops
    /// A summed loss has gradients far above 1, so the scale may have to go below it.
    double least = 0x1p-10;
};

/// What the memory plan must keep to.
struct MemorySettings {
    std::optional<Precision> precision;
    std::optional<bool> reducesInHalf;
    std::optional<int64_t> zeroStage;
    std::optional<Offload> optimizerOffload;
    std::optional<Offload> paramOffload;
    fs::path nvmePath;
    std::optional<bool> gradientCheckpointing;
    std::optional<double> microBatchSeconds;
    std::optional<int64_t> limitBytes;  ///< per device
};

struct DecodingSettings {
    /// Empty for none. If not set, it is the model's own, if that has one.
    std::optional<fs::path> languageModel;
    std::vector<std::string> hotWords;
    double hotWordWeight = 10;
    std::optional<int64_t> beamWidth;
    std::optional<double> alpha;
    std::optional<double> beta;
    std::optional<double> unknownWordOffset;

    bool isGreedy() const { return beamWidth == 1; }
    bool takesOwnLanguageModel() const { return !languageModel && !isGreedy(); }
};

struct WorkerSettings {
    int64_t loaderThreads;  ///< 0 leaves it to the worker
    bool usesOwnKernels;
    bool profiles;
    bool averagesLoss;  ///< over an update's clips, instead of summing it
};

struct RunSettings {
    /// Throws InputError for options that contradict each other.
    explicit RunSettings(const Options& options);

    const Task& task;
    LabelSettings labels;
    FreezeSettings freeze;
    BatchSettings batch;
    AugmentationSettings augmentation;
    ChunkSettings chunks;
    LrSettings lr;
    StepSettings steps;
    OptimizerSettings optimizer;
    LossScaleSettings lossScale;
    MemorySettings memory;
    DecodingSettings decoding;
    WorkerSettings worker;
};

/// HF's default for `--per_device_train_batch_size`.
inline constexpr int64_t kHfClipsPerDevice = 8;

std::optional<int64_t> channelOf(const Options& options);

const Task& taskOf(const Options& options);

}  // namespace wavtune::config
