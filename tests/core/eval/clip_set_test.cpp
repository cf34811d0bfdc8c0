#include "core/eval/review/clip_set.h"

#include "core/data/clips/dataset.h"
#include "core/data/sources/read_dataset.h"
#include "core/eval/review/clip_query.h"
#include "core/eval/review/review_export.h"
#include "core/launch/control/side_evaluation.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class ClipSetTest : public QObject {
    Q_OBJECT

    struct Reviewed {
        Reviewed() {
            writeAudio(scratch / "a.wav", tone(440, 4));
            writePredictions(scratch / "predictions.jsonl",
                             {{"a.wav", 0, 4, "s1", "the cat sat", "the cat sad", 0.5, 0.9},
                              {"a.wav", 1, 0.5, "s2", "οδός perché", "οδός", std::nullopt, 0.7},
                              {"a.wav", 2, 1, "s1", "=1+1", "=1+1 uh oh", 2.0, 0.8},
                              {"a.wav", 3, 0.75, "", "fine", "fine", 0.25, 1.0}});
            set = loadClipSet(scratch / "predictions.jsonl");
        }

        void score(size_t clip, ScoreEdit::Field field, const std::string& value) {
            scores.apply({ClipKey::of(set.clips[clip]), set.clips[clip].predictedText, field, value});
        }

        std::string rows(const ClipQuery& query) const { return toLine(queryClips(set, scores, query).rows); }

        Scratch scratch;
        ClipSet set;
        Scores scores;
    };

private slots:
    void clipsAreSortedSearchedAndFiltered() {
        Reviewed run;
        run.score(0, ScoreEdit::Field::Verdict, "acceptable");
        run.score(3, ScoreEdit::Field::Note, "Traffic");
        QCOMPARE(run.set.speakers, (std::vector<std::string>{"s1", "s2"}));
        QCOMPARE(run.rows({}), "[2,1,0,3]");
        QCOMPARE(run.rows({.sortBy = ClipColumn::Loss}), "[1,2,0,3]");
        QCOMPARE(run.rows({.sortBy = ClipColumn::Confidence, .descending = false}), "[1,2,0,3]");
        QCOMPARE(run.rows({.sortBy = ClipColumn::Seconds}), "[0,2,3,1]");
        QCOMPARE(run.rows({.sortBy = ClipColumn::Verdict}), "[0,1,2,3]");
        QCOMPARE(run.rows({.sortBy = ClipColumn::Speaker, .descending = false}), "[3,0,2,1]");
        QCOMPARE(run.rows({.sortBy = ClipColumn::Reference, .descending = false}), "[2,3,0,1]");
        QCOMPARE(run.rows({.sortBy = ClipColumn::Predicted}), "[1,0,3,2]");
        QCOMPARE(run.rows({.sortBy = ClipColumn::Cer}), "[2,1,0,3]");
        QCOMPARE(run.rows({.state = ScoreState::Scored}), "[0]");
        QCOMPARE(run.rows({.state = ScoreState::Noted}), "[3]");
        QCOMPARE(run.rows({.search = "PERCHE\u0301"}), "[1]");
        QCOMPARE(run.rows({.search = "οδόσ"}), "[1]");
        QCOMPARE(run.rows({.search = "traffic"}), "[3]");
        QCOMPARE(run.rows({.errors = ErrorKind::Substitutions}), "[0]");
        QCOMPARE(run.rows({.errors = ErrorKind::Deletions}), "[1]");
        QCOMPARE(run.rows({.errors = ErrorKind::Insertions}), "[2]");
        QCOMPARE(run.rows({.errors = ErrorKind::None}), "[3]");
        QCOMPARE(run.rows({.errors = ErrorKind::Any, .state = ScoreState::Unscored}), "[2,1]");
        QCOMPARE(run.rows({.verdict = Verdict::Acceptable}), "[0]");
        const ClipSelection ofOne = queryClips(run.set, run.scores, {.speaker = "s1"});
        QCOMPARE(ofOne.words.rate(), 0.75);
        QCOMPARE(ofOne.seconds, 5.0);
        QCOMPARE(countVerdicts(run.set, run.scores), (VerdictCounts{0, 1, 0, 0, 0}));
    }

    void aLargeFileKeepsItsOrderAndNamesItsFirstBadLine() {
        const Scratch scratch;
        std::string lines;
        for (int row = 0; row < 2500; ++row) {
            lines += fmt::format(R"({{"audio_filepath": "a", "offset": {}}})"
                                 "\r\n",
                                 row);
        }
        const ClipSet set = loadClipSet(scratch.write("good", lines));
        QVERIFY(set.clips.size() == 2500 && !set.hasReferences && set.clips.back().offset == 2499);
        QVERIFY(std::ranges::is_sorted(set.clips, {}, &Prediction::offset));
        const fs::path bad = scratch.write("bad", "\n[]\n" + lines + "{");
        VERIFY_CONTAINS(inputErrorOf([&] { loadClipSet(bad); }), "bad:2 is not a prediction");
    }

    void theCsvHasTheListedRowsAndNoFormula() {
        Reviewed run;
        run.score(2, ScoreEdit::Field::Verdict, "wrong");
        run.score(2, ScoreEdit::Field::Note, "@a, b");
        exportScoresAsCsv(run.scratch / "out.csv", run.set, std::vector{2}, run.scores, "/run");
        QCOMPARE(
            readFile(run.scratch / "out.csv", kMiB).substr(3),
            "audio_filepath,offset,duration,speaker,text,pred_text,wer,cer,words,substitutions,deletions,"
            "insertions,loss,confidence,verdict,corrected_text,note\r\n"
            "/run/a.wav,2,1,s1,'=1+1,'=1+1 uh oh,2,1.5,1,0,0,2,2,0.8,wrong,,\"'@a, b\"\r\n");
    }

    void theCorrectedManifestIsADataset() {
        Reviewed run;
        run.score(1, ScoreEdit::Field::Verdict, "bad_reference");
        run.score(1, ScoreEdit::Field::Correction, "=οδός");
        run.score(2, ScoreEdit::Field::Verdict, "bad_reference");
        run.score(3, ScoreEdit::Field::Verdict, "bad_audio");
        run.set.clips[3].predictedText = "a later prediction";
        const Scratch elsewhere;
        const ManifestCounts counts =
            exportCorrectedManifest(elsewhere / "out.jsonl", run.set, run.scores, run.scratch.path());
        QVERIFY(counts.written == 2 && counts.corrected == 1 && counts.leftOut == 2);

        RecordingReporter reporter;
        const Dataset read = readDataset({.path = elsewhere / "out.jsonl"}, reporter);
        QVERIFY(read.problems.empty() && read.clips.size() == 2);
        QVERIFY(read.clips[0].text == "the cat sat" && !read.clips[0].isSegment);
        QVERIFY(read.clips[1].text == "=οδός" && read.clips[1].speaker == "s2");
        QCOMPARE(decodeClip(read.clips[1]), decodeAudio(run.scratch / "a.wav", 1, 0.5));
    }

    void noExportReplacesTheSourceData() {
        const Scratch scratch;
        scratch.write("run/run.json", R"({"eval_file": "../dev.csv", "dataset_name": "../corpus"})");
        fs::create_symlink(scratch.write("dev.csv", ""), scratch / "link.csv");
        const auto refusal = [&](const fs::path& target) {
            return inputErrorOf([&] { requireNotPartOfRun(target, scratch / "run"); });
        };
        for (const fs::path& kept :
             {scratch / "dev.csv", scratch / "link.csv", scratch.write("corpus/it/a.tsv", ""),
              scratch.write("run/review/scores.jsonl", "")}) {
            VERIFY_CONTAINS(refusal(kept), "never changed");
        }
        QCOMPARE(refusal(scratch.write("run/scores.csv", "")) + refusal(scratch / "corpus/new.csv"), "");
    }

    void aSideEvaluationScoresAsItsRunDid() {
        const Scratch scratch;
        scratch.write("run.json",
                      R"({"model_name_or_path": "org/base", "model_revision": "v2", "eval_file": "/d.csv",
            "chars_to_ignore": ["-", ","], "keep_punctuation": false, "text_column_name": "said", "cache_dir": null})");
        scratch.write("checkpoint-9/model.safetensors", "");
        scratch.write("checkpoint-10/model.safetensors", "");
        const std::string root = scratch.path();
        QCOMPARE(toLine(modelsToEvaluate(root)),
                 toLine({root + "/checkpoint-10", root + "/checkpoint-9", "org/base"}));

        const auto command = [&](const SideRequest& request) {
            const SideCommand prepared = prepareSideEvaluation(request, ReviewFolder(root), root);
            return fmt::format("{}", fmt::join(prepared.arguments, " "));
        };
        QCOMPARE(
            command({.model = "org/base"}),
            "eval --chars_to_ignore - , --keep_punctuation false --eval_file /d.csv --text_column_name said "
            "--model_name_or_path=org/base --model_revision v2 --devices=auto --output_dir=" +
                root + "/review/evaluations/1");
        QCOMPARE(
            command({.model = "m", .data = "/cv", .split = "test", .staysOnCpu = true}),
            "eval --chars_to_ignore - , --keep_punctuation false --dataset_name=/cv --eval_split_name=test "
            "--model_name_or_path=m --devices=cpu --output_dir=" +
                root + "/review/evaluations/2");
        QVERIFY(listSideEvaluations(ReviewFolder(root)).empty());
    }
};

WAVTUNE_TEST_SUITE(ClipSetTest)

}  // namespace wavtune::test

#include "clip_set_test.moc"
