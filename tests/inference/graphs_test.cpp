#include <numeric>

#include "core/speech/audio/audio.h"
#include "core/speech/network/graph_builder.h"
#include "core/speech/onnx/onnx_files.h"
#include "core/train/batching/clip_loader.h"
#include "model/inference/engine.h"
#include "tests/support/fixtures.h"
#include "tests/support/model_variants.h"
#include "tests/support/suite.h"

namespace wavtune::test {

/// Every family's graph against HF: in the engine, and as ONNX in ONNX Runtime.
class GraphsTest : public QObject {
    Q_OBJECT

    using Logits = std::vector<std::vector<float>>;  ///< by clip
    using enum config::Precision;

    Scratch scratch_;
    std::vector<std::string> audio_;
    std::map<std::string, Logits> expected_;

    Logits runEngine(const std::string& name, config::Precision precision, int64_t threads) const {
        const ModelConfig config(readJsonObject(scratch_ / name / "config.json"), name);
        std::vector<int64_t> rows(config.classes);
        std::iota(rows.begin(), rows.end(), 0);
        const InitialWeights weights(openModelWeights(scratch_ / name), name, config, rows, RandomKey());
        const inference::Engine engine(speech::graph::describeNetwork(config, weights), precision);
        Logits logits;
        for (const std::string& file : audio_) {
            std::vector<float> samples = decodeAudio(file);
            const std::vector<float> features = config.architecture->featuresOf(samples);
            normalizeToZeroMeanUnitVariance(samples);
            logits.push_back(engine.run(config.takesSamples() ? samples : features, threads));
        }
        return logits;
    }

    std::string mismatchOf(const std::string& name, const Logits& actual, double tolerance) const {
        std::string faults;
        for (size_t clip = 0; clip < audio_.size(); ++clip) {
            const std::string fault = normMismatch(actual.at(clip), expected_.at(name)[clip], tolerance);
            faults += fault.empty() ? "" : fmt::format("{}, clip {}: {}\n", name, clip, fault);
        }
        return faults;
    }

private slots:
    void initTestCase() {
        // From a few frames to more than one tile of them.
        for (const int64_t samples : {1300, 9001, 90'000}) {
            writeAudio(audio_.emplace_back(scratch_ / fmt::format("{}.wav", samples)),
                       speak("a quick fox", samples));
        }
        Json questions = Json::array();
        for (const auto& [name, config] : modelVariants()) {
            questions.push_back({{"op", "make"}, {"folder", scratch_ / name}, {"config", config}});
            questions.push_back({{"op", "hf_logits"}, {"folder", scratch_ / name}, {"audio", audio_}});
        }
        const Json answers = askOracle("exported_models.py", questions);
        for (const auto& [name, config] : modelVariants()) {
            expected_.emplace(name, answers.at(2 * expected_.size() + 1));
        }
    }

    void theEngineGivesHfsLogits() {
        for (const auto& [name, logits] : expected_) {
            VERIFY_NO_FAULT(mismatchOf(name, runEngine(name, Fp32, 1), 1e-4));
            VERIFY_NO_FAULT(mismatchOf(name, runEngine(name, Fp32, 5), 1e-4));
        }
    }

    void int8IsCloseAndTheSameOnAnyNumberOfThreads() {
        for (const auto& [name, logits] : expected_) {
            VERIFY_NO_FAULT(mismatchOf(name, runEngine(name, Int8, 1), 0.1));
            QVERIFY2(runEngine(name, Int8, 1) == runEngine(name, Int8, 5), name.c_str());
        }
    }

    void bf16IsClose() {
        if (!inference::multipliesBf16()) {
            QSKIP("oneDNN has bf16 only with AVX-512");
        }
        for (const auto& [name, logits] : expected_) {
            VERIFY_NO_FAULT(mismatchOf(name, runEngine(name, Bf16, 1), 0.05));
        }
    }

    void onnxRuntimeGivesHfsLogits() {
        const std::vector<std::pair<speech::OnnxFile, double>> forms = {
            {{"whole.onnx"}, 1e-4},
            {{"int8.onnx", true}, 0.1},
            {{.path = "apart.onnx", .mostInlineBytes = 0}, 1e-4}};
        Json questions = Json::array();
        for (const auto& [name, logits] : expected_) {
            for (auto [file, tolerance] : forms) {
                questions.push_back({{"op", "onnx_logits"},
                                     {"folder", scratch_ / name},
                                     {"file", file.path},
                                     {"audio", audio_}});
                file.path = scratch_ / name / file.path;
                speech::writeOnnx(scratch_ / name, "", file);
            }
            QVERIFY(fs::file_size(scratch_ / name / "apart.onnx.data") > 0);
        }
        const Json answers = askOracle("exported_models.py", questions);
        for (size_t answer = 0; const auto& [name, logits] : expected_) {
            for (const auto& [file, tolerance] : forms) {
                VERIFY_NO_FAULT(mismatchOf(name, answers.at(answer++), tolerance));
            }
        }
    }
};

WAVTUNE_TEST_SUITE(GraphsTest)

}  // namespace wavtune::test

#include "graphs_test.moc"
