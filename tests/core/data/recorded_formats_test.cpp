#include <cmath>
#include <numbers>

#include "core/speech/audio/audio.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class RecordedFormatsTest : public QObject {
    Q_OBJECT

    static constexpr double kSeconds = 4;

    /// 1 less the relative squared error against the oracle's chirp from `start` seconds on, at the best
    /// shift within `slack`.
    static double likenessToChirp(std::span<const float> samples, double start, double slack) {
        samples = samples.first(2000);
        double best = 0;
        for (auto shift = -std::llround(slack * kSampleRate); shift <= std::llround(slack * kSampleRate);
             ++shift) {
            double errors = 0;
            double squares = 0;
            for (size_t i = 0; i < samples.size(); i += 8) {
                const double time =
                    start + (static_cast<double>(i) + static_cast<double>(shift)) / kSampleRate;
                const double error =
                    samples[i] - 0.4 * std::sin(2 * std::numbers::pi * (200 * time + 20 * time * time));
                errors += error * error;
                squares += 0.4 * 0.4 / 2;
            }
            best = std::max(best, 1 - errors / squares);
        }
        return best;
    }

    Scratch folder_;

private slots:
    void initTestCase() {
        askOracle("recorded_formats.py", {{"folder", folder_.path()}, {"seconds", kSeconds}});
    }

    void theSoundIsThereAtItsTime_data() {
        QTest::addColumn<double>("slack");
        for (const char* name : {"phone.m4a", "streamable.m4a", "lossless.m4a", "safari.mp4", "video.mp4",
                                 "shortened.sph", "memo.caf", "old.avi", "piped.flac", "piped.wav"}) {
            QTest::newRow(name) << 0.0;
        }
        QTest::newRow("saved.webm") << 0.001;  // Its times are whole milliseconds.
        QTest::newRow("browser.webm") << 0.001;
        QTest::newRow("bare.aac") << 0.033;  // It has no place to record the encoder's delay.
        QTest::newRow("camera.mts") << 0.011;
        QTest::newRow("disc.mpg") << 0.011;
        QTest::newRow("mp3.wav") << 0.07;
    }

    void theSoundIsThereAtItsTime() {
        QFETCH(double, slack);
        const fs::path misnamed = folder_ / "misnamed.mp3";
        fs::copy_file(folder_ / QTest::currentDataTag(), misnamed, fs::copy_options::overwrite_existing);
        QVERIFY(std::abs(probeAudio(misnamed).seconds - kSeconds) < 0.07 + slack);
        const std::vector<float> whole = decodeAudio(misnamed);
        QVERIFY(std::abs(static_cast<double>(whole.size()) / kSampleRate - kSeconds) < 0.07 + slack);
        QVERIFY(likenessToChirp(std::span(whole).subspan(kSampleRate), 1, slack) > 0.95);
        for (const double start : {0.5, 3.25}) {
            const std::vector<float> part = decodeAudio(misnamed, start, 0.5);
            QCOMPARE(part.size(), 8000U);
            QVERIFY(likenessToChirp(part, start, slack) > 0.95);
        }
    }

    void aFilmKeepsItsTimeAxis() {
        constexpr double kDelay = 4;
        for (const char* name : {"late.mp4", "late.mkv", "late.mts"}) {
            QVERIFY2(std::abs(probeAudio(folder_ / name).seconds - kDelay - kSeconds) < 0.07, name);
            const std::vector<float> whole = decodeAudio(folder_ / name);
            QVERIFY(std::all_of(whole.begin(), whole.begin() + 60'000, [](float each) { return each == 0; }));
            QVERIFY2(likenessToChirp(std::span(whole).subspan(80'000), 1, 0.001) > 0.95, name);
            QVERIFY2(likenessToChirp(decodeAudio(folder_ / name, kDelay + 3, 0.5), 3, 0.001) > 0.95, name);
        }
    }

    void joinedFilesAreHeardWhole_data() {
        QTest::addColumn<double>("padding");  // which a player sounds between the two
        QTest::newRow("joined.opus") << 0.0;
        for (const char* name : {"joined.mp3", "mixed.mp3", "continued.mp3", "joined.mts"}) {
            QTest::newRow(name) << 0.11;
        }
    }

    void joinedFilesAreHeardWhole() {
        QFETCH(double, padding);
        const fs::path file = folder_ / QTest::currentDataTag();
        QVERIFY(std::abs(probeAudio(file).seconds - 2 * kSeconds) <= 1.2 * padding);
        const std::vector<float> whole = decodeAudio(file);
        QVERIFY(likenessToChirp(std::span(whole).subspan(16'000), 1, padding) > 0.95);
        QVERIFY(likenessToChirp(std::span(whole).subspan(112'000), 3, padding) > 0.95);
        QVERIFY(likenessToChirp(decodeAudio(file, kSeconds + 3, 0.5), 3, padding) > 0.95);
        QCOMPARE(decodeAudio(file, kSeconds - 1, 2).size(), 32'000U);
    }

    void aFolderYieldsWhateverHasSound() {
        const Scratch archive;
        fs::copy_file(folder_ / "camera.mts", archive / "00001.MTS");
        fs::copy_file(folder_ / "memo.caf", archive / "take.rec7");
        archive.write("notes.txt", "Recorded in May");
        RecordingReporter log;
        QCOMPARE(findRecordings({archive.path()}, {}, log).recordings.size(), 2U);
        VERIFY_CONTAINS(log.infos, "1 file without sound");
    }

    void truncationIsFound() {
        for (const char* name : {"phone.m4a", "streamable.m4a", "saved.webm", "shortened.sph"}) {
            const std::string bytes = readFile(folder_ / name, kMiB);
            const fs::path cut = folder_.write("cut", bytes.substr(0, bytes.size() * 2 / 3));
            VERIFY_CONTAINS(inputErrorOf([&] { decodeAudio(cut); }), "truncated");
        }
    }

    void aPlaylistIsNotFollowed() {
        for (const char* list :
             {"ffconcat version 1.0\nfile phone.m4a\n",
              "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nbare.aac\n#EXT-X-ENDLIST\n"}) {
            VERIFY_CONTAINS(inputErrorOf([&] { probeAudio(folder_.write("list.m4a", list)); }),
                            "is not audio");
        }
    }

    void anAddressPicksAChannel() {
        QCOMPARE(probeAudio(folder_ / "phone.m4a").channels, 2);
        QCOMPARE(probeAudio(folder_ / "phone.m4a#channel:2").channels, 1);
        VERIFY_CONTAINS(inputErrorOf([&] { probeAudio(folder_ / "phone.m4a#channel:3"); }), "no channel 3");
    }
};

WAVTUNE_TEST_SUITE(RecordedFormatsTest)

}  // namespace wavtune::test

#include "core/eval/transcript/recordings.h"

#include "recorded_formats_test.moc"
