#include "tests/commands/workbench.h"

namespace wavtune::test {

class HonestScoresTest : public QObject {
    Q_OBJECT

    Workbench bench_;

    /// Rows of the bench's corpus.
    fs::path writePart(const std::string& name, int first, int end) const {
        const QList<QByteArray> rows = QByteArray::fromStdString(readFile(bench_.corpus, kMiB)).split('\n');
        return bench_.write(name, rows.mid(first, end - first).join('\n').toStdString());
    }

    int trainedClipsOf(const std::string& run) const {
        return readJsonObject(RunFolder(bench_ / run).trainResults())["train_samples"];
    }

    Outcome resume(const std::string& run, const Json& changes = Json::object()) const {
        return train(with({{"output_dir", bench_ / run}, {"resume_from_checkpoint", true}, {"max_steps", 3}},
                          changes));
    }

private slots:
    void aScoreOnTrainingDataIsLabelledEverywhere() {
        const RunFolder run(bench_ / "own");
        const Outcome trained = train(bench_.run("own", {{"eval_file", bench_.corpus}, {"max_steps", 1}}));
        QCOMPARE(runWavtune({"report", run.root()}).status, 0);
        for (const std::string& text :
             {trained.err, runWavtune({"status", run.root()}).out, runWavtune({"errors", run.root()}).out,
              runWavtune({"compare", run.root(), run.best()}).out, readFile(run.modelCard(), kMiB),
              readFile(run.root() / "report.html", 16 * kMiB)}) {
            VERIFY_CONTAINS(text, " (training data)");
        }
        QVERIFY(readJsonObject(run.evalResults())["eval_trained_samples"] == 20);

        // Later, of a model that was trained further on other clips, and after the corpus has moved.
        train(bench_.run("further", {{"model_name_or_path", run.best()},
                                     {"train_file", writePart("last.jsonl", 18, 20)},
                                     {"max_steps", 1}}));
        const fs::path moved = writeTinyCorpus(bench_ / "moved", 22);
        const Outcome later = runWavtune({"eval", "--model_name_or_path", bench_ / "further", "--eval_file",
                                          moved, "--output_dir", bench_ / "later", "--devices", "cpu"});
        VERIFY_CONTAINS(later.err, "(20 of 22 clips are training data)");
    }

    void aResumedRunKeepsItsClipsWhateverIsScoredNow() {
        train(bench_.run(
            "parts", {{"eval_file", writePart("first.jsonl", 0, 4)}, {"max_steps", 2}, {"save_steps", 2}}));
        QCOMPARE(trainedClipsOf("parts"), 16);
        VERIFY_CONTAINS(resume("parts", {{"eval_file", writePart("second.jsonl", 2, 7)}}).err,
                        "(3 of 5 clips are training data)");
        QCOMPARE(trainedClipsOf("parts"), 16);
    }

    void aCheckpointOfTheFirstReleaseKeepsItsClips() {
        writePart("split/train.jsonl", 0, 12);
        writePart("split/test.jsonl", 10, 14);
        const RunFolder run(bench_ / "old");
        train(bench_.run("old", {{"train_file", nullptr},
                                 {"dataset_name", bench_ / "split"},
                                 {"train_on_all_clips", true},
                                 {"choose_on_test_data", true},
                                 {"max_steps", 2},
                                 {"save_steps", 2}}));
        for (const fs::path& file : {run.config(), run.checkpoint(2) / "wavtune_state.json"}) {
            Json stored = readJsonObject(file);
            for (const char* newer : {"train_on_all_clips", "choose_on_test_data", "left_out_clips"}) {
                stored.erase(newer);
            }
            writeJson(file, stored);
        }
        VERIFY_CONTAINS(resume("old").err, "(2 of 4 clips are training data)");
        QCOMPARE(trainedClipsOf("old"), 12);
    }

    void aLanguageModelNeitherLearnsNorIsTunedOnTestData() {
        const fs::path test = writePart("test.jsonl", 15, 20);
        train(bench_.run("tested", {{"test_file", test}, {"max_steps", 1}}));
        const Outcome outcome = runWavtune({"lm", bench_ / "tested", "--eval_file", test, "--json"});
        VERIFY_CONTAINS(outcome.err, "Nothing is tuned on test data");
        QVERIFY(Json::parse(outcome.out)["switched_on"] == false);
        const Outcome plain = runWavtune({"lm", bench_ / "tested", "--overwrite_output_dir", "--json"});
        QVERIFY(Json::parse(plain.out)["sentences"] == 15);

        const Outcome mixed = runWavtune({"lm", bench_ / "tested", "--overwrite_output_dir", "--json",
                                          "--beam_width=2", "--eval_file", writePart("mixed.jsonl", 13, 20)});
        QCOMPARE(Json::parse(mixed.out)["clips"].get<int>(), 2);
    }

    void aScoreOnTheClipsThatTunedTheLanguageModelIsLabelled() {
        const fs::path run = bench_ / "tuned";
        train(bench_.run("tuned", {{"eval_file", writePart("dev.jsonl", 0, 2)}, {"max_steps", 1}}));
        QCOMPARE(runWavtune({"lm", run, "--beam_width=2", "--ngram_text", bench_.write("words.txt", "zoo")})
                     .status,
                 0);
        fs::remove(run / "language_model/.off");
        VERIFY_CONTAINS(runWavtune({"eval", run, "--beam_width=2"}).err, " (LM tuning data)");
        const auto tunedClipsWith = [&](const fs::path& languageModel) {
            return Json::parse(runWavtune({"eval", run, "--beam_width=2", "--json", "--language_model",
                                           languageModel, "--eval_file", writePart("more.jsonl", 1, 4)})
                                   .out)
                .value("eval_tuned_samples", 0);
        };
        QCOMPARE(tunedClipsWith(run), 1);
        QCOMPARE(tunedClipsWith("none"), 0);
    }

    void renamedCopiesOfTrainingClipsAreLabelled() {
        train(bench_.run("copied", {{"max_steps", 1}}));
        fs::copy_file(bench_ / "corpus/clip3.wav", bench_ / "renamed.wav");
        writeAudio(bench_ / "new.wav", speak("cat", 9001));
        const fs::path data = writeManifest(bench_ / "renamed.jsonl",
                                            {{bench_ / "renamed.wav", "cat"}, {bench_ / "new.wav", "cat"}});
        VERIFY_CONTAINS(runWavtune({"eval", bench_ / "copied", "--eval_file", data}).err,
                        "(1 of 2 clips is training data)");
    }

    void aNewFinalModelDoesNotInheritOldScores() {
        const RunFolder run(bench_ / "unscored");
        train(bench_.run("unscored", {{"eval_file", writePart("few.jsonl", 0, 4)}, {"max_steps", 2}}));
        resume("unscored", {{"do_eval", false}});
        VERIFY_CONTAINS(runWavtune({"errors", run.root()}).err, "has not been evaluated");
        QVERIFY(!fs::exists(run.evalResults()) && !fs::exists(run.root() / "predictions.logits"));
        QVERIFY(fs::exists(run.predictionsAt(2)));
    }

    void aResumeOnTestDataSaysWhyItCannotHoldOut() {
        train(bench_.run("late", {{"train_file", writePart("most.jsonl", 0, 15)}, {"max_steps", 1}}));
        const Outcome outcome =
            runWavtune({"train", "--output_dir", bench_ / "late", "--resume_from_checkpoint=true",
                        "--eval_file", writePart("test.jsonl", 15, 20)});
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "give the test data as --test_file");
    }
};

WAVTUNE_TEST_SUITE(HonestScoresTest)

}  // namespace wavtune::test

#include "honest_scores_test.moc"
