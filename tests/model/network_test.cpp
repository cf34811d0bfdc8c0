#include <numeric>

#include <ATen/ATen.h>

#include "core/data/clips/dataset.h"
#include "core/speech/w2v_bert/filter_banks.h"
#include "model/engine/block_walk.h"
#include "model/engine/kernel_choice.h"
#include "model/kernels/reference/reference.h"
#include "tests/model/test_devices.h"
#include "tests/support/hf_clips.h"
#include "tests/support/model_variants.h"
#include "tests/support/suite.h"
#include "tests/support/tiny_model.h"
#include "tests/support/wavtune_process.h"

namespace wavtune::test {
namespace {

constexpr RandomKey kUpdateKey(7);

std::vector<float> floatsOf(const at::Tensor& tensor) {
    const at::Tensor flat = tensor.cpu().contiguous().view(-1);
    return {flat.data_ptr<float>(), flat.data_ptr<float>() + flat.numel()};
}

/// A network with its state, on a lone rank.
struct Rig {
    Rig(const ModelConfig& config, Backend& backend, const KernelTable& kernels,
        const EngineSettings& settings)
        : collectives(backend, WorkerSetup()),
          network(config, 0, Trained(), kernels, settings),
          state(network, backend, collectives, settings, {}) {}

    Collectives collectives;
    Network network;
    ModelState state;
};

std::unique_ptr<Rig> loadNetwork(const fs::path& folder, c10::Device device,
                                 const Json& changes = Json::object(), const EngineSettings& settings = {},
                                 const std::function<void(KernelTable&)>& changeKernels = {}) {
    Json json = readJsonObject(folder / "config.json");
    json.update(changes);
    const ModelConfig config(json, "config.json");
    std::vector<int64_t> headRows(config.classes);
    std::iota(headRows.begin(), headRows.end(), 0);
    Backend& backend = testBackend(!device.is_cpu());
    RecordingReporter reporter;
    KernelTable kernels = chooseKernels(backend, config, scalarTypeOf(settings.precision), reporter);
    TORCH_CHECK(reporter.warnings.empty(), reporter.warnings);
    if (changeKernels) {
        changeKernels(kernels);
    }
    auto rig = std::make_unique<Rig>(config, backend, kernels, settings);
    rig->state.loadWeights(InitialWeights(openModelWeights(folder), folder, config, headRows, RandomKey()));
    return rig;
}

at::Tensor allGradients(Rig& rig) {
    std::vector<at::Tensor> buffers;
    for (const Block* block : rig.network.blocks()) {
        buffers.push_back(rig.state.gradients.slices().take(block->index()));
    }
    return at::cat(buffers);
}

/// By HF's names.
std::map<std::string, at::Tensor> resultsOf(const Network& network, const Boundary& output) {
    std::map<std::string, at::Tensor> results = {{"logits", output[kLogits]},
                                                 {"losses", output[kClipLosses]}};
    for (const Block* block : network.blocks()) {
        for (const TensorLayout& tensor : block->layout().tensors) {
            results[tensor.name] = viewOf(tensor, block->gradients());
        }
    }
    return results;
}

}  // namespace

class NetworkTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    std::vector<Clip> files_;
    std::vector<LoadedClip> clips_;

    static Boundary backpropagate(Rig& rig, const std::vector<LoadedClip>& clips, bool recompute) {
        const Network& network = rig.network;
        const MicroBatch microBatch(clips, network.config(), network.device(), /*meanLoss=*/true, kUpdateKey);
        Boundary output = BlockWalk(rig.state, network.blocks())
                              .forwardAndBack(microBatch, recompute ? SIZE_MAX : 0, 1, true);
        rig.state.gradients.finish();
        return output;
    }

    static at::Tensor logitsOf(Rig& rig, const std::vector<LoadedClip>& clips) {
        const Network& network = rig.network;
        return BlockWalk(rig.state, network.blocks())
            .forward(MicroBatch(clips, network.config(), network.device(), true, std::nullopt))[kLogits];
    }

private slots:
    void initTestCase() {
        testDevice(false);
        // The first is long enough for the conv encoder and attention to work in several pieces.
        const std::vector<std::pair<std::string, int64_t>> spoken = {
            {"a long book", 50'321}, {"ab", 4000}, {"fish", 9999}};
        for (const auto& [text, samples] : spoken) {
            files_.push_back({.audio = scratch_ / (text + ".wav"), .text = text});
            writeAudio(files_.back().audio, speak(text, samples));
        }
        Json questions = Json::array();
        for (const auto& [name, config] : modelVariants()) {
            Json described = Json::array();
            for (const Clip& clip : files_) {
                described.push_back(
                    describeForOracle(clip, std::ssize(described), ModelConfig(config, name), kUpdateKey));
            }
            questions.push_back({{"op", "make"}, {"folder", scratch_ / name}, {"config", config}});
            questions.push_back({{"op", "gradients"},
                                 {"folder", scratch_ / name},
                                 {"clips", described},
                                 {"output", scratch_ / name / "expected"}});
        }
        askOracle("wav2vec2.py", questions);
        const ModelConfig plain(tinyConfig(ModelStyle::GroupNorm), "the test's config");
        for (const Clip& file : files_) {
            clips_.push_back({std::ssize(clips_), decodeClip(file),
                              describeForOracle(file, 0, plain, kUpdateKey)["labels"]});
            clips_.back().features = filter_banks::compute(clips_.back().samples);
            normalizeToZeroMeanUnitVariance(clips_.back().samples);
        }
    }

    void logitsLossAndEveryGradientEqualHfs_data() { addDeviceRows(); }
    void logitsLossAndEveryGradientEqualHfs() {
        FETCH_DEVICE();
        std::string faults;
        for (const auto& [name, variant] : modelVariants()) {
            const auto network = loadNetwork(scratch_ / name, device);
            std::vector<LoadedClip> clips = clips_;
            for (LoadedClip& clip : clips) {
                clip.labels =
                    network->network.config().task->poolsFrames ? std::vector{clip.index} : clip.labels;
            }
            const auto actual =
                resultsOf(network->network, backpropagate(*network, clips, /*recompute=*/false));
            const Tensors expected = readTensors(scratch_ / name / "expected");
            QCOMPARE(actual.size(), expected.size());
            for (const auto& [key, tensor] : expected) {
                if (const bool isWide = name.ends_with("aligned"); (gpu || isWide) && isKeyBias(key)) {
                    // Its true gradient is zero. The rounding noise of a GPU, or of a wider model, HF's too,
                    // is above the 1e-7 that the others keep to.
                    QVERIFY(actual.at(key).norm().item<double>() < (isWide ? 1e-5 : 1e-6));
                    continue;
                }
                // At a loss of 500, rounding in fp32 moves CTC's own gradient by 4e-5 on each side, and sums
                // that cancel magnify that.
                const double tolerance = key == "logits" || key == "losses" ? 1e-4 : 3e-4;
                const std::string fault = normMismatch(floatsOf(actual.at(key)), tensor.values, tolerance);
                faults += fault.empty() ? "" : fmt::format("{}: {} is {}\n", name, key, fault);
            }
        }
        VERIFY_NO_FAULT(faults);
    }

    void aClipsLogitsDoNotDependOnItsBatchMates_data() { addDeviceRows(); }
    void aClipsLogitsDoNotDependOnItsBatchMates() {
        FETCH_DEVICE();
        LoadedClip shortClip{0, speak("cat", 16'000), {5}};
        LoadedClip longClip{1, speak("a dog and a fish", 240'000), {5}};
        for (LoadedClip* clip : {&shortClip, &longClip}) {
            clip->features = filter_banks::compute(clip->samples);
        }
        for (const char* name : {"group", "layer", "group, wavlm", "conformer", "conformer, adapter"}) {
            const auto network = loadNetwork(scratch_ / name, device);
            const int64_t frames = network->network.config().framesOf(16'000);
            const std::vector<float> alone = floatsOf(logitsOf(*network, {shortClip}));
            VERIFY_NO_FAULT(normMismatch(
                floatsOf(logitsOf(*network, {shortClip, longClip}).slice(0, 0, frames)), alone, 1e-5));
            VERIFY_NO_FAULT(normMismatch(
                floatsOf(logitsOf(*network, {longClip, shortClip}).slice(0, -frames)), alone, 1e-5));
        }
    }

    void eachDropoutActsInTrainingOnlyAndIsRedrawnAlike_data() { addDeviceRows(); }
    void eachDropoutActsInTrainingOnlyAndIsRedrawnAlike() {
        FETCH_DEVICE();
        for (const auto& [name, dropout] : {std::pair("group", "attention_dropout"),
                                            {"group", "activation_dropout"},
                                            {"group", "hidden_dropout"},
                                            {"group", "feat_proj_dropout"},
                                            {"group", "final_dropout"},
                                            {"conformer, adapter", "attention_dropout"},
                                            {"conformer", "activation_dropout"},
                                            {"conformer", "hidden_dropout"},
                                            {"conformer", "conformer_conv_dropout"}}) {
            const std::vector<float> plain =
                floatsOf(logitsOf(*loadNetwork(scratch_ / name, device), clips_));
            const auto kept = loadNetwork(scratch_ / name, device, {{dropout, 0.3}});
            const auto recomputed = loadNetwork(scratch_ / name, device, {{dropout, 0.3}});
            VERIFY_NO_FAULT(normMismatch(floatsOf(logitsOf(*kept, clips_)), plain, 0));
            QVERIFY2(!normMismatch(floatsOf(backpropagate(*kept, clips_, false)[kLogits]), plain).empty(),
                     dropout);
            backpropagate(*recomputed, clips_, true);
            VERIFY_NO_FAULT(
                normMismatch(floatsOf(allGradients(*recomputed)), floatsOf(allGradients(*kept)), 1e-5));
        }
    }

    void handWrittenGradientsEqualAtensWithDropout_data() { addDeviceRows(); }
    void handWrittenGradientsEqualAtensWithDropout() {
        FETCH_DEVICE();
        const Json dropouts = {{"activation_dropout", 0.2},
                               {"hidden_dropout", 0.3},
                               {"feat_proj_dropout", 0.1},
                               {"conformer_conv_dropout", 0.2},
                               {"final_dropout", 0.1}};
        for (const char* name : {"group", "layer, aligned", "conformer, aligned"}) {
            const auto own = loadNetwork(scratch_ / name, device, dropouts);
            const auto plain =
                loadNetwork(scratch_ / name, c10::kCPU, dropouts, {},
                            [](KernelTable& kernels) { kernels = reference::kernelsFor(c10::kCPU); });
            // The second micro-batch adds to what the first has overwritten.
            for (int microBatch = 0; microBatch < 2; ++microBatch) {
                backpropagate(*own, clips_, false);
            }
            backpropagate(*plain, clips_, false);
            VERIFY_NO_FAULT(
                normMismatch(floatsOf(allGradients(*own) / 2), floatsOf(allGradients(*plain)), 3e-4));
        }
    }

    void eachTensorInHalfPrecisionIsNearHfsFp32_data() { addDeviceRows(); }
    void eachTensorInHalfPrecisionIsNearHfsFp32() {
        FETCH_DEVICE();
        std::string faults;
        for (const char* name : {"group", "layer", "group, aligned", "layer, aligned", "layer, wavlm",
                                 "layer, adapters", "conformer, aligned"}) {
            const Tensors expected = readTensors(scratch_ / name / "expected");
            // Some dozens of roundings to 8 and to 11 bits.
            for (const auto& [precision, tolerance] :
                 {std::pair(Precision::Bf16, 0.1), std::pair(Precision::Fp16, 0.015)}) {
                const auto half =
                    loadNetwork(scratch_ / name, device, Json::object(), {.precision = precision});
                const auto actual = resultsOf(half->network, backpropagate(*half, clips_, false));
                QVERIFY(
                    !normMismatch(floatsOf(actual.at("logits")), expected.at("logits").values, 1e-5).empty());
                for (const auto& [key, tensor] : expected) {
                    // The gradients of WavLM's gates are sums that nearly cancel. In an adapter, a rounding
                    // can move one of its few units across the ReLU's kink.
                    const bool isTouchy = key.find("gru_rel_pos") != std::string::npos ||
                                          key.find("adapter_layer") != std::string::npos;
                    const double allowed = isTouchy ? 5 * tolerance : tolerance;
                    const std::string fault = normMismatch(floatsOf(actual.at(key)), tensor.values, allowed);
                    // The true gradient of the keys' bias is zero.
                    if (!fault.empty() && !isKeyBias(key)) {
                        faults +=
                            fmt::format("{} in {}: {} is {}\n", name, Json(precision).dump(), key, fault);
                    }
                }
            }
        }
        VERIFY_NO_FAULT(faults);
    }

    void aBlockMustClaimExactlyTheTensorsOfItsLayout() {
        const KernelTable kernels = reference::kernelsFor(testDevice(false));
        for (const auto& [name, variant] : modelVariants()) {
            const ModelConfig config(
                with(readJsonObject(scratch_ / name / "config.json"), {{kLowRankKey, 2}}), name);
            const auto errorWith = [&](const BlockLayout& layout) -> std::string {
                try {
                    makeBlock({0, layout, config, kernels, /*trainable=*/true, at::kFloat}, /*blank=*/0);
                } catch (const std::logic_error& error) {
                    return error.what();
                }
                return {};
            };
            for (const BlockLayout& layout : layOutNetwork(config)) {
                VERIFY_NO_FAULT(errorWith(layout));
                BlockLayout longer = layout;
                longer.tensors.push_back({"stray", {1}});
                VERIFY_CONTAINS(errorWith(longer), "does not use its tensor stray");
                for (size_t i = 0; i < layout.tensors.size(); ++i) {
                    BlockLayout mistyped = layout;
                    mistyped.tensors[i].name += "x";
                    VERIFY_CONTAINS(errorWith(mistyped), "has no tensor " + layout.tensors[i].name);
                }
            }
        }
    }

    void zeroStage3HoldsTwoBlocksEvenWithoutCheckpointing() {
        BlockList blocks;
        std::set<const void*> buffers;
        std::vector<int64_t> boundAtOnce;
        const auto look = [&] {
            boundAtOnce.push_back(0);
            for (const Block* block : blocks) {
                if (const void* memory = block->weights().storage().data()) {
                    buffers.insert(memory);
                    ++boundAtOnce.back();
                }
            }
        };
        const auto spy = [&look](KernelTable& kernels) {
            kernels.attention = [&look, attention = kernels.attention](const Attention& call) {
                look();
                const Differentiable attended = attention(call);
                return Differentiable{attended.output, [&look, attended](const at::Tensor& gradient) {
                                          look();
                                          return attended.backward(gradient);
                                      }};
            };
        };
        const auto rig =
            loadNetwork(scratch_ / "group", testDevice(false), Json::object(), {.zeroStage = 3}, spy);
        blocks = rig->network.blocks();
        backpropagate(*rig, clips_, /*recompute=*/false);
        // Three layers, there and back. The second buffer is the one that the next block is gathered into.
        QCOMPARE(boundAtOnce, std::vector<int64_t>(6, 1));
        QCOMPARE(buffers.size(), 2);
        const auto whole = loadNetwork(scratch_ / "group", testDevice(false));
        backpropagate(*whole, clips_, false);
        QVERIFY(at::equal(allGradients(*rig), allGradients(*whole)));
    }

    void hfGivesOurLogitsFromAFolderThatWeSaved() {
        Json clips = Json::array();
        for (size_t i = 0; i < clips_.size(); ++i) {
            clips.push_back({{"audio", files_[i].audio}, {"labels", clips_[i].labels}});
        }
        Json questions = Json::array();
        std::map<fs::path, std::vector<float>> ours;
        for (const std::string name :
             {"group", "layer", "group, hubert", "layer, wavlm", "layer, adapters", "conformer, adapter"}) {
            const fs::path saved = scratch_ / ("saved " + name);
            fs::create_directory(saved);
            writeTinyVocabulary(saved);
            ModelDescription description = ModelDescription::load(scratch_ / name);
            description.vocabulary = Vocabulary::load(saved, std::nullopt).value();
            description.save(saved);
            const auto network = loadNetwork(scratch_ / name, testDevice(false));
            network->state.saveWeights(saved / kWeightsFile);
            ours[saved / "hf logits"] = floatsOf(logitsOf(*network, clips_));
            questions.push_back(
                {{"op", "gradients"}, {"folder", saved}, {"clips", clips}, {"output", saved / "hf logits"}});
        }
        askOracle("wav2vec2.py", questions);
        for (const auto& [file, logits] : ours) {
            VERIFY_NO_FAULT(normMismatch(logits, readTensors(file).at("logits").values));
        }
    }

    void bothSpellingsOfTheWeightNormLoadAlike() {
        const fs::path old = scratch_ / "old";
        fs::copy(scratch_ / "group", old);
        Tensors renamed;
        for (const auto& [name, tensor] : readTensors(old / "model.safetensors")) {
            // Old names, and those of a bare model.
            const QString oldName = QString::fromStdString(name)
                                        .replace("parametrizations.weight.original0", "weight_g")
                                        .replace("parametrizations.weight.original1", "weight_v")
                                        .remove("wav2vec2.");
            renamed[oldName.toStdString()] = tensor;
        }
        QVERIFY(renamed.contains("encoder.pos_conv_embed.conv.weight_g"));
        writeTensors(old / "model.safetensors", renamed);
        const c10::Device cpu = testDevice(false);
        QVERIFY(at::equal(logitsOf(*loadNetwork(old, cpu), clips_),
                          logitsOf(*loadNetwork(scratch_ / "group", cpu), clips_)));

        renamed.erase("encoder.pos_conv_embed.conv.weight_g");
        writeTensors(old / "model.safetensors", renamed);
        VERIFY_CONTAINS(inputErrorOf([&] { loadNetwork(old, cpu); }), "pos_conv_embed.conv.weight_g");
    }
};

WAVTUNE_TEST_SUITE(NetworkTest)

}  // namespace wavtune::test

#include "network_test.moc"
