#include "core/speech/audio/audio.h"

#include <cmath>

#include <fcntl.h>
#include <sndfile.hh>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/random.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class AudioTest : public QObject {
    Q_OBJECT

    static std::vector<float> noise(int64_t count) {
        Random random{RandomKey(count)};
        std::vector<float> samples(count);
        for (float& sample : samples) {
            sample = static_cast<float>(random.uniform() - 0.5);
        }
        return samples;
    }

    /// Leaves out `margin` samples at each end, where a filter rings.
    static float largestDifference(const std::vector<float>& left, const std::vector<float>& right,
                                   size_t margin = 0) {
        float largest = left.size() == right.size() ? 0 : INFINITY;
        for (size_t i = margin; i + margin < std::min(left.size(), right.size()); ++i) {
            largest = std::max(largest, std::abs(left[i] - right[i]));
        }
        return largest;
    }

    static void writeAs(const fs::path& path, int format, const std::vector<float>& samples) {
        SndfileHandle(path.c_str(), SFM_WRITE, format, 1, kSampleRate)
            .write(samples.data(), std::ssize(samples));
    }

    static std::string decodingError(const fs::path& path) {
        return inputErrorOf([&] { decodeAudio(path); });
    }

private slots:
    void samplesEqualThoseOfSoundfileAndSoxr() {
        const Scratch scratch;
        const std::vector<std::string> paths = {scratch / "a.wav", scratch / "b.flac", scratch / "c.wav",
                                                scratch / "d.wav"};
        writeAudio(paths[0], noise(70001));
        writeAudio(paths[1], noise(5000));
        writeAudio(paths[2], noise(140002), 44100, 2);
        writeAudio(paths[3], noise(4001), 8000);
        const auto expected = askOracle("audio_samples.py", paths).get<std::vector<std::vector<float>>>();
        QVERIFY(decodeAudio(paths[0]) == expected[0]);
        QVERIFY(decodeAudio(paths[1]) == expected[1]);
        QVERIFY(largestDifference(decodeAudio(paths[2]), expected[2]) < 1e-5);
        QVERIFY(largestDifference(decodeAudio(paths[3]), expected[3]) < 1e-5);
    }

    void aSecondIs16000MonoSamplesAtAnyRate() {
        const Scratch scratch;
        for (const int rate : {8000, 11025, 16000, 22050, 44100, 48000, 96000}) {
            for (const int channels : {1, 2, 3}) {
                std::vector<float> interleaved;
                for (const float sample : tone(440, 1, rate)) {
                    interleaved.insert(interleaved.end(), channels, sample);
                }
                writeAudio(scratch / "tone.wav", interleaved, rate, channels);
                const AudioInfo info = probeAudio(scratch / "tone.wav");
                QCOMPARE(std::tuple(info.sampleRate, info.channels, info.seconds),
                         std::tuple(rate, channels, 1.0));
                QVERIFY(largestDifference(decodeAudio(scratch / "tone.wav"), tone(440, 1), 400) < 1e-3);
            }
        }
    }

    void mp3IsReadWhateverItsExtension() {
        const Scratch scratch;
        writeAudio(scratch / "tone.mp3", tone(440, 1, 48000), 48000);
        fs::rename(scratch / "tone.mp3", scratch / "tone.wav");
        QVERIFY(largestDifference(decodeAudio(scratch / "tone.wav"), tone(440, 1), 1000) < 0.05);
    }

    void anMp3ThatStatesNoLengthIsReadToItsEnd() {
        const Scratch scratch;
        std::vector<float> samples = noise(16000);  // A high bit rate, then a low one.
        samples.resize(80000);
        writeAudio(scratch / "varying.mp3", samples);
        const std::string bytes = readFile(scratch / "varying.mp3", kMiB);
        const fs::path path = scratch.write("varying.mp3", bytes.substr(bytes.find("\xFF\xF3", 4)));
        // The first frame, now cut off, also told how much of the encoder's padding to drop.
        QVERIFY(std::abs(probeAudio(path).seconds - 5) < 0.15);
        QVERIFY(std::abs(std::ssize(decodeAudio(path)) - 80000) < 2400);
    }

    void anMp3MayStartWithPaddingAndBeReadInParts() {
        const Scratch scratch;
        writeAudio(scratch / "tone.mp3", tone(440, 2));
        const fs::path padded =
            scratch.write("padded.mp3", std::string(300, '\0') + readFile(scratch / "tone.mp3", kMiB));
        const std::vector<float> entire = decodeAudio(scratch / "tone.mp3");
        QVERIFY(decodeAudio(padded) == entire);
        QVERIFY(largestDifference(decodeAudio(padded, 1, 1),
                                  std::vector(entire.begin() + 16000, entire.end()), 1000) < 1e-3);
    }

    void everySeekInAVariableMp3IsExact() {
        const Scratch scratch;
        Random random(RandomKey(5));
        std::vector<float> samples = noise(int64_t{150} * kSampleRate);
        for (auto start = samples.begin(); start != samples.end(); start += kSampleRate / 2) {
            if (random.below(3) == 0) {
                std::fill_n(start, kSampleRate / 2, 0);
            }
        }
        writeAudio(scratch / "long.mp3", samples);
        QVERIFY(fs::file_size(scratch / "long.mp3") > kMiB / 4);  // so that its index is remembered
        const std::vector<float> entire = decodeAudio(scratch / "long.mp3");
        for (int round = 0; round < 40; ++round) {
            const int64_t first = random.below(std::ssize(entire) - 4000);
            QVERIFY(largestDifference(
                        decodeAudio(scratch / "long.mp3", static_cast<double>(first) / kSampleRate, 0.25),
                        {entire.begin() + first, entire.begin() + first + 4000}) < 1e-5);
        }
    }

    void channelsOfOppositePolarityDoNotCancel() {
        const Scratch scratch;
        std::vector<float> mirrored;
        for (const float sample : tone(440, 1)) {
            mirrored.insert(mirrored.end(), {sample, -sample});
        }
        writeAudio(scratch / "mirrored.wav", mirrored, kSampleRate, 2);
        QVERIFY(largestDifference(decodeAudio(scratch / "mirrored.wav"), tone(440, 1)) < 1e-3);
    }

    void aWavMayLackATraceOfItsEnd() {
        const Scratch scratch;
        for (const int64_t milliseconds : {23, 68, 400}) {
            writeAudio(scratch / "short.wav", noise(32000));
            fs::resize_file(scratch / "short.wav", fs::file_size(scratch / "short.wav") - 32 * milliseconds);
            if (milliseconds < 100) {
                QCOMPARE(std::ssize(decodeAudio(scratch / "short.wav")), 32000 - 16 * milliseconds);
            } else {
                VERIFY_CONTAINS(decodingError(scratch / "short.wav"), "truncated");
            }
        }
    }

    void aSegmentIsThatPartOfTheFile() {
        const Scratch scratch;
        const fs::path path = scratch / "long.flac";
        writeAudio(path, noise(32000));
        const std::vector<float> entire = decodeAudio(path);
        QVERIFY(decodeAudio(path, 0.5, 0.25) == std::vector(entire.begin() + 8000, entire.begin() + 12000));
        QVERIFY(decodeAudio(path, 1.5) == std::vector(entire.begin() + 24000, entire.end()));
        QVERIFY(decodeAudio(path, 1.5, 0.51) == decodeAudio(path, 1.5));
        for (const double offset : {-1.0, 1.5, 2.0, 1e300, std::nan("")}) {
            VERIFY_CONTAINS(inputErrorOf([&] { decodeAudio(path, offset, 1); }), "long.flac lasts 2.00 s");
        }
    }

    void unusableFilesAreNamedWithTheCause() {
        const Scratch scratch;
        VERIFY_CONTAINS(decodingError(scratch / "missing.wav"), "missing.wav: No such file");
        VERIFY_CONTAINS(decodingError(scratch.write("zero.mp3", "")), "zero.mp3 is empty");
        VERIFY_CONTAINS(decodingError(scratch.write("page.mp3", "<html>Not found</html>")),
                        "page.mp3 is damaged");
        VERIFY_CONTAINS(decodingError(scratch.path()), "not a file");
        QCOMPARE(mkfifo((scratch / "pipe.wav").c_str(), 0600), 0);
        VERIFY_CONTAINS(decodingError(scratch / "pipe.wav"), "not a file");
        writeAudio(scratch / "header.wav", {});
        VERIFY_CONTAINS(decodingError(scratch / "header.wav"), "no samples");
        writeAudio(scratch / "slow.wav", noise(100), 1);
        VERIFY_CONTAINS(decodingError(scratch / "slow.wav"), "sample rate of 1 Hz");
        writeAs(scratch / "nan.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, {0.1F, NAN, 0.2F});
        VERIFY_CONTAINS(decodingError(scratch / "nan.wav"), "not finite");
    }

    void truncationIsFoundInEveryContainer_data() {
        QTest::addColumn<int>("format");
        QTest::newRow("WAV") << (SF_FORMAT_WAV | SF_FORMAT_PCM_16);
        QTest::newRow("RF64") << (SF_FORMAT_RF64 | SF_FORMAT_PCM_16);
        QTest::newRow("AIFF") << (SF_FORMAT_AIFF | SF_FORMAT_PCM_16);
        QTest::newRow("AU") << (SF_FORMAT_AU | SF_FORMAT_PCM_16);
        QTest::newRow("SPHERE") << (SF_FORMAT_NIST | SF_FORMAT_PCM_16);
        QTest::newRow("FLAC") << (SF_FORMAT_FLAC | SF_FORMAT_PCM_16);
        QTest::newRow("MP3") << (SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III);
        QTest::newRow("Vorbis") << (SF_FORMAT_OGG | SF_FORMAT_VORBIS);
        QTest::newRow("Opus") << (SF_FORMAT_OGG | SF_FORMAT_OPUS);
    }

    void truncationIsFoundInEveryContainer() {
        QFETCH(int, format);
        const Scratch scratch;
        const fs::path path = scratch / "cut";
        writeAs(path, format, noise(64000));
        QCOMPARE(std::ssize(decodeAudio(path)), 64000);
        fs::resize_file(path, fs::file_size(path) * 2 / 3);
        VERIFY_CONTAINS(decodingError(path), "truncated");
    }

    void aWavWrittenToAPipeIsNotTruncated() {
        const Scratch scratch;
        writeAudio(scratch / "piped.wav", noise(1600));
        std::string bytes = readFile(scratch / "piped.wav", kMiB);
        bytes.replace(bytes.find("data") + 4, 4, 4, '\xFF');
        QCOMPARE(std::ssize(decodeAudio(scratch.write("piped.wav", bytes))), 1600);
    }

    void theMp3DecoderPrintsNothing() {
        const Scratch scratch;
        const fs::path path = scratch / "cut.mp3";
        writeAudio(path, noise(32000));
        fs::resize_file(path, fs::file_size(path) / 2);
        const FileDescriptor terminal(dup(STDERR_FILENO));
        dup2(openFile(scratch / "stderr", O_WRONLY | O_CREAT).get(), STDERR_FILENO);
        const std::string error = decodingError(path);
        dup2(terminal.get(), STDERR_FILENO);
        VERIFY_CONTAINS(error, "truncated");
        QCOMPARE(readFile(scratch / "stderr", kMiB), "");
    }
};

WAVTUNE_TEST_SUITE(AudioTest)

}  // namespace wavtune::test

#include "audio_test.moc"
