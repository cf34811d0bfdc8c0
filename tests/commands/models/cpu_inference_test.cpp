#include "core/train/run/predictions.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class CpuInferenceTest : public QObject {
    Q_OBJECT

    Workbench bench_;

    Json scoring(const std::string& name, const Json& changes = Json::object()) const {
        return with({{"model_name_or_path", bench_.model},
                     {"eval_file", bench_.corpus},
                     {"output_dir", bench_ / name},
                     {"devices", "cpu"}},
                    changes);
    }

    std::vector<Prediction> predict(const std::string& name, const Json& changes,
                                    const std::string& variable = "A=") const {
        runWavtune(commandLine("eval", scoring(name, changes)), {"env", variable, wavtuneProgram().front()});
        return readPredictions(bench_ / name / "predictions.jsonl");
    }

private slots:
    void itNeedsNoLibTorchAndAgreesWithIt() {
        const std::vector<Prediction> own = predict("own", Json::object(), "WAVTUNE_TORCH_DIR=/nowhere");
        const std::vector<Prediction> byTorch = predict("aten", {{"kernels", "aten"}});
        QCOMPARE(own.size(), 20);
        for (size_t clip = 0; clip < own.size(); ++clip) {
            QCOMPARE(own[clip].predictedText, byTorch.at(clip).predictedText);
            QVERIFY(std::abs(own[clip].loss.value() / byTorch[clip].loss.value() - 1) < 1e-5);
        }
    }

    void int8IsCloseToFp32() {
        const double drift = scorePredictions(predict("int8", {{"precision", "int8"}})).loss /
                                 scorePredictions(readPredictions(bench_ / "own/predictions.jsonl")).loss -
                             1;
        QVERIFY(drift != 0 && std::abs(drift) < 0.02);
    }

    void int8IsRefusedWhereItCannotRun() {
        for (const Arguments& arguments :
             {commandLine("train", bench_.run("trained", {{"precision", "int8"}})),
              commandLine("plan", bench_.run("trained", {{"precision", "int8"}})),
              commandLine("eval", scoring("ranks", {{"precision", "int8"}, {"devices", "cpu:2"}}))}) {
            VERIFY_CONTAINS(runWavtune(arguments).err, "--precision int8 is only for");
        }
    }

    void aCpuWithBf16TrainsInItAndScoresInFp32() {
        const std::string claim = "WAVTUNE_CPU_HAS_BF16=1";
        VERIFY_CONTAINS(
            runWavtune(commandLine("plan", bench_.run("planned")), {"env", claim, wavtuneProgram().front()})
                .out,
            "bf16, as this CPU has it");
        QCOMPARE(predict("scored", Json::object(), claim).front().loss.value(),
                 readPredictions(bench_ / "own/predictions.jsonl").front().loss.value());
    }
};

WAVTUNE_TEST_SUITE(CpuInferenceTest)

}  // namespace wavtune::test

#include "cpu_inference_test.moc"
