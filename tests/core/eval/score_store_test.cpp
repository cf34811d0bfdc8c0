#include "core/eval/review/score_store.h"

#include <thread>

#include "core/base/random.h"
#include "core/train/run/run_folder.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class ScoreStoreTest : public QObject {
    Q_OBJECT

    using Field = ScoreEdit::Field;

    static Prediction heard(const std::string& text, double offset = 0) {
        return {.audio = "/data/a.wav", .offset = offset, .duration = 1.0 / 3, .predictedText = text};
    }

    static ScoreEdit edit(const Prediction& clip, Field field, const std::string& value) {
        return {ClipKey::of(clip), clip.predictedText, field, value};
    }

private slots:
    void verdictsBelongToAPredictionAndTheRestToTheClip() {
        const Scratch scratch;
        const fs::path file = ReviewFolder(scratch.path()).scores();
        ScoreStore store(file);
        QVERIFY(store.sync().takesEdits && fs::is_empty(scratch.path()));
        store.save(edit(heard("cap"), Field::Verdict, "wrong"));
        store.save(edit(heard("cap"), Field::Correction, "ɛ \"cat\"\n"));
        store.save(edit(heard("cap"), Field::Note, "first"));
        store.save(edit(heard("cap"), Field::Note, "second"));

        const auto scores = ScoreStore(file).sync().scores;
        QCOMPARE(scores->of(heard("cap")).verdict, Verdict::Wrong);
        const Score later = scores->of(heard("cat"));
        QVERIFY(!later.verdict && later.newestVerdict == Verdict::Wrong);
        QCOMPARE(later.correction, "ɛ \"cat\"\n");
        QCOMPARE(later.note, "second");
        QCOMPARE(scores->of(heard("cap", 0.5)).note, "");

        store.save(edit(heard("cap"), Field::Verdict, ""));
        QVERIFY(!store.sync().scores->of(heard("cap")).newestVerdict);
    }

    void aCrashAtAnyByteLosesOnlyTheEditBeingWritten() {
        const Scratch scratch;
        ScoreStore first(scratch / "whole");
        first.save(edit(heard("a"), Field::Note, "kept"));
        const size_t kept = fs::file_size(scratch / "whole");
        first.save(edit(heard("a"), Field::Note, "tôrn"));
        const std::string whole = readFile(scratch / "whole", kMiB);
        for (size_t size = kept; size < whole.size(); ++size) {
            ScoreStore store(scratch.write("cut", whole.substr(0, size)));
            store.sync();
            store.save(edit(heard("a"), Field::Verdict, "correct"));
            for (const ScoreStore::State& state : {store.sync(), ScoreStore(scratch / "cut").sync()}) {
                QCOMPARE(state.scores->of(heard("a")).note, size + 1 == whole.size() ? "tôrn" : "kept");
                QVERIFY(state.takesEdits && state.scores->of(heard("a")).verdict == Verdict::Correct);
                QCOMPARE(state.problem.find("cut:2 ") != std::string::npos,
                         size > kept && size + 1 < whole.size());
            }
        }
    }

    void garbledFilesAreSurvivedAndLeftAlone() {
        const Scratch scratch;
        ScoreStore(scratch / "good").save(edit(heard("a"), Field::Verdict, "wrong"));
        const std::string good = readFile(scratch / "good", kMiB);
        Random random(RandomKey(2));
        for (int round = 0; round < 300; ++round) {
            std::string garbled = good;
            const std::string_view noise = "\"{}[],:\\\n\xff";
            garbled[random.below(std::ssize(good))] = noise[random.below(std::ssize(noise))];
            garbled += "\nnull\n[]\n{\"audio_filepath\": 1}\n" + good;
            const ScoreStore::State state = ScoreStore(scratch.write("bad", garbled)).sync();
            QCOMPARE(state.scores->of(heard("a")).verdict, Verdict::Wrong);
            VERIFY_CONTAINS(state.problem, "is not a score");
            QCOMPARE(readFile(scratch / "bad", kMiB), garbled);
        }
    }

    void twoWritersLoseNothing() {
        const Scratch scratch;
        const auto write = [&](Field field) {
            ScoreStore store(scratch / "review/scores.jsonl");
            for (int clip = 0; clip < 25; ++clip) {
                store.save(edit(heard("a", clip), field, std::string(5000, 'x')));
            }
        };
        ScoreStore watcher(scratch / "review/scores.jsonl");
        std::thread other(write, Field::Note);
        watcher.sync();
        write(Field::Correction);
        other.join();
        const ScoreStore::State state = watcher.sync();
        QCOMPARE(state.problem, "");
        for (int clip = 0; clip < 25; ++clip) {
            const Score score = state.scores->of(heard("a", clip));
            QCOMPARE(score.note.size() + score.correction.size(), size_t{10000});
        }
        QCOMPARE(watcher.sync().scores, state.scores);
    }

    void aFileThatWasEditedIsReadAnew() {
        const Scratch scratch;
        ScoreStore store(scratch / "scores");
        store.save(edit(heard("a"), Field::Note, "old"));
        store.sync();
        scratch.write("scores",
                      R"({"audio_filepath": "/data/a.wav", "duration": 0.3333, "verdict": "bad_audio"})");
        const Score score = store.sync().scores->of(heard(""));
        QVERIFY(score.note.empty() && score.verdict == Verdict::BadAudio);
    }

    void aNewerFormatIsRefused() {
        const Scratch scratch;
        ScoreStore store(scratch.write("scores", "{\"format_version\": 2}\n"));
        store.sync();
        const ScoreStore::State state = store.sync();
        QVERIFY(!state.takesEdits);
        VERIFY_CONTAINS(state.problem, "has format_version 2");
    }

    void anEditThatCannotBeSavedWaitsUntilItCan() {
        const Scratch scratch;
        scratch.write("review", "a file in the folder's place, which stops even root");
        ScoreStore store(ReviewFolder(scratch.path()).scores());
        QVERIFY(!store.sync().takesEdits);
        VERIFY_CONTAINS(store.sync().problem, "scores.jsonl cannot be written");

        store.save(edit(heard("a"), Field::Note, "late"));
        VERIFY_CONTAINS(store.sync().problem, "1 change not saved yet");
        QCOMPARE(store.sync().scores->of(heard("a")).note, "late");
        fs::remove(scratch / "review");
        QCOMPARE(store.sync().problem, "");
        QCOMPARE(ScoreStore(scratch / "review/scores.jsonl").sync().scores->of(heard("a")).note, "late");
    }
};

WAVTUNE_TEST_SUITE(ScoreStoreTest)

}  // namespace wavtune::test

#include "score_store_test.moc"
