#include "core/base/folders.h"
#include "core/base/format.h"
#include "core/train/run/predictions.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class ExportTest : public QObject {
    Q_OBJECT

    Workbench bench_{ModelStyle::LayerNorm};
    fs::path run_ = bench_ / "secret-run";

    Outcome exportTo(const std::string& name, const Arguments& more = {}) const {
        Arguments arguments = {"export", run_, "--output_dir", bench_ / name};
        arguments.insert(arguments.end(), more.begin(), more.end());
        return runWavtune(arguments);
    }

private slots:
    void initTestCase() {
        train(bench_.run("secret-run", {{"eval_holdout", 0.2}, {"max_steps", 2}}));
        QCOMPARE(runWavtune({"lm", run_}).status, 0);
        bench_.write("secret-run/best/notes.txt", "a note");
    }

    void theFolderHoldsTheModelAndNothingPrivate() {
        const Outcome outcome = exportTo("whole", {"--json"});
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        QVERIFY(bench_.weightsOf("whole") == bench_.weightsOf("secret-run/best"));
        const std::vector<Prediction> heldOut = readPredictions(run_ / "best/predictions.jsonl");
        std::set<std::string> names;
        for (const fs::path& file : entriesIn(bench_ / "whole")) {
            names.insert(file.filename());
            const std::string content = readFile(file, 64 * kMiB);
            for (const std::string& secret :
                 {bench_.path().native(), std::string("secret"), bench_.corpus.filename().native(),
                  fs::path(heldOut.front().audio).filename().native(), std::string("fish")}) {
                QVERIFY2(content.find(secret) == std::string::npos,
                         (file.native() + " has " + secret).c_str());
            }
        }
        QCOMPARE(names,
                 (std::set<std::string>{"README.md", "config.json", "model.safetensors",
                                        "preprocessor_config.json", "tokenizer_config.json", "vocab.json"}));
        QCOMPARE(Json::parse(outcome.out)["eval_cer"].get<double>(),
                 readJsonObject(run_ / "best/eval_results.json")["eval_cer"].get<double>());
        VERIFY_CONTAINS(readFile(bench_ / "whole/README.md", kMiB),
                        countOf(std::ssize(heldOut), "held-out clip"));
    }

    void halfPrecisionIsHalfAsLargeAndLoadsInHf() {
        QCOMPARE(exportTo("half", {"--weights", "fp16"}).status, 0);
        QVERIFY(100 * fs::file_size(bench_ / "half/model.safetensors") <
                60 * fs::file_size(run_ / "best/model.safetensors"));
        // fp16 rounds to 11 bits.
        VERIFY_NO_FAULT(
            weightMismatch(bench_.weightsOf("half"), bench_.weightsOf("secret-run/best"), 0x1p-11));
        const Prediction first = readPredictions(run_ / "best/predictions.jsonl").front();
        const Json clips = Json::array({{{"audio", first.audio}, {"text", first.text}}});
        const Json loaded =
            askOracle("wav2vec2.py",
                      Json::array({{{"op", "load"}, {"folder", bench_ / "half"}, {"clips", clips}}}))
                .at(0);
        QCOMPARE(loaded["complaints"].dump(), "[]");
        QVERIFY(std::abs(first.loss.value() / loaded["losses"][0].get<double>() - 1) < 1e-2);
    }

    void theLanguageModelComesOnlyIfItIsAskedFor() {
        writeFileAtomically(run_ / "language_model/.off", "");
        VERIFY_CONTAINS(exportTo("decoding", {"--with_language_model"}).err, "wavtune lm");
        fs::remove(run_ / "language_model/.off");
        QCOMPARE(exportTo("decoding", {"--with_language_model"}).status, 0);
        VERIFY_CONTAINS(readFile(bench_ / "decoding/language_model/unigrams.txt", kMiB), "fish");
        QVERIFY(!fs::exists(bench_ / "decoding/language_model/.tuned_clips"));
    }

    void nothingIsReplaced() {
        const fs::path own = bench_.write("taken/README.md", "mine");
        QCOMPARE(exportTo("taken").status, 2);
        QCOMPARE(readFile(own, kMiB), "mine");
        VERIFY_CONTAINS(runWavtune({"export", bench_.model, "--output_dir", bench_ / "new"}).err,
                        "not a run folder");
    }
};

WAVTUNE_TEST_SUITE(ExportTest)

}  // namespace wavtune::test

#include "export_test.moc"
