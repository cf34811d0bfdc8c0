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
        QCOMPARE(scored[0].text, "A CAB");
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
