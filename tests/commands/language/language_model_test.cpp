#include "core/eval/logits/greedy_reading.h"
#include "core/eval/logits/stored_logits.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class LanguageModelTest : public QObject {
    Q_OBJECT

    Workbench bench_;
    RunFolder run_{bench_ / "run"};

    static StoredLogits logitsOf(const fs::path& predictionsFile) {
        return StoredLogits::beside(predictionsFile, readPredictions(predictionsFile)).value();
    }

    Json evaluate(const std::string& name, const Json& changes) const {
        return jsonOf(commandLine("eval", with({{"model_name_or_path", run_.root()},
                                                {"eval_file", bench_.corpus},
                                                {"output_dir", bench_ / name},
                                                {"per_device_eval_batch_size", 3},
                                                {"devices", "cpu"}},
                                               changes)));
    }

private slots:
    void initTestCase() {
        train(bench_.run("run", {{"eval_file", bench_.corpus},
                                 {"max_steps", 3},
                                 {"eval_steps", 1},
                                 {"learning_rate", 1e-4},
                                 {"metric_for_best_model", "loss"}}));
    }

    void theLatestAndTheBestEvaluationKeepTheirLogits() {
        const int64_t best = readJsonObject(RunFolder(run_.best()).evalResults())["step"];
        for (int64_t step = 1; step <= 3; ++step) {
            QCOMPARE(fs::exists(logitsFileOf(run_.predictionsAt(step))), step == 3 || step == best);
        }
        for (const fs::path& file : {run_.predictions(), RunFolder(run_.best()).predictions()}) {
            const std::vector<Prediction> predictions = readPredictions(file);
            const StoredLogits logits = logitsOf(file);
            for (int64_t clip = 0; clip < logits.clips(); ++clip) {
                QCOMPARE(decodeGreedily(logits.vocabulary(), logits.read(clip)).text,
                         predictions[clip].predictedText);
                QCOMPARE(logits.frames(clip),
                         (std::llround(predictions[clip].duration * 16000) - 400) / 320 + 1);
            }
        }
    }

    void ranksStoreTheSameLogits() {
        evaluate("ranks", {{"devices", "cpu:2"}});
        const StoredLogits alone = logitsOf(run_.predictions());
        const StoredLogits shared = logitsOf(bench_ / "ranks/predictions.jsonl");
        QCOMPARE(shared.clips(), 20);
        for (int64_t clip = 0; clip < shared.clips(); ++clip) {
            VERIFY_NO_FAULT(normMismatch(shared.read(clip).values, alone.read(clip).values));
        }
        QVERIFY(!fs::exists(RunFolder(bench_ / "ranks").logitSpool(1)));
    }

    void aBuiltModelIsTunedAndDecodesAlikeInEvaluation() {
        const Arguments build = {"lm",        run_.root(), "--beam_width", "2", "--max_eval_samples", "3",
                                 "--lm_beta", "1"};
        const Json built = jsonOf(build);
        QCOMPARE(built["sentences"].get<int>(), 20);
        QCOMPARE(built["clips_in_text"].get<int>(), 3);
        QCOMPARE(built["beta"].get<double>(), 1.0);
        QVERIFY(built["wer"] <= built["untuned_wer"] || built["cer"] <= built["untuned_cer"]);
        QVERIFY(built["switched_on"] == false);

        const Json results = evaluate("beam", {{"language_model", run_.root()},
                                               {"beam_width", 2},
                                               {"max_eval_samples", 3},
                                               {"save_logits", false}});
        QCOMPARE(results["eval_cer"].get<double>(), built["cer"].get<double>());
        QCOMPARE(results["eval_greedy_cer"].get<double>(), built["greedy_cer"].get<double>());
        QVERIFY(results["eval_cer"] != results["eval_greedy_cer"]);
        QCOMPARE(readPredictions(bench_ / "beam/predictions.jsonl").at(0).greedyText.value(),
                 readPredictions(run_.predictions()).at(0).predictedText);
        QVERIFY(!fs::exists(bench_ / "beam/predictions.logits"));

        const Outcome again = runWavtune(build);
        QCOMPARE(again.status, 2);
        VERIFY_CONTAINS(again.err, "replace it with --overwrite_output_dir");
    }

    void anyTextFileMakesAModel() {
        const fs::path text = bench_.write("text.txt", "Hello, world!\r\n\r\nHello again.\r\n");
        const Json built =
            jsonOf({"lm", "--ngram_text", text, "--ngram_order", "2", "--output_dir", bench_ / "text"});
        QCOMPARE(built["ngrams"].dump(), "[6,5]");
        QCOMPARE(readFile(bench_ / "text/language_model/unigrams.txt", kMiB), "hello\nworld\nagain\n");
    }

    void faultsShowBeforeAnyWork() {
        const fs::path out = bench_ / "refused";
        const std::vector<std::pair<Arguments, std::string>> cases = {
            {{"lm", "--output_dir", out}, "there is no text"},
            {{"lm", "--ngram_text", bench_ / "absent.txt", "--output_dir", out}, "cannot read"},
            {{"lm", "--ngram_text", bench_.write("blank.txt", "...\n"), "--output_dir", out}, "has no words"},
            {{"lm", bench_.corpus}, "is not a run folder"},
            {{"labels", bench_.corpus}, "--model_name_or_path is required"},
            {commandLine("train", bench_.run("refused", {{"eval_file", bench_.corpus},
                                                         {"language_model", bench_.corpus}})),
             "has no line \\data\\"}};
        for (const auto& [arguments, message] : cases) {
            const Outcome outcome = runWavtune(arguments);
            VERIFY_CONTAINS(outcome.err, message);
            QCOMPARE(outcome.status, 2);
            QVERIFY(!fs::exists(out));
        }
    }

    void aTrainingSetIsRankedByDoubt() {
        const Json ranking = jsonOf({"labels", run_.root(), "--training_set", "--devices", "cpu",
                                     "--output_dir", bench_ / "ranked"})["ranking"];
        QCOMPARE(ranking.size(), 20U);
        QVERIFY(
            std::ranges::is_sorted(ranking, std::greater(), [](const Json& row) { return row["doubt"]; }));
        QVERIFY(ranking.front()["doubt"] > ranking.back()["doubt"]);

        // A transcript that is far too long for its clip comes first, whatever the model has learnt.
        std::vector<Prediction> edited = readPredictions(bench_ / "ranked/predictions.jsonl");
        edited[7].text = std::string(500, 'Z');
        writePredictions(bench_ / "ranked/predictions.jsonl", edited);
        const Outcome shown = runWavtune({"labels", bench_ / "ranked"});
        VERIFY_CONTAINS(shown.out, "    1  5000.0  " + edited[7].audio);
        VERIFY_CONTAINS(shown.out, "ZZZ\" is written");
    }
};

WAVTUNE_TEST_SUITE(LanguageModelTest)

}  // namespace wavtune::test

#include "language_model_test.moc"
