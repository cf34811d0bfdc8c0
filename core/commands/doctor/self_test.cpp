#include "core/commands/doctor/self_test.h"

#include <cmath>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/base/reporter.h"
#include "core/base/temporary_files.h"
#include "core/launch/control/run_start.h"
#include "core/launch/prepare/prepare.h"
#include "core/speech/audio/audio.h"
#include "core/speech/network/layout.h"
#include "core/speech/network/model_description.h"
#include "core/speech/weights/safetensors.h"
#include "core/train/memory/hardware.h"
#include "core/train/run/event_log.h"

namespace wavtune::commands {
namespace {

constexpr std::string_view kSpecimenLetters = "ABCDEFGH";

/// Scaled so that activations keep their size from layer to layer.
std::vector<float> specimenValues(const speech::TensorLayout& tensor) {
    Random random(RandomKey().named(tensor.name.c_str()));
    const bool isMatrix = tensor.shape.size() > 1;
    const double spread =
        isMatrix
            ? std::sqrt(12.0 * static_cast<double>(tensor.shape.front()) / static_cast<double>(tensor.size()))
            : 0.2;
    const double centre = tensor.name.ends_with("norm.weight") ? 1 : 0;
    std::vector<float> values(tensor.size());
    std::ranges::generate(values,
                          [&] { return static_cast<float>(centre + spread * (random.uniform() - 0.5)); });
    return values;
}

/// A noisy tone for each letter.
void writeSpecimenClip(const fs::path& file, const std::string& text, Random& random) {
    std::vector<float> samples;
    for (const char letter : text) {
        for (int64_t left = speech::kSampleRate / 10 + random.below(speech::kSampleRate / 10); left > 0;
             --left) {
            const double phase = 0.07 * (letter % 32) * static_cast<double>(left);
            samples.push_back(static_cast<float>(0.4 * std::sin(phase) + 0.2 * (random.uniform() - 0.5)));
        }
    }
    speech::WavWriter(file, speech::kSampleRate).append(samples);
}

constexpr int64_t kSpecimenClipsPerRank = 3;

/// One way to make the update.
struct Trial {
    std::string name;
    bool layerNorm;
    Json options;
    double tolerance = 1e-3;
};

/// Between them they have each precision, ZeRO stage, offload and kind of model once.
std::vector<Trial> trialsFor(const std::vector<platform::Device>& devices) {
    std::vector<Trial> trials = {{"fp32", false, Json::object()},
                                 {"fp32, ZeRO-3, offload to the host, checkpointing",
                                  true,
                                  {{"zero_stage", "3"},
                                   {"offload_optimizer", "cpu"},
                                   {"offload_param", "cpu"},
                                   {"gradient_checkpointing", true}}},
                                 {"fp16, ZeRO-2, offload to files",
                                  true,
                                  {{"precision", "fp16"}, {"zero_stage", "2"}, {"offload_optimizer", "nvme"}},
                                  2e-2}};
    if (std::ranges::all_of(train::hardwareOf(devices).devices, &train::DeviceBudget::hasBf16)) {
        trials.push_back({"bf16, ZeRO-1", false, {{"precision", "bf16"}, {"zero_stage", "1"}}, 1e-1});
    }
    return trials;
}

struct TrialResult {
    train::StepEvent step;
    std::vector<float> change;  ///< of every weight
};

std::vector<float> allWeightsOf(const fs::path& model, const std::map<std::string, speech::Shape>& shapes) {
    const std::unique_ptr<speech::WeightStore> store = speech::openModelWeights(model);
    std::vector<float> weights;
    for (const auto& [name, shape] : shapes) {
        const size_t start = weights.size();
        weights.resize(start + speech::TensorLayout{name, shape}.size());
        store->read(name, std::span(weights).subspan(start));
    }
    return weights;
}

double relativeDistance(const std::vector<float>& actual, const std::vector<float>& expected) {
    double distance = 0;
    double norm = 0;
    for (size_t i = 0; i < expected.size(); ++i) {
        distance += std::pow(double{actual[i]} - expected[i], 2);
        norm += std::pow(expected[i], 2);
    }
    return std::sqrt(distance / norm);
}

std::string requestFor(const std::vector<platform::Device>& devices) {
    std::vector<std::string> uuids(devices.size());
    std::ranges::transform(devices, uuids.begin(), &platform::Device::uuid);
    return devices.front().isGpu() ? fmt::format("{}", fmt::join(uuids, ","))
                                   : fmt::format("cpu:{}", devices.size());
}

class SelfTest {
public:
    SelfTest(const std::vector<platform::Device>& devices, std::string kernels,
             launch::WorkerListener& listener)
        : devices_(devices),
          kernels_(std::move(kernels)),
          listener_(listener),
          clipCount_(kSpecimenClipsPerRank * std::ssize(devices)),
          clips_(writeSpecimenClips(root_ / "clips", clipCount_)) {}

    launch::Check compare(const Trial& trial) {
        const std::string name = "update in " + trial.name;
        const TrialResult& expected = referenceFor(trial.layerNorm);
        try {
            const TrialResult actual = update(trial.layerNorm, devices_, trial.options);
            const double loss = std::abs(actual.step.loss / expected.step.loss - 1);
            const double norm = std::abs(actual.step.gradNorm / expected.step.gradNorm - 1);
            const double change = relativeDistance(actual.change, expected.change);
            return {
                name, loss <= trial.tolerance && norm <= trial.tolerance && change <= trial.tolerance,
                fmt::format(
                    "loss {:.1e}, gradient norm {:.1e}, weight change {:.1e} from the CPU's; limit {:.0e}",
                    loss, norm, change, trial.tolerance)};
        } catch (const Stopped&) {
            throw;
        } catch (const std::runtime_error& error) {
            return {name, false, error.what()};
        }
    }

private:
    fs::path modelFolder(bool layerNorm) const { return root_ / (layerNorm ? "layer-norm" : "group-norm"); }

    const TrialResult& referenceFor(bool layerNorm) {
        if (!references_.contains(layerNorm)) {
            writeSpecimenModel(modelFolder(layerNorm), layerNorm);
            references_[layerNorm] = update(layerNorm, {platform::Device()}, Json::object());
        }
        return references_[layerNorm];
    }

    TrialResult update(bool layerNorm, const std::vector<platform::Device>& devices, const Json& changes) {
        const fs::path model = modelFolder(layerNorm);
        // With so large an epsilon, Adam's first step follows the gradient and not merely its signs, which
        // rounding would flip.
        Json settings = {{"model_name_or_path", model.string()},
                         {"train_file", clips_.string()},
                         {"output_dir", (root_ / fmt::format("run-{}", ++runs_)).string()},
                         {"devices", requestFor(devices)},
                         {"per_device_train_batch_size", clipCount_ / std::ssize(devices)},
                         {"nvme_path", (root_ / "offload").string()},
                         {"precision", "fp32"},
                         {"kernels", kernels_},
                         {"max_steps", 1},
                         {"learning_rate", 1},
                         {"adam_epsilon", 1},
                         {"freeze_feature_encoder", false},
                         {"save_strategy", "no"},
                         {"ddp_timeout", 120}};
        settings.update(changes);
        config::Options options;
        for (const auto& [name, value] : settings.items()) {
            options.set(name, value);
        }
        SilentReporter silent;
        const launch::Job job = launch::prepareJob(options, silent);
        const FileDescriptor lock = launch::openRunFolder(job);
        launch::runWorkers(job, listener_);

        TrialResult result;
        for (const train::TimedEvent& timed : train::EventReader(job.folder().events()).poll()) {
            if (const auto* step = std::get_if<train::StepEvent>(&timed.event)) {
                result.step = *step;
            } else if (const auto* note = std::get_if<train::WarningEvent>(&timed.event)) {
                listener_.warning(note->message);
            }
        }
        const std::map<std::string, speech::Shape> shapes = speech::openModelWeights(model)->shapes();
        result.change = allWeightsOf(job.folder().root(), shapes);
        std::ranges::transform(result.change, allWeightsOf(model, shapes), result.change.begin(),
                               std::minus());
        return result;
    }

    const std::vector<platform::Device>& devices_;
    std::string kernels_;
    launch::WorkerListener& listener_;
    TemporaryFolder folder_;
    fs::path root_ = folder_.path();
    int64_t clipCount_;
    fs::path clips_;
    std::map<bool, TrialResult> references_;
    int runs_ = 0;
};

}  // namespace

void writeSpecimenModel(const fs::path& folder, bool layerNorm) {
    Json ids = {{"<pad>", 0}, {"<s>", 1}, {"</s>", 2}, {"<unk>", 3}, {"|", 4}};
    for (const char letter : kSpecimenLetters) {
        ids.emplace(std::string(1, letter), ids.size());
    }
    Json config = Json::parse(R"({
        "model_type": "wav2vec2", "pad_token_id": 0, "hidden_size": 128, "num_hidden_layers": 3,
        "num_attention_heads": 2, "intermediate_size": 256, "conv_dim": [32, 32, 32, 32, 32, 32, 32],
        "num_conv_pos_embeddings": 16, "num_conv_pos_embedding_groups": 4, "attention_dropout": 0.0,
        "activation_dropout": 0.0, "hidden_dropout": 0.0, "final_dropout": 0.0, "feat_proj_dropout": 0.0,
        "layerdrop": 0.0, "mask_time_prob": 0.1, "mask_time_length": 3})");
    config.update({{"vocab_size", ids.size()},
                   {"feat_extract_norm", layerNorm ? "layer" : "group"},
                   {"do_stable_layer_norm", layerNorm},
                   {"conv_bias", layerNorm}});
    fs::create_directories(folder);
    writeJson(folder / "config.json", config);
    writeJson(folder / "vocab.json", ids);

    std::vector<float> values;
    std::vector<speech::TensorToWrite> tensors;
    for (const speech::BlockLayout& block :
         speech::layOutNetwork(speech::ModelConfig(config, "the self-test's model"))) {
        for (const speech::TensorLayout& tensor : block.tensors) {
            tensors.push_back({tensor.name, tensor.shape, [&values, tensor] {
                                   values = specimenValues(tensor);
                                   return std::span<const float>(values);
                               }});
        }
    }
    speech::writeSafetensors(folder / speech::kWeightsFile, tensors);
}

fs::path writeSpecimenClips(const fs::path& folder, int64_t count) {
    fs::create_directories(folder);
    Random random(RandomKey().named("clips"));
    std::vector<Json> rows;
    for (int64_t clip = 0; clip < count; ++clip) {
        std::string text(3 + random.below(6), ' ');
        std::ranges::generate(text, [&] { return kSpecimenLetters[random.below(kSpecimenLetters.size())]; });
        const fs::path file = folder / fmt::format("{}.wav", clip);
        writeSpecimenClip(file, text, random);
        rows.push_back({{"audio_filepath", file.string()}, {"text", text}});
    }
    writeJsonLines(folder / "clips.jsonl", rows);
    return folder / "clips.jsonl";
}

std::vector<launch::Check> compareUpdates(const std::vector<platform::Device>& devices,
                                          const std::string& kernels, launch::WorkerListener& listener) {
    SelfTest test(devices, kernels, listener);
    const std::vector<Trial> trials = trialsFor(devices);
    std::vector<launch::Check> checks;
    for (const Trial& trial : trials) {
        checks.push_back(test.compare(trial));
        listener.progress({"Comparing updates", std::ssize(checks), std::ssize(trials), "ways"});
    }
    return checks;
}

}  // namespace wavtune::commands
