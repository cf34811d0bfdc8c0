#include "core/launch/control/corrections.h"

#include "core/eval/review/clip_set.h"
#include "core/eval/review/score_store.h"
#include "core/launch/control/next_run.h"
#include "core/launch/options/config_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class CorrectionsTest : public QObject {
    Q_OBJECT

private slots:
    void partsOfOneFileAreCorrectedAndExcludedApart() {
        const Scratch scratch;
        ScoreStore store(scratch / "scores.jsonl");
        store.save({{"/a.wav", 0, 1}, "", ScoreEdit::Field::Correction, "first"});
        store.save({{"/a.wav", 1, 1}, "p", ScoreEdit::Field::Verdict, "bad_audio"});
        store.save({{"/a.wav", 2, 1}, "p", ScoreEdit::Field::Verdict, "bad_reference"});
        store.save({{"/a.wav", 3, 1.02}, "p", ScoreEdit::Field::Verdict, "bad_reference"});
        store.save({{"/a.wav", 3, 1.02}, "", ScoreEdit::Field::Correction, "fourth"});
        store.save({{"/a.wav", 4, 1}, "p", ScoreEdit::Field::Verdict, "wrong"});
        Dataset data;
        for (int second = 0; second < 5; ++second) {
            data.clips.push_back({.audio = "/a.wav", .offset = 1.0 * second, .duration = 1, .text = "old"});
        }
        data.clips.push_back({.audio = "/a.wav", .duration = 5, .text = "whole"});
        Dataset labelled = data;
        Options options;
        options.set("corrections", scratch / "scores.jsonl");
        RecordingReporter reporter;
        applyCorrections(options, {&data}, reporter);
        std::string texts;
        for (const Clip& clip : data.clips) {
            texts += clip.text + ' ';
        }
        QCOMPARE(texts, "first fourth old whole ");
        VERIFY_CONTAINS(reporter.infos, "2 clips corrected and 2 excluded");
        options.set("task", "classification");
        applyCorrections(options, {&labelled}, reporter);
        QVERIFY(labelled.clips[0].label == "first" && labelled.clips[0].text == "old");

        Dataset moved{.clips = {{.audio = "/elsewhere/a.wav", .duration = 1}}};
        options.set("do_train", true);
        applyCorrections(options, {&moved}, reporter);
        VERIFY_CONTAINS(reporter.warnings, "If the audio has moved");
    }

    void aDamagedLineIsNamedAndSkipped() {
        const Scratch scratch;
        RecordingReporter reporter;
        const std::string good = R"({"audio_filepath": "/a.wav", "corrected_text": "é"})";
        const auto read = [&](const std::string& text) {
            return readCorrections(scratch.write("a", text), reporter);
        };
        QCOMPARE(read("\xEF\xBB\xBF" + good + "\r\n\r\n").begin()->second, "é");
        QCOMPARE(reporter.warnings, "");
        QCOMPARE(read(good + "\n{\"audio").size(), 1);
        VERIFY_CONTAINS(reporter.warnings, "a:2");
        VERIFY_CONTAINS(inputErrorOf([&] { read("audio,text\na.wav,one\n"); }), "holds no scores");
        VERIFY_CONTAINS(inputErrorOf([&] { readCorrections(scratch / "absent", reporter); }), "absent");
    }

    void aThirdRunKeepsTheCorrectionsOfTheFirst() {
        const Scratch scratch;
        scratch.write("run/run.json", R"({"seed": 7})");
        const ClipKey one{"/1.wav", 0, 1};
        const ClipKey two{"/2.wav", 0, 1};
        const Options second = planNextRun(scratch / "run", {{one, "a"}, {two, ""}}, {}).options;
        QCOMPARE(second.text("output_dir"), (scratch / "run-2").string());
        QCOMPARE(previousRunOf(second.saved()), scratch / "run");
        fs::create_directory(scratch / "run-2");
        writeConfigFile(scratch / "run-2/run.json", second);

        const Options third = planNextRun(scratch / "run-2", {{one, "b"}}, {}).options;
        QCOMPARE(third.integer("seed"), 7);
        SilentReporter unheard;
        QCOMPARE(readCorrections(third.text("corrections"), unheard), (Corrections{{one, "b"}, {two, ""}}));
        // Later corrections of the first run leave the second's alone.
        planNextRun(scratch / "run", {{one, "c"}}, {});
        QCOMPARE(readCorrections(second.text("corrections"), unheard).at(one), "a");
        VERIFY_CONTAINS(inputErrorOf([&] { planNextRun(scratch / "run", {}, {}); }), "wavtune correct");
    }

    void theNextRunSaysWhatChanges() {
        const Scratch scratch;
        scratch.write("run/run.json", "{}");
        fs::create_directory(scratch / "run/predictions");
        writePredictions(RunFolder(scratch / "run").predictionsAt(5),
                         {{.audio = "/held.wav", .duration = 1, .text = "a"}});
        const Corrections reference = {{{"/held.wav", 0, 1}, "b"}};
        QVERIFY(!planNextRun(scratch / "run", reference, {}).changesTraining());

        CheckedLines lines = {{"/talk.wav", {{1, 31, {{"one"}}}, {40, 75, {{"two"}}}}}};
        const NextRun second = planNextRun(scratch / "run", reference, lines);
        QCOMPARE(second.describe(), "2 new lines (1 min 05 s), 0 corrections and 1 corrected reference");
        fs::create_directory(scratch / "run-2");
        writeConfigFile(scratch / "run-2/run.json", second.options);
        VERIFY_CONTAINS(inputErrorOf([&] { planNextRun(scratch / "run-2", {}, lines); }), "no new line");
        lines.at("/talk.wav").front().words.front().text = "won";
        QCOMPARE(planNextRun(scratch / "run-2", {}, lines).corrections, 1);
    }

    void aClipIsNamedByTheEndOfItsPathAndItsOffset() {
        const std::vector<ClipKey> clips = {{"/x/a.wav", 0, 1},
                                            {"/x/a.wav", 1.5, 1},
                                            {"/x/ba.wav", 0, 1},
                                            {"/y/ba.wav", 0, 1},
                                            {"/y/me@3.wav", 0, 1}};
        QCOMPARE(findNamedClip(clips, shortNameOf(clips[1])).value(), 1U);
        QCOMPARE(findNamedClip(clips, "a@0").value(), 0U);
        QCOMPARE(findNamedClip(clips, "./y/ba").value(), 3U);
        QCOMPARE(findNamedClip(clips, "me@3").value(), 4U);
        QVERIFY(!findNamedClip(clips, "a.wav@2") && !findNamedClip(clips, ".wav") &&
                !findNamedClip(clips, ""));
        VERIFY_CONTAINS(inputErrorOf([&] { findNamedClip(clips, "a.wav"); }), "/x/a.wav@0 or /x/a.wav@1.5");
    }
};

WAVTUNE_TEST_SUITE(CorrectionsTest)

}  // namespace wavtune::test

#include "corrections_test.moc"
