#include "core/train/batching/chunks.h"

#include "core/base/random.h"
#include "core/eval/decoding/decoder.h"
#include "tests/support/spelled_frames.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class ChunksTest : public QObject {
    Q_OBJECT

    /// What is read from two chunks, of which the second starts at `firstFrame`.
    static std::string stitched(const std::string& first, int64_t firstFrame, const std::string& second) {
        FrameStitcher stitcher(spellingVocabulary());
        const Decoder decoder(spellingVocabulary());
        const auto reading = decoder.beginReading();
        reading->add(stitcher.add({0, 0, false}, framesSpelling(first)));
        reading->add(stitcher.add({0, firstFrame, true}, framesSpelling(second)));
        return reading->finish().text;
    }

private slots:
    void aMinuteIsHeardWholeUnlessAsked() {
        const std::vector<Clip> clips = {{.duration = 60, .text = "kept"}, {.duration = 61, .text = "not"}};
        Options options;
        const ChunkedClips cut = cutIntoChunks(clips, RunSettings(options).chunks, 320);
        QCOMPARE(cut.chunks.size(), size_t{5});
        QVERIFY(cut.chunks[0].isWhole() && !cut.chunks[1].isWhole() && !cut.chunks[4].isWhole());
        QCOMPARE(cut.sounds[0].text + cut.sounds[1].text, "kept");
        options.set("chunk_length_s", 0);
        QCOMPARE(chunkSecondsOf({60, 61}, RunSettings(options).chunks), (std::vector<double>{60, 61}));
        options.set("chunk_length_s", 10);
        options.set("stride_length_s", 5);
        VERIFY_CONTAINS(inputErrorOf([&] {
                            chunkSecondsOf({60, 61}, RunSettings(options).chunks);
                        }),
                        "--stride_length_s");
        options.set("stride_length_s", 2.5);
        QCOMPARE(chunkSecondsOf({60}, RunSettings(options).chunks), std::vector<double>(11, 10.0));
        options.set("task", "classification");
        QCOMPARE(chunkSecondsOf({60, 61}, RunSettings(options).chunks), (std::vector<double>{60, 61}));
    }

    void chunksOfAnySizeGiveBackEveryFrameOnce() {
        Random random(RandomKey(7));
        for (int trial = 0; trial < 60; ++trial) {
            Options options;
            const double length = 1 + 4 * random.uniform();
            options.set("chunk_length_s", length);
            options.set("stride_length_s", 0.1 + (0.4 * length - 0.1) * random.uniform());
            const Clip clip{
                .offset = 3, .duration = length + 0.001 + 8 * random.uniform(), .isSegment = true};
            const auto framesIn = [](double seconds) {
                return (std::llround(seconds * 16000) - 400) / 320 + 1;
            };
            std::string path;
            while (std::ssize(path) < framesIn(clip.duration)) {
                path += "__ab|"[random.below(5)];
            }
            const LogProbs whole = framesSpelling(path);

            const ChunkedClips cut = cutIntoChunks({clip}, RunSettings(options).chunks, 320);
            FrameStitcher stitcher(spellingVocabulary());
            std::vector<float> joined;
            for (size_t i = 0; i < cut.chunks.size(); ++i) {
                const Clip& sound = cut.sounds[i];
                QVERIFY(sound.duration < length + 0.011);
                const int64_t first = std::llround((sound.offset - 3) * 50);
                const int64_t count = std::min<int64_t>(framesIn(sound.duration), whole.frames() - first);
                const LogProbs settled = stitcher.add(cut.chunks[i], whole.slice(first, count));
                joined.insert(joined.end(), settled.values.begin(), settled.values.end());
            }
            QVERIFY2(joined == whole.values, qPrintable(QString::number(trial)));
        }
    }

    void aLetterThatTheChunksPutApartIsReadOnce() {
        const std::string quiet(18, '_');
        QCOMPARE(stitched("a|_" + quiet + "_b__" + quiet, 3, quiet + "___b" + quiet + "c"), "a bc");
        QCOMPARE(stitched("a|_" + quiet + "___b" + quiet, 3, quiet + "_b__" + quiet + "c"), "a bc");
    }

    void wordsStayApartAcrossAPause() {
        QCOMPARE(stitched("ab___a__________|_______", 4, "_a_|________________cd"), "aba cd");
        const std::string pause(40, '_');
        QCOMPARE(stitched("ab" + pause, 2, pause + "cd"), "ab cd");
        QCOMPARE(stitched("ab|" + pause, 3, pause + "cd"), "ab cd");
    }
};

WAVTUNE_TEST_SUITE(ChunksTest)

}  // namespace wavtune::test

#include "chunks_test.moc"
