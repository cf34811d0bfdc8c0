#include "core/eval/transcript/clip_cutting.h"

#include "core/eval/decoding/decoder.h"
#include "tests/support/spelled_frames.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class ClipCuttingTest : public QObject {
    Q_OBJECT

    /// Each letter of `speech` takes 40 ms, a space as long, and a "." is 200 ms of silence.
    static std::vector<CutClip> cut(std::string_view speech, std::string_view text, double longest = 25) {
        std::string path;
        for (const char letter : speech) {
            path += letter == '.' ? std::string(10, '_') : std::string{letter == ' ' ? '|' : letter, '_'};
        }
        const Vocabulary vocabulary = spellingVocabulary();
        const LogProbs frames = framesSpelling(path);
        const std::vector<Word> heard = Decoder(vocabulary).decode(frames).words;
        const FrameSource source{frames.frames(), std::bind_front(&LogProbs::slice, &frames)};
        return cutIntoClips(Script(text, vocabulary),
                            {source, heard, 0.02 * static_cast<double>(path.size())}, vocabulary, longest)
            .value_or(std::vector<CutClip>());
    }

    static std::string described(const std::vector<CutClip>& clips) {
        std::string text;
        for (const CutClip& clip : clips) {
            text += fmt::format("[{:.2f} {}{} {:.2f}]", clip.utterance.start, clip.doubt.empty() ? "" : "? ",
                                clip.utterance.text(), clip.utterance.end);
        }
        return text;
    }

private slots:
    void linesAreCutInTheMiddleOfTheirPausesAndKeepTheirSpelling() {
        QCOMPARE(described(cut(".the cat ..is well known.", "The cat,\n\n* * *\n— is well-known !\n")),
                 "[0.00 The cat, 0.69][0.69 — is well-known ! 1.64]");
    }

    void aLineThatWasOnlyWrappedIsNotCut() {
        QCOMPARE(described(cut("the cat sat", "the cat\nsat")), "[0.00 the cat sat 0.44]");
    }

    void aLongLineIsCutAtItsBestPause() {
        const std::vector<CutClip> clips =
            cut("one two .three four ...five six .seven eight", "one two three four five six seven eight", 2);
        QCOMPARE(clips.size(), size_t{2});
        QCOMPARE(clips[0].utterance.text(), "one two three four");
    }

    void speechThatTheScriptLacksStaysOutside() {
        // The stray words last from 0.72 to 1.14 s.
        QCOMPARE(described(cut("the cat ..buzz plump ..sat here", "the cat\nsat here")),
                 "[0.00 the cat 0.49][1.33 sat here 1.88]");
    }

    void wrongLinesAndNumeralsAreDoubted() {
        const std::vector<CutClip> clips =
            cut("the cat ..sat on it ..jump quickly ..in ten days ..and was glad",
                "the cat\nsat on it\nbumpy quartz\nin 10 days\nand was glad");
        QCOMPARE(clips.size(), size_t{5});
        QCOMPARE(clips[0].doubt + clips[1].doubt + clips[4].doubt, "");
        VERIFY_CONTAINS(clips[2].doubt, "other words");
        VERIFY_CONTAINS(clips[3].doubt, "no letter of 10");
    }

    void aScriptThatCannotFitIsRefused() { QVERIFY(cut("no", "far more than was said").empty()); }
};

WAVTUNE_TEST_SUITE(ClipCuttingTest)

}  // namespace wavtune::test

#include "clip_cutting_test.moc"
