#include <numeric>

#include <fmt/format.h>

#include <QRegularExpression>

#include "core/base/folders.h"
#include "core/base/format.h"
#include "core/speech/weights/weight_store.h"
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

    /// wavtune's transcripts of some clips, and then those by each of the oracle's `programs`.
    std::string disagreementOn(const std::string& name, const std::vector<std::string>& programs) const {
        Arguments arguments = {"transcribe", "--model_name_or_path", bench_ / name, "--devices=cpu"};
        std::vector<std::string> audio;
        for (int clip = 0; clip < 6; ++clip) {
            arguments.push_back(audio.emplace_back(bench_ / fmt::format("corpus/clip{}.wav", clip)));
        }
        const std::string ours = runWavtune(arguments).out;
        Json questions = Json::array();
        for (const std::string& program : programs) {
            questions.push_back({{"op", program + "_texts"}, {"folder", bench_ / name}, {"audio", audio}});
        }
        for (size_t i = 0; const Json& texts : askOracle("exported_models.py", questions)) {
            const std::string theirs =
                fmt::format("{}\n", fmt::join(texts.get<std::vector<std::string>>(), "\n"));
            if (const std::string& program = programs[i++];
                theirs != ours || ours.size() < 3 * audio.size()) {
                return fmt::format("wavtune:\n{}{}:\n{}", ours, program, theirs);
            }
        }
        return "";
    }

    /// As ELAN starts it.
    Outcome recognise(const std::string& segments, const fs::path& output) const {
        const QString description = QString::fromStdString(readFile(bench_ / "whole/recognizer.cmdi", kMiB));
        const fs::path parameters = bench_.write(
            "call.xml",
            fmt::format(
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<PARAM>\n<param "
                "name=\"source\">{}/R&amp;D.wav</param>\n"
                "<param name=\"segments\">{}</param>\n<param name=\"transcript\">{}</param>\n</PARAM>\n",
                bench_.path().native(), segments, output.native()));
        const std::string command =
            QRegularExpression("runLinux=\"([^\"]*)").match(description).captured(1).toStdString();
        return runWavtune({bench_ / "whole", parameters, siblingProgram("")},
                          {"sh", "-c", "cd $0 && PATH=$2 " + command + " <$1"});
    }

private slots:
    void initTestCase() {
        train(bench_.run("secret-run", {{"eval_holdout", 0.2}, {"max_steps", 150}, {"learning_rate", 5e-3}}));
        QCOMPARE(runWavtune({"lm", run_}).status, 0);
        bench_.write("secret-run/best/notes.txt", "a note");
    }

    void theFolderHoldsTheModelAndNothingPrivate() {
        const Outcome outcome = exportTo("whole", {"--onnx", "--json"});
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
        QCOMPARE(names, (std::set<std::string>{"README.md", "config.json", "model.safetensors",
                                               "preprocessor_config.json", "tokenizer_config.json",
                                               "vocab.json", "export.json", "model.onnx", "model.int8.onnx",
                                               "tokens.txt", "recognizer.cmdi"}));
        QCOMPARE(Json::parse(outcome.out)["eval_cer"].get<double>(),
                 readJsonObject(run_ / "best/eval_results.json")["eval_cer"].get<double>());
        const Json scores = Json::parse(outcome.out)["scores"];
        QVERIFY(scores["model.onnx"]["eval_cer"] == scores["model.safetensors"]["eval_cer"]);
        const double drift = scores["model.int8.onnx"]["eval_loss"].get<double>() /
                                 scores["model.onnx"]["eval_loss"].get<double>() -
                             1;
        QVERIFY(drift != 0 && std::abs(drift) < 0.02);
        VERIFY_CONTAINS(readFile(bench_ / "whole/README.md", kMiB), "| `model.int8.onnx` | WER");
        VERIFY_CONTAINS(readFile(bench_ / "whole/README.md", kMiB),
                        countOf(std::ssize(heldOut), "held-out clip"));
    }

    void otherProgramsGiveTheSameTranscripts() {
        VERIFY_NO_FAULT(disagreementOn("whole", {"pipeline", "onnx", "sherpa"}));
    }

    void aQuickStartModelRunsInOnnxRuntime() {
        writeTinyModel(bench_ / "conformer", tinyConfig(ModelStyle::Conformer));
        train(bench_.run("quick", {{"model_name_or_path", bench_ / "conformer"},
                                   {"conv_head_size", 16},
                                   {"freeze_layers", 2},
                                   {"keep_layers", 2},
                                   {"max_steps", 80},
                                   {"learning_rate", 1e-2}}));
        QCOMPARE(runWavtune({"export", bench_ / "quick", "--output_dir", bench_ / "quick-export", "--onnx"})
                     .status,
                 0);
        VERIFY_NO_FAULT(disagreementOn("quick-export", {"onnx"}));
    }

    void elanGetsATier() {
        writeAudio(bench_ / "R&D.wav", speak("cat book dog", 48'000));
        const fs::path tier = bench_ / "tier.xml";
        const Outcome outcome = recognise("", tier);
        QVERIFY2(outcome.out.ends_with("\nRESULT: DONE.\n") && outcome.out.starts_with("PROGRESS: "),
                 outcome.err.c_str());
        QVERIFY(QString::fromStdString(readFile(tier, kMiB)).contains(QRegularExpression("<v>\\w")));

        const fs::path segments = bench_.write("segments.xml",
                                               "<TIER columns='x'><span start='2' end='2.5'><v/></span><span "
                                               "start='0.25' end='1'><v/></span></TIER>");
        QCOMPARE(recognise(segments, tier).status, 0);
        const QString filled = QString::fromStdString(readFile(tier, kMiB));
        QCOMPARE(filled.count("<span"), 2);
        QVERIFY(filled.contains(QRegularExpression("start=.0.250. end=.1.000.>\\s*<v>\\w")));
        // Someone's own file is never replaced.
        QVERIFY(recognise("", segments).out.ends_with("choose a new file\nRESULT: FAILED.\n"));
    }

    void int8WeightsAreSmallAndRunInInt8() {
        const Outcome outcome = exportTo("bytes", {"--weights", "int8", "--json"});
        const auto store = speech::openModelWeights(bench_ / "bytes");
        Tensors stored;
        for (const auto& [name, shape] : store->shapes()) {
            stored[name] = {shape, std::vector<float>(std::reduce(shape.begin(), shape.end(), int64_t{1},
                                                                  std::multiplies()))};
            store->read(name, stored[name].values);
        }
        // A value is off by at most half of 1 / 127 of the largest near it.
        VERIFY_NO_FAULT(weightMismatch(stored, bench_.weightsOf("secret-run/best"), 0x1p-7));
        QVERIFY(100 * fs::file_size(bench_ / "bytes/model.int8.safetensors") <
                50 * fs::file_size(run_ / "best/model.safetensors"));
        const auto lossIn = [&](const char* precision) {
            return Json::parse(runWavtune({"eval", run_, "--model_name_or_path", bench_ / "bytes",
                                           "--precision", precision, "--json"})
                                   .out)
                .at("eval_loss")
                .get<double>();
        };
        QCOMPARE(Json::parse(outcome.out).at("eval_loss").get<double>(), lossIn("int8"));
        QVERIFY(lossIn("int8") != lossIn("fp32"));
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
        QCOMPARE(readJsonObject(bench_ / "decoding/export.json")["scores"]["model.safetensors"]["eval_cer"]
                     .get<double>(),
                 readJsonObject(run_ / "best/eval_results.json")["eval_cer"].get<double>());
    }

    void onlyTheVerySameExportCountsAsDone() {
        QCOMPARE(exportTo("decoding", {"--with_language_model"}).status, 0);
        const fs::path text = bench_.write("text.txt", "cat dog\ndog book\n");
        QCOMPARE(runWavtune({"lm", run_, "--ngram_text", text, "--overwrite_output_dir"}).status, 0);
        fs::remove(run_ / "language_model/.off");
        VERIFY_CONTAINS(exportTo("decoding", {"--with_language_model"}).err, "is not an empty folder");
        fs::remove(bench_ / "half/model.safetensors");
        VERIFY_CONTAINS(exportTo("half", {"--weights", "fp16"}).err, "is not an empty folder");
    }

    void theCardOwnsUpToScoresOnTrainingData() {
        train(bench_.run("seen", {{"eval_file", bench_.corpus}, {"max_steps", 1}}));
        fs::create_directory(bench_ / "own");
        fs::permissions(bench_ / "own", fs::perms::owner_all);
        QCOMPARE(runWavtune({"export", bench_ / "seen", "--output_dir", bench_ / "own"}).status, 0);
        const std::string card = readFile(bench_ / "own/README.md", kMiB);
        VERIFY_CONTAINS(card, "trained on 20 of them");
        QVERIFY(card.find("held-out") == std::string::npos);
        QCOMPARE(fs::status(bench_ / "own").permissions(), fs::perms::owner_all);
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
