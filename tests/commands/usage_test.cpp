#include "core/train/run/predictions.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

/// The commands as people use them when all goes well.
class UsageTest : public QObject {
    Q_OBJECT

    Workbench bench_;

private slots:
    void aTrainedModelTranscribesWhatItWasTaught() {
        const Outcome trained = runWavtune({"train",
                                            "--model_name_or_path=" + bench_.model.string(),
                                            "--train-file",
                                            bench_.corpus,
                                            "--eval_file",
                                            bench_.corpus,
                                            "--output_dir",
                                            bench_ / "taught",
                                            "--devices",
                                            "cpu",
                                            "--no_freeze_feature_encoder",
                                            "--learning_rate",
                                            "5e-3",
                                            "--batch_seconds",
                                            "4",
                                            "--max_steps",
                                            "400",
                                            "--eval_steps",
                                            "400",
                                            "--eval_on_start",
                                            "--json"});
        QVERIFY2(trained.status == 0, trained.err.c_str());
        const std::vector<EvalEvent> evaluations = eventsOf<EvalEvent>(bench_ / "taught");
        QVERIFY(evaluations.at(0).cer > 0.7 && evaluations.at(1).cer < 0.05);
        const Json results = Json::parse(trained.out);
        QCOMPARE(results["eval_cer"].get<double>(), evaluations[1].cer);
        QCOMPARE(results["eval_samples"].get<int>(), 20);

        const std::vector<Prediction> predictions = readPredictions(bench_ / "taught/predictions.jsonl");
        const Outcome heard = runWavtune({"transcribe", "--model_name_or_path", bench_ / "taught",
                                          "--devices", "cpu", predictions[5].audio, predictions[1].audio});
        QCOMPARE(heard.out, predictions[5].predictedText + '\n' + predictions[1].predictedText + '\n');
        QVERIFY(predictions[5].words.back().end <= predictions[5].duration);
    }

    void runJsonRepeatsTheRunAndHoldsNoSecret() {
        train(bench_.run("original",
                         {{"token", "hf_secret"}, {"overwrite_output_dir", true}, {"hidden_dropout", 0.2}}));
        const Json saved = readJsonObject(bench_ / "original/run.json");
        QVERIFY(!saved.contains("token") && !saved.contains("overwrite_output_dir"));
        QCOMPARE(saved["mask_time_length"].get<int>(), 3);  // The model's own.
        QCOMPARE(
            runWavtune({"train", bench_ / "original/run.json", "--output_dir", bench_ / "repeat"}).status, 0);
        QCOMPARE(lossesOf(bench_ / "repeat"), lossesOf(bench_ / "original"));

        const MemoryEvent memory = eventsOf<MemoryEvent>(bench_ / "repeat").at(0);
        QVERIFY(memory.weights > memory.gradients && memory.optimizer == 2 * memory.gradients &&
                memory.activations > 0);
    }

    void newCharactersGetNewRowsAndTheOthersKeepTheirs() {
        const fs::path manifest =
            writeManifest(bench_ / "accents.jsonl", {{bench_ / "corpus/clip2.wav", "café bar"}});
        const Outcome outcome =
            train(bench_.run("accents", {{"train_file", manifest}, {"learning_rate", 0}}));
        VERIFY_CONTAINS(outcome.err.substr(0, outcome.err.find("1/10")), "é");
        VERIFY_CONTAINS(outcome.err, "New: 1 row of the CTC head. Dropped: nothing.");
        QCOMPARE(readJsonObject(bench_ / "accents/vocab.json")["é"].get<int>(), 31);
        const StoredTensor head = bench_.weightsOf("accents")["lm_head.weight"];
        QCOMPARE(head.shape, Shape({32, 24}));
        QCOMPARE(std::vector(head.values.begin(), head.values.end() - 24),
                 bench_.weightsOf("model")["lm_head.weight"].values);
    }

    void aCorpusWithSplitsNeedsOnlyItsFolder() {
        bench_.write("corpus/train.csv", "path,sentence\nclip0.wav,cat\nclip1.wav,dog\n");
        bench_.write("corpus/dev.csv", "path,sentence\nclip2.wav,bee\n");
        train(bench_.run(
            "splits",
            {{"train_file", nullptr}, {"dataset_name", bench_ / "corpus"}, {"max_steps", nullptr}}));
        QCOMPARE(eventsOf<StepEvent>(bench_ / "splits").size(), 3);
        QCOMPARE(eventsOf<EvalEvent>(bench_ / "splits").size(), 3);
        QCOMPARE(readPredictions(bench_ / "splits/predictions.jsonl").at(0).text, "bee");
    }

    void checkReportsFileRowAndReason() {
        const fs::path manifest =
            bench_.write("corpus/faulty.csv", "path,sentence\nclip0.wav,cat\nnone.wav,dog\n");
        const Outcome outcome = runWavtune({"check", manifest, "--json", "--list"});
        QCOMPARE(outcome.status, 0);
        const Json report = Json::parse(outcome.out);
        QCOMPARE(report["clips"].get<int>(), 1);
        QCOMPARE(report["rows"][0]["text"].get<std::string>(), "cat");
        QCOMPARE(report["problems"][0]["row"].get<int>(), 3);
        VERIFY_CONTAINS(report["problems"][0]["reason"].get<std::string>(), "none.wav");
    }

    void checkReadsTheSplitsThatAreNamed() {
        bench_.write("corpus/splits/train.csv",
                     "path,text\nclip0.wav,a\nclip1.wav,b\nclip2.wav,a\nclip3.wav,b\n");
        bench_.write("corpus/splits/dev.csv", "path,text\nclip4.wav,a\n");
        const auto clipsWith = [this](Arguments flags) {
            flags.insert(flags.begin(), {"check", bench_ / "corpus/splits", "--json"});
            return Json::parse(runWavtune(flags).out)["clips"].get<int>();
        };
        QCOMPARE(clipsWith({}), 5);
        QCOMPARE(clipsWith({"--train_split_name", "train[:50%]"}), 2);
        QCOMPARE(clipsWith({"--train_split_name", "train[:50%]", "--eval_split_name", "dev"}), 3);
    }

    void helpAndTheOptionsPageComeFromTheTable() {
        VERIFY_CONTAINS(runWavtune({"train", "--help"}).out, "--learning_rate [5e-05]");
        QCOMPARE(runWavtune({"train", "--help", "--markdown"}).out,
                 readFile(sourceFolder() / "docs/options.md", kMiB));
        const Outcome typo = runWavtune({"trian"});
        QCOMPARE(typo.status, 2);
        VERIFY_CONTAINS(typo.err, "Did you mean train?");
    }

    void thePublishedModelScoresOnRealSpeechAsInHf() {
        SKIP_WITHOUT_SHARED_DATA();
        const Outcome outcome =
            runWavtune(commandLine("eval", {{"model_name_or_path", "facebook/wav2vec2-base-960h"},
                                            {"eval_file", sharedData("english/LibriSpeech/test-other/7902")},
                                            {"output_dir", bench_ / "real"}}));
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        // HF gives these one clip at a time, and 6.61 % and 2.65 % in padded batches of 8.
        VERIFY_CONTAINS(outcome.err, "WER 5.42 %, CER 2.00 %");
    }
};

WAVTUNE_TEST_SUITE(UsageTest)

}  // namespace wavtune::test

#include "usage_test.moc"
