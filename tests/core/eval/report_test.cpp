#include "core/eval/report/run_report.h"
#include "core/train/run/event_log.h"
#include "core/train/run/predictions.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class ReportTest : public QObject {
    Q_OBJECT

private slots:
    void markupStaysTextAndTheWorstClipsPlay() {
        const Scratch scratch;
        const auto attack = [](const char* place) {
            return fmt::format("\"'><script>{}()<img onerror=x>&lt;", place);
        };
        const fs::path run = scratch / attack("folder");
        fs::create_directories(run);
        const fs::path audio = run / (attack("file") + ".wav");
        writeAudio(audio, tone(440, 3));
        writeJson(run / "run.json", {{"text_column_name", attack("setting")}});
        EventWriter events(run / "events.jsonl");
        events.write(StartEvent{0, 2, attack("model"), {"CPU"}});
        events.write(StepEvent{.step = 1, .loss = 3});
        events.write(StepEvent{.step = 2, .loss = NAN});
        events.write(EvalEvent{.step = 2, .loss = 1, .wer = 0.5});
        events.write(EvalEvent{.step = 2, .wer = 0.125, .set = attack("set")});
        writePredictions(
            run / "predictions.jsonl",
            {{.audio = audio,
              .offset = 1,
              .duration = 0.5,
              .speaker = attack("speaker"),
              .text = attack("said"),
              .predictedText = attack("heard") + " x y",
              .columns = {{attack("column"), attack("value")}}},
             {.audio = audio, .duration = 3, .text = "a", .predictedText = "b c"},
             {.audio = "gone.wav", .duration = 1, .text = "a", .predictedText = "b"},
             {.audio = audio, .offset = 2, .duration = 1, .text = "right", .predictedText = "right"}});
        RecordingReporter reporter;
        writeRunReport({findEvaluation(run)}, scratch / "out/report.html", reporter);
        VERIFY_CONTAINS(reporter.warnings, "gone.wav");

        const Json page = askOracle("html_page.py", scratch / "out/report.html");
        for (const char* place : {"folder", "setting", "model", "set", "said", "heard", "column", "value"}) {
            VERIFY_CONTAINS(page["text"].get<std::string>(), attack(place));
        }
        const auto count = [&page](const char* list, const char* name) {
            return std::count(page[list].begin(), page[list].end(), name);
        };
        QCOMPARE(count("tags", "script") + count("tags", "img") + count("attributes", "onerror") +
                     count("attributes", "href"),
                 0);
        QCOMPARE(count("tags", "polyline"), 4);
        VERIFY_CONTAINS(page["text"].get<std::string>(), "WER120.0 % (");  // 3 + 2 + 1 errors in 5 words
        QCOMPARE(page["seconds"].size(), 2U);
        QVERIFY(std::abs(page["seconds"][0].get<double>() - 0.5) < 0.1 &&
                std::abs(page["seconds"][1].get<double>() - 3) < 0.1);

        writeRunReport({findEvaluation(run), false}, scratch / "mute.html", reporter);
        QCOMPARE(readFile(scratch / "mute.html", kMiB).find("<audio"), std::string::npos);
        VERIFY_CONTAINS(
            inputErrorOf([&] { writeRunReport({findEvaluation(run)}, run / "run.json", reporter); }),
            "never changed");
    }
};

WAVTUNE_TEST_SUITE(ReportTest)

}  // namespace wavtune::test

#include "report_test.moc"
