#include "core/data/clips/dataset.h"

#include <algorithm>

#include "core/data/check/dataset_check.h"
#include "core/data/sources/read_dataset.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class DatasetTest : public QObject {
    Q_OBJECT

    using Names = std::vector<std::string>;

    static Dataset read(const fs::path& path, const std::string& split = "") {
        RecordingReporter log;
        return readDataset({path, split}, log);
    }

    static Names texts(const fs::path& path, const std::string& split = "") {
        Names names;
        for (const Clip& clip : read(path, split).clips) {
            names.push_back(clip.text);
        }
        return names;
    }

    /// Writes a Common Voice table of the clips with these numbers, each with its number as its text.
    static void writeVoiceTable(const Scratch& scratch, const std::string& name, std::string_view numbers) {
        std::string table = "client_id\tpath\tsentence_id\tsentence\tup_votes\n";
        for (const char number : numbers) {
            writeAudio(scratch / fmt::format("tw/clips/{}.mp3", number), tone(440, 0.2, 32000), 32000);
            table += fmt::format("ama\t{0}.mp3\tf00\t{0}\t2\n", number);
        }
        scratch.write("tw/" + name, table);
    }

private slots:
    void commonVoiceHasSplitsAndListsEachClipOnce() {
        const Scratch scratch;
        writeVoiceTable(scratch, "train.tsv", "12");
        writeVoiceTable(scratch, "dev.tsv", "3");
        writeVoiceTable(scratch, "test.tsv", "4");
        writeVoiceTable(scratch, "validated.tsv", "54321");
        QCOMPARE(listSplits(scratch / "tw"), (Names{"train", "validation", "test", "validated"}));
        QCOMPARE(texts(scratch / "tw", "train+validation"), (Names{"1", "2", "3"}));
        QCOMPARE(texts(scratch / "tw", "dev"), Names{"3"});
        QCOMPARE(texts(scratch / "tw/test.tsv"), Names{"4"});
        QCOMPARE(texts(scratch.path()), (Names{"1", "2", "3", "4", "5"}));
        VERIFY_CONTAINS(inputErrorOf([&] { read(scratch / "tw", "train+tset"); }),
                        "no split 'tset'; its splits are train, validation, test, validated");

        writeVoiceTable(scratch, "dev.tsv", "");
        QCOMPARE(listSplits(scratch / "tw"), (Names{"train", "test", "validated"}));
        QCOMPARE(texts(scratch / "tw", "train+validation"), (Names{"1", "2"}));
        VERIFY_CONTAINS(inputErrorOf([&] { read(scratch / "tw", "validation"); }), "has no rows");
    }

    void anUnsplitReleaseTrainsOnItsValidatedClips() {
        const Scratch scratch;
        writeVoiceTable(scratch, "validated.tsv", "12");
        QCOMPARE(texts(scratch / "tw", "train+validation"), (Names{"1", "2"}));
        QCOMPARE(texts(scratch / "tw"), (Names{"1", "2"}));
        writeVoiceTable(scratch, "test.tsv", "2");
        VERIFY_CONTAINS(inputErrorOf([&] { read(scratch / "tw", "train"); }), "no split 'train'");
    }

    void commonVoiceQuotesAreText() {
        const Scratch scratch;
        writeVoiceTable(scratch, "other.tsv", "123");
        const fs::path old = scratch.write("tw/train.tsv",
                                           "client_id\tpath\tsentence\taccent\n"
                                           "ama\t1\t\"one\"\t\nama\t2\t\"hello\t\nkofi\t3\tthree\"\t\n");
        QCOMPARE(texts(old), (Names{"\"one\"", "\"hello", "three\""}));
        QCOMPARE(read(old).layout, "Common Voice");
        QCOMPARE(read(old).clips.at(2).speaker, "kofi");
    }

    void libriSpeechIsFoundAtAnyDepth() {
        const Scratch scratch;
        const fs::path root = scratch / "corpora/LibriSpeech";
        for (const char* name :
             {"test-other/7/1/7-1-0.flac", "dev-clean/9/2/9-2-0.flac", "dev-clean/9/2/9-2-1.wav"}) {
            writeAudio(root / name, tone(440, 0.1));
        }
        scratch.write(root / "test-other/7/1/7-1.trans.txt", "7-1-0 C C\r\n7-1-1 GONE\r\n");
        scratch.write(root / "dev-clean/9/2/9-2.trans.txt", "9-2-0 A\n9-2-1 B");
        scratch.write(root / "dev-clean/9/2/._9-2.trans.txt", "left by macOS");
        fs::create_directory_symlink(root, root / "dev-clean/loop");
        QCOMPARE(texts(scratch.path()), (Names{"A", "B", "C C"}));
        QCOMPARE(listSplits(root), (Names{"dev-clean", "test-other"}));
        QCOMPARE(texts(root, "test.other"), Names{"C C"});
        QCOMPARE(texts(root / "test-other/7/1/7-1.trans.txt"), Names{"C C"});
        const Dataset chapter = read(root / "test-other/7/1/");
        QCOMPARE(chapter.clips.at(0).speaker, "7");
        QCOMPARE(chapter.problems.at(0).row, 2);
    }

    void manifestsNamedAfterSplitsMakeACorpus() {
        const Scratch scratch;
        VERIFY_CONTAINS(inputErrorOf([&] { read(scratch / "gone"); }), "gone: No such file");
        VERIFY_CONTAINS(inputErrorOf([&] { read(scratch.path()); }), "give the path of a CSV");
        writeAudio(scratch / "a.wav", tone(440, 0.1));
        writeAudio(scratch / "b.wav", tone(440, 0.1));
        scratch.write("metadata.csv", "file_name,text\na.wav,all\n");
        QCOMPARE(texts(scratch.path()), Names{"all"});
        scratch.write("Train.csv", "path,text\na.wav,one\na.wav,again\n");
        scratch.write("an4_dev_manifest.json", R"({"audio_filepath": "b.wav", "text": "two"})");
        QCOMPARE(listSplits(scratch.path()), (Names{"train", "validation"}));
        QCOMPARE(texts(scratch.path(), "validation+train"), (Names{"two", "one", "again"}));
    }

    void recordingsMayHaveTheirTextBesideThem() {
        const Scratch scratch;
        scratch.write("ama/1.txt", "\xEF\xBB\xBFgood\r\nmorning\r\n");
        scratch.write("kofi/1.LAB", "hello");
        scratch.write("README.txt", "not a transcript");
        for (const char* name : {"ama/1.wav", "ama/2.wav", "kofi/1.flac"}) {
            writeAudio(scratch / name, tone(440, 0.5));
        }
        RecordingReporter reporter;
        const Dataset dataset = readDataset({scratch.path()}, reporter);
        QCOMPARE(dataset.clips.size(), 2U);
        QCOMPARE(dataset.clips[0].text, "good morning");
        QCOMPARE(dataset.clips[1].speaker, "kofi");
        QCOMPARE(dataset.problems.size(), 1U);
        VERIFY_CONTAINS(dataset.problems[0].reason, "write what is said in 2.txt");

        fs::rename(scratch / "ama", scratch / "train");
        fs::rename(scratch / "kofi", scratch / "dev");
        QCOMPARE(readDataset({scratch.path(), "validation"}, reporter).clips.at(0).text, "hello");
    }

    void aFoldersOnlyTableIsPreviewedWhateverItsColumns() {
        for (const auto& [name, content] :
             {std::pair("notes.csv", "Line;Take;Who\n\"a;b\";1.wav;Ama\n"),
              {"notes.jsonl", "{\"Line\": \"a;b\", \"Take\": \"1.wav\", \"Who\": \"Ama\"}\n{torn"}}) {
            const Scratch scratch;
            scratch.write(name, content);
            writeAudio(scratch / "1.wav", tone(440, 0.5));
            RecordingReporter reporter;
            const TablePreview unknown = previewTable({scratch.path()}, reporter).value();
            QCOMPARE(unknown.columns, (std::vector<std::string>{"Line", "Take", "Who"}));
            QCOMPARE(unknown.rows, (std::vector<std::vector<std::string>>{{"a;b", "1.wav", "Ama"}}));
            QVERIFY(!unknown.audio && !unknown.text && !unknown.speaker);

            DataSource source{scratch.path(), "", "take", "line", "who"};
            const TablePreview named = previewTable(source, reporter).value();
            QVERIFY(named.text == 0U && named.audio == 1U && named.speaker == 2U);
            QCOMPARE(readDataset(source, reporter).clips.at(0).speaker, "Ama");
            source.speakerColumn = "voice";
            VERIFY_CONTAINS(inputErrorOf([&] { readDataset(source, reporter); }), "--speaker_column_name");
        }
    }

    void checkDecodesEverythingAndGivesReasons() {
        const Scratch scratch;
        writeAudio(scratch / "stereo.wav", tone(440, 2, 44100), 44100, 2);
        writeAudio(scratch / "phone.wav", tone(440, 1, 8000), 8000);
        writeAudio(scratch / "web.mp3", tone(440, 1, 48000), 48000);
        writeAudio(scratch / "short.wav", tone(440, 0.1));
        writeAudio(scratch / "silent.wav", std::vector<float>(16000));
        writeAudio(scratch / "cut.flac", tone(440, 2));
        fs::resize_file(scratch / "cut.flac", fs::file_size(scratch / "cut.flac") / 2);
        scratch.write("zero.mp3", "");
        const fs::path manifest = scratch.write("all.csv",
                                                "path,text\nstereo.wav,\x1B[2Ja\nphone.wav,b\nweb.mp3,"
                                                "c\nshort.wav,abcd!\nshort.wav,book\nzero.mp3,d\n"
                                                "silent.wav,e\ncut.flac,f\nshort.wav,\ngone.wav,g\n");
        RecordingReporter log;
        const CheckReport report = checkDataset({manifest}, log);
        const Json json = toJson(report, true);
        QCOMPARE(json["clips"].get<int>(), 4);
        QCOMPARE(json["seconds"].get<double>(), 3.1);
        QCOMPARE(json["resampled"].get<int>(), 3);
        QCOMPARE(json["downmixed"].get<int>(), 1);
        QVERIFY(json["rows"][1] == Json({{"audio_filepath", fs::canonical(scratch / "phone.wav").string()},
                                         {"duration", 1},
                                         {"text", "b"}}));
        QVERIFY(!toJson(report, false).contains("rows"));

        const Names reasons = {"needs 5 frames", "zero.mp3 is empty",   "is silent",
                               "truncated",      "transcript is empty", "gone.wav was not found"};
        QCOMPARE(json["problems"].size(), reasons.size());
        for (size_t i = 0; i < reasons.size(); ++i) {
            QCOMPARE(json["problems"][i]["row"].get<size_t>(), 6 + i);
            VERIFY_CONTAINS(json["problems"][i]["reason"].get<std::string>(), reasons[i]);
        }
        VERIFY_CONTAINS(describe(report, false), "all.csv:6: the transcript needs 5 frames");
        VERIFY_CONTAINS(describe(report, false), "3 clips to 16 kHz, 1 to mono");
        QCOMPARE(describe(report, true).find('\x1B'), std::string::npos);
        QCOMPARE(log.updates.back().done, log.updates.back().total);
    }

    void aStopEndsTheReading() {
        struct Stopping : RecordingReporter {
            void progress(const Progress& /*update*/) override { throw Stopped(2); }
        } log;
        const Scratch scratch;
        QVERIFY_THROWS_EXCEPTION(Stopped,
                                 readDataset({scratch.write("a.csv", "path,text\na,x\nb,y\n")}, log));
    }

    void realCorporaHaveTheirPublishedCounts() {
        SKIP_WITHOUT_SHARED_DATA();
        const std::vector<std::tuple<std::string, std::string, size_t>> corpora = {
            {"english", "", 198},
            {"english", "dev-clean", 9},
            {"digits", "train", 400},
            {"digits/test.csv", "", 200},
            {"twi", "", 271},
            {"twi", "all+invalidated", 272},
            {"twi", "train+validation", 205},
            {"layouts/common_voice", "train", 8},
            {"layouts/nemo/data/an4", "", 8}};
        for (const auto& [folder, split, clips] : corpora) {
            const Dataset dataset = read(sharedData(folder), split);
            QCOMPARE(dataset.clips.size(), clips);
            QVERIFY(dataset.problems.empty());
        }
        QVERIFY(std::ranges::is_sorted(read(sharedData("english")).clips, {}, &Clip::audio));
    }
};

WAVTUNE_TEST_SUITE(DatasetTest)

}  // namespace wavtune::test

#include "dataset_test.moc"
