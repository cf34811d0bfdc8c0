#include "core/train/run/predictions.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class BadInputTest : public QObject {
    Q_OBJECT

    Workbench bench_;

    fs::path spoken(const std::string& name, const std::string& text, int64_t samples) const {
        writeAudio(bench_ / name, speak(text, samples));
        return bench_ / name;
    }

    fs::path modelWith(const std::string& name, const Json& configChanges) const {
        fs::copy(bench_.model, bench_ / name);
        writeJson(bench_ / name / "config.json", with(tinyConfig(ModelStyle::GroupNorm), configChanges));
        return bench_ / name;
    }

private slots:
    void getsOneLineAndStatusTwoAndLeavesNothing_data() {
        QTest::addColumn<QString>("changes");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* name, const Json& changes, const char* cause) {
            QTest::newRow(name) << changes.dump().c_str() << cause;
        };
        const fs::path cut = modelWith("cut", Json::object());
        fs::resize_file(cut / "model.safetensors", fs::file_size(cut / "model.safetensors") / 2);
        row("truncated model", {{"model_name_or_path", cut}}, "cut/model.safetensors");
        row("missing weight", {{"model_name_or_path", modelWith("deep", {{"num_hidden_layers", 4}})}},
            "encoder.layers.3.");
        row("wrong shape", {{"model_name_or_path", modelWith("wide", {{"intermediate_size", 45}})}},
            "[45, 24]");
        row("another family", {{"model_name_or_path", modelWith("bert", {{"model_type", "bert"}})}},
            "model_type");
        row("absurd size", {{"model_name_or_path", modelWith("huge", {{"hidden_size", 1e15}})}},
            "hidden_size");
        row("no model", {{"model_name_or_path", nullptr}}, "--model_name_or_path is required");
        row("empty dataset", {{"train_file", bench_.write("empty.csv", "path,sentence\n")}}, "empty.csv");
        row("no usable row", {{"train_file", bench_.write("gone.csv", "path,sentence\ngone.wav,a\n")}},
            "gone.csv:2");
        row("all too long", {{"max_duration_in_seconds", 0.01}}, "--max_duration_in_seconds");
        row("nothing to evaluate", {{"do_eval", true}}, "--eval_file");
        row("output under a file", {{"output_dir", bench_.corpus / "run"}}, "--output_dir");
        row("unwritable output", {{"output_dir", "/proc/wavtune"}}, "cannot write to /proc/wavtune");
        row("misspelt option", {{"learning_rat", 1}}, "Did you mean --learning_rate?");
        row("bad value", {{"layerdrop", 2}}, "--layerdrop must be at most 1");
        row("no such device", {{"devices", "tpu"}}, "--devices");
        row("not a checkpoint", {{"resume_from_checkpoint", bench_.model}}, "not a wavtune checkpoint");
    }
    void getsOneLineAndStatusTwoAndLeavesNothing() {
        QFETCH(QString, changes);
        QFETCH(QString, cause);
        const Outcome outcome =
            runWavtune(commandLine("train", bench_.run("refused", Json::parse(changes.toStdString()))));
        QVERIFY2(outcome.status == 2, outcome.err.c_str());
        const std::string error = outcome.err.substr(outcome.err.find("error: "));
        VERIFY_CONTAINS(error, cause.toStdString());
        QCOMPARE(std::ranges::count(error, '\n'), 1);
        QVERIFY(!fs::exists(bench_ / "refused"));
    }

    void aFolderIsOverwrittenOnlyWhenAskedAndAllIsWell() {
        train(bench_.run("kept", {{"save_steps", 5}}));
        const fs::path notes = bench_.write("kept/notes.txt", "mine");
        const Tensors weights = bench_.weightsOf("kept");
        const Json overwrite = {{"overwrite_output_dir", true}, {"max_steps", 3}};
        for (const Json& changes :
             {Json::object(), with(overwrite, {{"train_file", "missing.csv"}}),
              with(overwrite, {{"model_name_or_path", bench_ / "kept/checkpoint-5"}})}) {
            QCOMPARE(runWavtune(commandLine("train", bench_.run("kept", changes))).status, 2);
            QVERIFY(bench_.weightsOf("kept") == weights);
            QCOMPARE(RunFolder(bench_ / "kept").checkpointSteps().size(), 2);
        }
        train(bench_.run("kept", overwrite));
        QCOMPARE(RunFolder(bench_ / "kept").checkpointSteps(), std::vector<int64_t>({3}));
        QCOMPARE(eventsOf<StepEvent>(bench_ / "kept").size(), 3);
        QCOMPARE(readFile(notes, kMiB), "mine");

        bench_.write("foreign/config.json", "{}");
        QCOMPARE(runWavtune(commandLine("train", bench_.run("foreign", {{"resume_from_checkpoint", true}})))
                     .status,
                 2);
        VERIFY_CONTAINS(runWavtune(commandLine("train", bench_.run("foreign", overwrite))).err,
                        "config.json is not from a run");
    }

    void aRepeatedLetterNeedsAFrameMore() {
        const fs::path fourFrames = spoken("four.wav", "abcd", 1600);
        const fs::path manifest =
            writeManifest(bench_ / "tight.jsonl", {{fourFrames, "abcd"}, {fourFrames, "book"}});
        const Outcome outcome = train(bench_.run("tight", {{"train_file", manifest}, {"max_steps", 1}}));
        VERIFY_CONTAINS(outcome.err.substr(0, outcome.err.find("1/1")),
                        "tight.jsonl:2: the transcript needs 5 frames");
        VERIFY_CONTAINS(eventsOf<WarningEvent>(bench_ / "tight").at(0).message, "tight.jsonl:2");
        VERIFY_CONTAINS(readFile(RunFolder(bench_ / "tight").setAside(), kMiB), "\"row\":2");
        const StepEvent step = eventsOf<StepEvent>(bench_ / "tight").at(0);
        QCOMPARE(step.audioSeconds, 0.1);
        QVERIFY(std::isfinite(step.loss) && step.gradNorm > 0);
    }

    void aClipFoundBadWhenDecodedAddsNothingAndIsNamedOnce() {
        const fs::path broken = spoken("broken.flac", "cat", 20'000);
        fs::resize_file(broken, fs::file_size(broken) / 2);
        const std::vector<SpokenText> good = {{spoken("a.wav", "dog", 8000), "dog"},
                                              {spoken("b.wav", "ant", 9000), "ant"}};
        train(bench_.run("without", {{"train_file", writeManifest(bench_ / "good.jsonl", good)}}));
        writeAudio(bench_ / "silent.wav", std::vector<float>(8000));
        const fs::path mixed = writeManifest(
            bench_ / "mixed.jsonl", {good[0], good[1], {broken, "cat"}, {bench_ / "silent.wav", "bee"}});
        train(bench_.run("with", {{"train_file", mixed}, {"devices", "cpu:2"}}));
        VERIFY_NO_FAULT(weightMismatch(bench_.weightsOf("with"), bench_.weightsOf("without")));
        QCOMPARE(std::ranges::count_if(
                     eventsOf<WarningEvent>(bench_ / "with"),
                     [](const auto& one) { return one.message.find("mixed.jsonl:3") != std::string::npos; }),
                 1);
    }

    void undecodableDataFailsTheRunButLosesNoTraining() {
        const fs::path broken = spoken("ruined.flac", "cat", 20'000);
        fs::resize_file(broken, fs::file_size(broken) / 2);
        const fs::path manifest = writeManifest(bench_ / "ruined.jsonl", {{broken, "cat"}});
        const Outcome training = runWavtune(
            commandLine("train", bench_.run("starved", {{"train_file", manifest}, {"max_steps", 50}})));
        QCOMPARE(training.status, 2);
        VERIFY_CONTAINS(training.err, "had no usable clip");

        const Json unscorable = {{"eval_file", manifest}, {"eval_strategy", "no"}, {"save_strategy", "no"}};
        QCOMPARE(runWavtune(commandLine("train", bench_.run("unscored", unscorable))).status, 2);
        QVERIFY(bench_.weightsOf("unscored") != bench_.weightsOf("model"));
    }

    void evaluationKeepsClipsOfAnyLength() {
        const fs::path manifest =
            writeManifest(bench_ / "lengths.jsonl", {{spoken("tiny.wav", "a", 100), "a b"},
                                                     {spoken("brief.wav", "a", 800), "too many words"},
                                                     {spoken("long.wav", "cat", 70 * 16'000L), "cat"}});
        const Outcome outcome = runWavtune(commandLine("eval", {{"model_name_or_path", bench_.model},
                                                                {"eval_file", manifest},
                                                                {"chunk_length_s", 0},
                                                                {"output_dir", bench_ / "lengths"},
                                                                {"devices", "cpu"}}));
        QCOMPARE(outcome.status, 0);
        const std::vector<Prediction> predictions = readPredictions(bench_ / "lengths/predictions.jsonl");
        QCOMPARE(predictions.size(), 3);
        QVERIFY(!predictions[0].loss && !predictions[1].loss);
        QCOMPARE(eventsOf<EvalEvent>(bench_ / "lengths").at(0).loss, predictions[2].loss.value());
    }

    void aCollapseToBlanksIsExplained() {
        const Outcome outcome = train(bench_.run("collapse", {{"learning_rate", 0.1}, {"max_steps", 30}}));
        VERIFY_CONTAINS(outcome.err, "% of the frames are blank");
        VERIFY_CONTAINS(outcome.err, "lower --learning_rate");
    }

    void aNonFiniteGradientIsNeverApplied() {
        const fs::path model = modelWith("poisoned", Json::object());
        Tensors weights = bench_.weightsOf("poisoned");
        weights["lm_head.bias"].values[3] = NAN;
        writeTensors(model / "model.safetensors", weights);
        const Outcome outcome =
            runWavtune(commandLine("train", bench_.run("nan", {{"model_name_or_path", model},
                                                               {"max_steps", 50},
                                                               {"save_steps", 5},
                                                               {"devices", "cpu:2"}})));
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.err,
                        "error: rank 0 (CPU 0) failed while recording an update: the gradient was not finite "
                        "in 20 updates");
        QVERIFY(bench_.weightsOf("nan/checkpoint-5")["lm_head.weight"] == weights["lm_head.weight"]);
    }
};

WAVTUNE_TEST_SUITE(BadInputTest)

}  // namespace wavtune::test

#include "bad_input_test.moc"
