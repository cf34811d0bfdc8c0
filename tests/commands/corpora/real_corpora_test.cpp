#include "core/train/run/predictions.h"
#include "tests/commands/workbench.h"
#include "tests/core/data/annotation_writers.h"

namespace wavtune::test {

class RealCorporaTest : public QObject {
    Q_OBJECT

private slots:
    void joinedLayoutsTrainAndATierIsScored() {
        const Workbench bench;
        writeAudio(bench / "talk/1.wav", speak("a cab", 48000));
        bench.write("talk/1.TextGrid",
                    asTextGrid({{"ama", "", {{0, 1, "a b"}}}, {"kofi", "", {{1.5, 3, "a cab"}}}}, true));
        bench.write("kaldi/wav.scp", "u sox ../talk/1.wav -t wav - remix 1 |\n");
        bench.write("kaldi/text", "u bad\n");
        const Outcome outcome =
            train(bench.run("run", {{"train_file", bench.corpus.string() + '+' + (bench / "kaldi").string()},
                                    {"eval_file", bench / "talk"},
                                    {"tier", "kofi"},
                                    {"max_steps", 4}}));
        VERIFY_CONTAINS(outcome.err, "Training data: 21 clips");
        const std::vector<Prediction> scored = readPredictions(bench / "run/predictions.jsonl");
        QCOMPARE(scored.size(), 1U);
        QCOMPARE(scored[0].offset, 1.5);
        QCOMPARE(scored[0].text, "a cab");
    }

    void aRunStopsIfMostRowsCannotBeUsed() {
        const Workbench bench;
        writeAudio(bench / "1.wav", speak("a cab", 16000));
        const Json options = bench.run(
            "run", {{"train_file", bench.write("rows.csv", "path,text\n1.wav,a cab\n2.wav,b\n3.wav,c\n")},
                    {"max_steps", 1}});
        const Outcome stopped = runWavtune(commandLine("train", options));
        QCOMPARE(stopped.status, 2);
        VERIFY_CONTAINS(stopped.err, "2 of the 3 training rows cannot be used");
        VERIFY_CONTAINS(stopped.err, "2.wav was not found");
        VERIFY_CONTAINS(train(with(options, {{"max_set_aside", 1}})).err, "Training data: 1 clip");
    }

    void theSourceTextAndAnOddNameReachTheReview() {
        const Workbench bench;
        writeAudio(bench / "talk/caf\xE9.wav", speak("a cab", 16000));
        bench.write("talk/caf\xE9.txt", "A cab, [noise] ta'");
        train(bench.run("run", {{"eval_file", bench / "talk"}, {"max_steps", 1}, {"text_case", "lower"}}));
        const Prediction scored = readPredictions(bench / "run/predictions.jsonl").at(0);
        QCOMPARE(scored.text, "a cab ta'");
        QCOMPARE(scored.sourceText.value_or(""), "A cab, [noise] ta'");
        QCOMPARE(runWavtune({"report", bench / "run"}).status, 0);
        VERIFY_CONTAINS(readFile(bench / "run/report.html", kMiB), "data:audio/");
    }

    /// All in one run, which sees each clip once.
    void everyRealLayoutTrains() {
        SKIP_WITHOUT_SHARED_DATA();
        const Workbench bench;
        std::string folders;
        for (const char* name : {"common_voice", "kaldi", "nemo", "sphere", "elan", "textgrid"}) {
            folders += (folders.empty() ? "" : "+") + sharedData(fs::path("layouts") / name).string();
        }
        const Outcome outcome =
            train(bench.run("run", {{"train_file", folders}, {"max_steps", -1}, {"num_train_epochs", 1}}));
        VERIFY_CONTAINS(outcome.err, "Training data: 61 clips");  // 8 + 9 + 8 + 4, and 16 intervals twice
        QCOMPARE(outcome.err.find("Set aside"), std::string::npos);
        const std::vector<float> losses = lossesOf(bench / "run");
        QVERIFY(losses.size() >= 10 &&
                std::ranges::all_of(losses, [](float loss) { return std::isfinite(loss); }));
    }
};

WAVTUNE_TEST_SUITE(RealCorporaTest)

}  // namespace wavtune::test

#include "real_corpora_test.moc"
