#include "core/config/options.h"
#include "core/eval/decoding/decoder.h"
#include "core/eval/logits/stored_logits.h"
#include "tests/commands/workbench.h"
#include "tests/core/eval/made_up_frames.h"

namespace wavtune::test {

/// The best model, and the language model that serves it.
class KeptModelsTest : public QObject {
    Q_OBJECT

    Workbench bench_;

    /// Against transcripts that it is not taught, the model gets worse as it learns.
    fs::path writeUnlikeClips(const std::string& text) const {
        writeAudio(bench_ / "unlike.wav", speak("cat", 7000));
        return writeManifest(bench_ / "unlike.jsonl", {{bench_ / "unlike.wav", text}});
    }

    /// A run whose model predicts "the cut" for one clip, and nearly "the cat".
    fs::path runThatPredicted(const std::string& name, const std::string& reference, bool isTrainedOn = false,
                              const char* evalFile = "dev.csv") const {
        const RunFolder run(bench_ / name);
        bench_.write(name + "/run.json", toLine({{"eval_file", evalFile}, {"do_train", true}}));
        for (const char* model : {"best", "checkpoint-2", "averaged/step-2"}) {
            fs::create_directories(run.root() / model);
        }
        const std::vector<Prediction> predictions = {
            {.audio = "/a.wav", .text = reference, .predictedText = "the cut", .isTrainedOn = isTrainedOn}};
        const LogProbs frames = framesSaying("the|c?t", {{'u', 0.6}, {'a', 0.4}});
        writePredictions(run.predictions(), predictions);
        writeLogits(logitsFileOf(run.predictions()), predictions, lettersVocabulary(), kMadeUpFrameSeconds,
                    [&frames](int64_t) { return framesOf(frames); });
        return run.root();
    }

    Outcome makeLanguageModel(const fs::path& run) const {
        return runWavtune(
            {"lm", run, "--ngram_text", bench_.write("text.txt", "see the cat run\nthe cat ran\n")});
    }

    static bool decodesGreedily(const fs::path& model, const Json& named = {}) {
        Options options;
        options.set("language_model", named);
        RecordingReporter reporter;
        return Decoder::fromSettings(RunSettings(options).decoding, model, lettersVocabulary(), reporter)
            .isGreedy();
    }

private slots:
    void theOldBestIsScoredAgainOnChangedData() {
        const Json options = {{"eval_file", writeUnlikeClips("zyxw")},
                              {"eval_steps", 7},
                              {"metric_for_best_model", "loss"},
                              {"learning_rate", 0.01},
                              {"lr_scheduler_type", "constant"},
                              {"per_device_train_batch_size", 3},
                              {"devices", "cpu:2"},
                              {"zero_stage", 3},
                              {"max_steps", 60},
                              {"save_steps", 60}};
        const RunFolder run(bench_ / "edited");
        train(bench_.run("edited", options));
        fs::copy(run.root(), bench_ / "unedited", fs::copy_options::recursive);
        train(bench_.run("unedited", with(options, {{"resume_from_checkpoint", true}, {"max_steps", 63}})));
        const Tensors best = bench_.weightsOf("edited/best");
        const Json before = readJsonObject(RunFolder(run.best()).evalResults());
        QVERIFY(before["step"] < 56);

        writeUnlikeClips("zyxv");
        train(bench_.run("edited", with(options, {{"resume_from_checkpoint", true}, {"max_steps", 63}})));
        QVERIFY(bench_.weightsOf("edited/best") == best);
        QVERIFY(bench_.weightsOf("edited") == bench_.weightsOf("unedited"));
        const Json after = readJsonObject(RunFolder(run.best()).evalResults());
        const Json alone = Json::parse(
            runWavtune({"eval", "--model_name_or_path", run.best(), "--eval_file", bench_ / "unlike.jsonl",
                        "--output_dir", bench_ / "alone", "--devices", "cpu", "--json"})
                .out);
        QVERIFY(after["step"] == before["step"] && after["eval_loss"] != before["eval_loss"]);
        QVERIFY(std::abs(after["eval_loss"].get<double>() / alone["eval_loss"].get<double>() - 1) < 1e-5);
        const Json shown = Json::parse(runWavtune({"status", run.root(), "--json"}).out)["best"];
        QVERIFY(shown["step"] == after["step"] && shown["eval_loss"] == after["eval_loss"]);
    }

    void aLabelColumnDoesNotMakeAClassifier() {
        const fs::path table =
            bench_.write("corpus/labelled.csv", "path,text,label\nclip0.wav,cat,x\nclip1.wav,dog,y\n");
        const Outcome outcome =
            train(bench_.run("labelled", {{"train_file", table}, {"eval_file", table}, {"max_steps", 1}}));
        QCOMPARE(readPredictions(bench_ / "labelled/predictions.jsonl").at(1).label, "y");
        QCOMPARE(outcome.err.find("same class"), std::string::npos);
    }

    void aLanguageModelThatHelpsServesAllModelsOfItsRun() {
        const fs::path run = runThatPredicted("helped", "the cat");
        VERIFY_CONTAINS(makeLanguageModel(run).out, "now decode with it");
        for (const char* model : {"", "best/", "checkpoint-2", "averaged/step-2"}) {
            QVERIFY2(!decodesGreedily(run / model), model);
        }
        fs::create_directory(run / "another model");
        QVERIFY(decodesGreedily(run / "another model"));
    }

    void aLanguageModelStaysOffUnlessItHasHelpedOnHeldOutClips() {
        const fs::path untuned = runThatPredicted("untuned", "");
        for (const fs::path& run : {untuned, runThatPredicted("useless", "the cut"),
                                    runThatPredicted("trained", "the cat", true)}) {
            VERIFY_CONTAINS(makeLanguageModel(run).out, "not switched on");
            QVERIFY(decodesGreedily(run) && decodesGreedily(run / "best"));
            QVERIFY(!decodesGreedily(run, run));
        }
        runThatPredicted("untuned", "the cat");
        QCOMPARE(runWavtune({"lm", untuned, "--language_model", untuned}).status, 0);
        QVERIFY(!decodesGreedily(untuned / "best"));
    }

    void aPackedLanguageModelIsNamedAsSuch() {
        using namespace std::string_view_literals;
        const fs::path file = bench_.write("big.arpa.bz2", "BZh91AY&SY\xC1\0\0\xFF"sv);
        const Outcome outcome =
            runWavtune({"lm", "--language_model", file, "--output_dir", bench_ / "packed"});
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "big.arpa.bz2 is packed with bzip2; unpack it with `bzip2 -dk`");
    }

    void aLanguageModelTooLargeForMemorySaysWhatToDo() {
#ifdef __SANITIZE_ADDRESS__
        QSKIP("the sanitizer's own memory is beyond any limit");
#endif
        const fs::path text = bench_.write("huge.txt", "");
        std::string words;
        for (int word = 0; word < 8'000'000; ++word) {
            words += {static_cast<char>('a' + scramble(word) % 26), word % 40 == 39 ? '\n' : ' '};
        }
        writeFileAtomically(text, words);
        Arguments limited = wavtuneProgram();
        limited.insert(limited.begin(), {"prlimit", fmt::format("--data={}", 48 * kMiB)});
        const Outcome outcome = runWavtune(
            {"lm", "--ngram_text", text, "--ngram_order", "6", "--output_dir", bench_ / "huge"}, limited);
        VERIFY_CONTAINS(outcome.err, "not enough memory for this language model; give less text");
        QCOMPARE(outcome.status, 1);
    }
};

WAVTUNE_TEST_SUITE(KeptModelsTest)

}  // namespace wavtune::test

#include "kept_models_test.moc"
