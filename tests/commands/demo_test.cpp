#include "core/base/programs.h"
#include "tests/commands/workbench.h"
#include "tests/support/italian_prompts.h"
#include "tests/support/scoped_environment.h"

namespace wavtune::test {

class DemoTest : public QObject {
    Q_OBJECT

private slots:
    void itTrainsAndShowsBeforeAndAfter() {
        const Workbench bench;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_CACHE", bench / "cache");
        writeItalianPrompts(bench / "cache/italian-prompts/packages");
        const Outcome outcome = runWavtune(commandLine("demo", {{"model_name_or_path", bench.model},
                                                                {"output_dir", bench / "a run"},
                                                                {"devices", "cpu"},
                                                                {"max_steps", 2}}));
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        const std::vector<EvalEvent> scores = eventsOf<EvalEvent>(bench / "a run");
        QVERIFY(scores.size() == 2 && scores[0].step == 0 && scores[1].step == 2);
        VERIFY_CONTAINS(outcome.out, "on 50 clips held out");
        VERIFY_CONTAINS(outcome.out, fmt::format("{:.2f} %\n\nSpeech: ", 100 * scores[1].cer));
        VERIFY_CONTAINS(outcome.out, fmt::format("wavtune gui '{}'", (bench / "a run").string()));
    }

    /// The one test with real weights. It downloads base-960h, and the demo's speech.
    void aRealModelLearnsRealSpeech() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_CACHE", scratch / "cache");
        const Outcome outcome = runWavtune(commandLine("demo", {{"output_dir", scratch / "run"},
                                                                {"devices", "cpu"},
                                                                {"max_steps", 15},
                                                                {"max_eval_samples", 20}}));
        for (const char* excuse : {"the demo's speech", "base-960h is not a folder"}) {
            if (outcome.status == kExitBadInput &&
                lastLineOf(outcome.err).find(excuse) != std::string::npos) {
                QSKIP(("needs two downloads: " + lastLineOf(outcome.err)).c_str());
            }
        }
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        const std::vector<EvalEvent> scores = eventsOf<EvalEvent>(scratch / "run");
        qInfo("CER on held-out Italian: %.3f before, %.3f after", scores.at(0).cer, scores.at(1).cer);
        // An English model gets about a third of the letters wrong.
        QVERIFY(scores.at(0).cer < 0.4 && scores.at(1).cer < 0.9 * scores.at(0).cer);
    }
};

WAVTUNE_TEST_SUITE(DemoTest)

}  // namespace wavtune::test

#include "demo_test.moc"
