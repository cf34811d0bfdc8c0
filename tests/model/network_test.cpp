#include <numeric>

#include <ATen/ATen.h>

#include "core/data/dataset.h"
#include "model/engine/stage_walk.h"
#include "tests/model/test_devices.h"
#include "tests/support/hf_clips.h"
#include "tests/support/suite.h"
#include "tests/support/tiny_model.h"

namespace wavtune::test {
namespace {

constexpr RandomKey kUpdateKey(7);

std::vector<float> floatsOf(const at::Tensor& tensor) {
    const at::Tensor flat = tensor.cpu().contiguous().view(-1);
    return {flat.data_ptr<float>(), flat.data_ptr<float>() + flat.numel()};
}

std::unique_ptr<Network> loadNetwork(const fs::path& folder, c10::Device device,
                                     const Json& changes = Json::object()) {
    Json json = readJsonObject(folder / "config.json");
    json.update(changes);
    const ModelConfig config(json, "config.json");
    std::vector<int64_t> headRows(config.classes);
    std::iota(headRows.begin(), headRows.end(), 0);
    auto network = std::make_unique<Network>(config, 0, device, Trained::Everything);
    network->load(InitialWeights(folder, config, headRows, RandomKey()));
    return network;
}

at::Tensor allGradients(const Network& network) {
    std::vector<at::Tensor> buffers;
    for (const Stage* stage : network.stages()) {
        buffers.push_back(stage->gradients());
    }
    return at::cat(buffers);
}

}  // namespace

class NetworkTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    std::vector<Clip> files_;
    std::vector<LoadedClip> clips_;
    const std::map<std::string, Json> changesByModel_ = {
        {"group", Json::object()},
        {"layer", Json::object()},
        {"group, masked", {{"mask_time_prob", 0.3}, {"mask_feature_prob", 0.3}}},
        {"layer, masked", {{"mask_time_prob", 0.3}}},
        {"layer, odd",
         {{"conv_dim", {7, 9, 5}},
          {"conv_kernel", {12, 3, 9}},
          {"conv_stride", {10, 4, 4}},
          {"num_attention_heads", 3},
          {"num_conv_pos_embeddings", 7},
          {"num_conv_pos_embedding_groups", 3},
          {"hidden_act", "relu"},
          {"feat_extract_activation", "gelu_new"},
          {"layer_norm_eps", 0.01},
          {"do_stable_layer_norm", false}}},
    };

    Boundary backpropagate(const Network& network, const std::vector<LoadedClip>& clips,
                           bool recompute) const {
        const Pass pass(clips, network.config(), network.device(), /*meanLoss=*/true, kUpdateKey);
        return walkForwardAndBack(network.stages(), pass, recompute, [](const Stage&) {});
    }

    static at::Tensor logitsOf(const Network& network, const std::vector<LoadedClip>& clips) {
        return walkForward(network.stages(),
                           Pass(clips, network.config(), network.device(), true, std::nullopt))[kLogits];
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
        Json described;
        for (const auto& [name, changes] : changesByModel_) {
            Json config =
                tinyConfig(name.starts_with("group") ? ModelStyle::GroupNorm : ModelStyle::LayerNorm);
            config.update(changes);
            described = Json::array();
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
        for (size_t i = 0; i < files_.size(); ++i) {
            clips_.push_back({std::ssize(clips_), decodeClip(files_[i]), described[i]["labels"]});
            normaliseLoudness(clips_.back().samples);
        }
    }

    void logitsLossAndEveryGradientEqualHfs_data() { addDeviceRows(); }
    void logitsLossAndEveryGradientEqualHfs() {
        FETCH_DEVICE();
        std::string faults;
        for (const auto& [name, changes] : changesByModel_) {
            const auto network = loadNetwork(scratch_ / name, device);
            const Boundary output = backpropagate(*network, clips_, /*recompute=*/false);
            std::map<std::string, at::Tensor> actual = {{"logits", output[kLogits]},
                                                        {"losses", output[kClipLosses]}};
            for (const Stage* stage : network->stages()) {
                for (const TensorLayout& tensor : stage->layout().tensors) {
                    actual[tensor.name] = viewOf(tensor, stage->gradients());
                }
            }
            const Tensors expected = readTensors(scratch_ / name / "expected");
            QCOMPARE(actual.size(), expected.size());
            for (const auto& [key, tensor] : expected) {
                if (gpu && key.ends_with("k_proj.bias")) {
                    // Its true gradient is zero, and a GPU's rounding noise is above the 1e-7 that a CPU
                    // keeps to.
                    QVERIFY(actual.at(key).norm().item<double>() < 1e-6);
                    continue;
                }
                const std::string fault = normMismatch(floatsOf(actual.at(key)), tensor.values);
                faults += fault.empty() ? "" : fmt::format("{}: {} is {}\n", name, key, fault);
            }
        }
        VERIFY_NO_FAULT(faults);
    }

    void aClipsLogitsDoNotDependOnItsBatchMates_data() { addDeviceRows(); }
    void aClipsLogitsDoNotDependOnItsBatchMates() {
        FETCH_DEVICE();
        const LoadedClip shortClip{0, speak("cat", 16'000), {5}};
        const LoadedClip longClip{1, speak("a dog and a fish", 240'000), {5}};
        for (const char* name : {"group", "layer"}) {
            const auto network = loadNetwork(scratch_ / name, device);
            const std::vector<float> alone = floatsOf(logitsOf(*network, {shortClip}));
            VERIFY_NO_FAULT(normMismatch(floatsOf(logitsOf(*network, {shortClip, longClip}).slice(0, 0, 49)),
                                         alone, 1e-5));
            VERIFY_NO_FAULT(
                normMismatch(floatsOf(logitsOf(*network, {longClip, shortClip}).slice(0, -49)), alone, 1e-5));
        }
    }

    void eachDropoutActsInTrainingOnlyAndIsRedrawnAlike_data() { addDeviceRows(); }
    void eachDropoutActsInTrainingOnlyAndIsRedrawnAlike() {
        FETCH_DEVICE();
        const std::vector<float> plain = floatsOf(logitsOf(*loadNetwork(scratch_ / "group", device), clips_));
        for (const char* dropout : {"attention_dropout", "activation_dropout", "hidden_dropout",
                                    "feat_proj_dropout", "final_dropout"}) {
            const auto kept = loadNetwork(scratch_ / "group", device, {{dropout, 0.3}});
            const auto recomputed = loadNetwork(scratch_ / "group", device, {{dropout, 0.3}});
            VERIFY_NO_FAULT(normMismatch(floatsOf(logitsOf(*kept, clips_)), plain, 0));
            QVERIFY2(!normMismatch(floatsOf(backpropagate(*kept, clips_, false)[kLogits]), plain).empty(),
                     dropout);
            backpropagate(*recomputed, clips_, true);
            VERIFY_NO_FAULT(
                normMismatch(floatsOf(allGradients(*recomputed)), floatsOf(allGradients(*kept)), 1e-5));
        }
    }

    void eachStageIsHandedOverBeforeTheWalkGoesOn() {
        const auto network = loadNetwork(scratch_ / "group", testDevice(false));
        const StageList stages = network->stages();
        for (const auto& clips : {std::vector<LoadedClip>(), clips_}) {
            StageList handed;
            std::vector<int64_t> withGradients;
            const Pass pass(clips, network->config(), network->device(), true, kUpdateKey);
            walkForwardAndBack(stages, pass, false, [&](const Stage& stage) {
                handed.insert(handed.begin(), &stage);
                withGradients.push_back(std::ranges::count_if(
                    stages, [](const Stage* one) { return one->gradients().any().item<bool>(); }));
            });
            QCOMPARE(handed, stages);
            QCOMPARE(withGradients,
                     clips.empty() ? std::vector<int64_t>(6) : std::vector<int64_t>({1, 2, 3, 4, 5, 6}));
        }
    }

    void hfGivesOurLogitsFromAFolderThatWeSaved() {
        Json clips = Json::array();
        for (size_t i = 0; i < clips_.size(); ++i) {
            clips.push_back({{"audio", files_[i].audio}, {"labels", clips_[i].labels}});
        }
        Json questions = Json::array();
        std::map<fs::path, std::vector<float>> ours;
        for (const std::string name : {"group", "layer"}) {
            const fs::path saved = scratch_ / ("saved " + name);
            fs::create_directory(saved);
            writeTinyVocabulary(saved);
            ModelDescription description = ModelDescription::load(scratch_ / name);
            description.vocabulary = Vocabulary::load(saved, std::nullopt).value();
            description.save(saved);
            const auto network = loadNetwork(scratch_ / name, testDevice(false));
            network->save(saved / kWeightsFile);
            ours[saved / "heard"] = floatsOf(logitsOf(*network, clips_));
            questions.push_back(
                {{"op", "gradients"}, {"folder", saved}, {"clips", clips}, {"output", saved / "heard"}});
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
