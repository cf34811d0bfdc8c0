#include "core/data/lengths/measure_clips.h"
#include "core/data/sources/read_dataset.h"
#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class LengthsTest : public QObject {
    Q_OBJECT

    /// A Common Voice release of links to one file of a second, each said to last `milliseconds`.
    static void writeRelease(const Scratch& scratch, int64_t clips, int milliseconds) {
        std::string table = "client_id\tpath\tsentence\n";
        std::string durations = "clip\tduration[ms]\n";
        writeAudio(scratch / "second.wav", tone(440, 1));
        fs::create_directories(scratch / "cv/clips");
        for (int64_t clip = 0; clip < clips; ++clip) {
            std::error_code exists;
            fs::create_hard_link(scratch / "second.wav", scratch / fmt::format("cv/clips/{}.wav", clip),
                                 exists);
            table += fmt::format("ama\t{}.wav\tx\n", clip);
            durations += fmt::format("{}.wav\t{}\n", clip, milliseconds);
        }
        scratch.write("cv/train.tsv", table);
        scratch.write("cv/clip_durations.tsv", durations);
    }

private slots:
    void aLargeCorpusIsTakenAtItsWordIfASampleAgrees() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_CACHE", scratch / "cache");
        writeRelease(scratch, kLeastTrustedLengths, 1020);
        for (const char* name : {"cv/clips/1.wav", "cv/clips/2.wav", "cv/clips/3.wav"}) {
            fs::remove(scratch / name);
        }
        writeAudio(scratch / "cv/clips/2.wav", tone(440, 3));
        scratch.write("cv/clips/3.wav", readFile(scratch / "second.wav", kMiB).substr(0, 9000));
        RecordingReporter log;
        const Dataset trusted = readDataset({scratch / "cv"}, log);
        VERIFY_CONTAINS(log.infos, "as the 200 headers sampled agree");
        QVERIFY(trusted.clips[0].duration == 1.02 && !trusted.clips[0].isSegment);
        QCOMPARE(trusted.clips[1].duration, 3.0);
        QCOMPARE(trusted.problems.size(), 2U);
        QVERIFY(trusted.problems[0].kind == ProblemKind::MissingAudio);
        VERIFY_CONTAINS(trusted.problems[1].reason, "truncated");

        QCOMPARE(readDataset({.path = scratch / "cv", .readsEveryHeader = true}, log).clips[0].duration, 1.0);
        writeRelease(scratch, kLeastTrustedLengths, 2000);
        QCOMPARE(readDataset({scratch / "cv"}, log).clips[0].duration, 1.0);
    }

    void headersAreRememberedUntilTheirFilesChange() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_CACHE", scratch / "cache");
        writeRelease(scratch, HeaderCache::kLeastSaved, 1000);
        const auto firstLength = [&] {
            RecordingReporter log;
            return readDataset({scratch / "cv"}, log).clips.at(0).duration;
        };
        const auto slowDownUnseen = [&](int rate) {
            const auto modified = fs::last_write_time(scratch / "second.wav");
            writeAudio(scratch / "second.wav", tone(440, 1), rate);
            fs::last_write_time(scratch / "second.wav", modified);
        };
        QCOMPARE(firstLength(), 1.0);
        slowDownUnseen(8000);
        QCOMPARE(firstLength(), 1.0);
        fs::last_write_time(scratch / "second.wav",
                            fs::last_write_time(scratch / "second.wav") + std::chrono::seconds(1));
        QCOMPARE(firstLength(), 2.0);

        slowDownUnseen(4000);
        const fs::path cache = *fs::directory_iterator(scratch / "cache/lengths");
        fs::resize_file(cache, fs::file_size(cache) - 1);
        QCOMPARE(firstLength(), 4.0);
        environment.set("WAVTUNE_CACHE", scratch / "second.wav/not a folder");
        QCOMPARE(firstLength(), 4.0);
    }
};

WAVTUNE_TEST_SUITE(LengthsTest)

}  // namespace wavtune::test

#include "lengths_test.moc"
