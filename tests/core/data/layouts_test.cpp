#include "core/data/sources/read_dataset.h"
#include "core/data/sources/splits.h"
#include "tests/core/data/corpus_reading.h"

namespace wavtune::test {

class LayoutsTest : public QObject {
    Q_OBJECT

private slots:
    void spontaneousSpeechHasItsSplitsInAColumn() {
        const Scratch scratch;
        writeTones(scratch / "sps/audios", {"1.mp3", "2.mp3", "3.mp3"});
        scratch.write("sps/ss-corpus-tw.tsv",
                      "client_id\taudio_file\tduration_ms\tprompt\ttranscription\tsplit\n"
                      "ama\t1.mp3\t100\tWhy?\t\"so [noise] it is\ttrain\nkofi\t2.mp3\t100\tHow?\tthus\tdev\n"
                      "kofi\t3.mp3\t100\tWho?\tme\t\nkofi\t4.mp3\t100\tWhen?\tnow\tdev\n");
        QCOMPARE(splitsOf(scratch.path()), "train|validation|unassigned");
        QCOMPARE(textsOf(scratch.path()), "\"so it is|thus|me");
        const Dataset dev = readCorpus({scratch / "sps", "dev"});
        QCOMPARE(eachOf(dev, &Clip::speaker), "kofi");
        QCOMPARE(dev.problems.at(0).row, 5);
    }

    void tablesAndFoldersNameTheirSplitsAlike() {
        const Scratch scratch;
        writeTones(scratch.path(), {"a.wav"});
        for (const std::string name : {"training", "train_dev", "testing", "eval"}) {
            scratch.write(name + ".csv", "path,text\na.wav," + name + "\n");
        }
        QCOMPARE(textsOf(scratch.path(), "train"), "training");
        QCOMPARE(textsOf(scratch.path(), "test"), "testing");
        QCOMPARE(textsOf(scratch.path(), "eval"), "eval");
        QCOMPARE(roleOfSplit("train-clean-100"), SplitRole::Training);
        QCOMPARE(roleOfSplit("train_dev"), SplitRole::Validation);
        QCOMPARE(roleOfSplit("valid_noisy"), SplitRole::Validation);
        QCOMPARE(roleOfSplit("validated"), SplitRole::None);
    }

    void ljSpeechGivesTheTextThatIsSpelledOut() {
        const Scratch scratch;
        writeTones(scratch / "wavs", {"LJ001-0001.wav", "LJ001-0002.wav"});
        scratch.write("metadata.csv", "LJ001-0001|\"In 2, a|\"In two, a\r\nLJ001-0002|only|\r\nstray\r\n");
        QCOMPARE(textsOf(scratch.path()), "\"In two, a|only");
        QCOMPARE(readCorpus({scratch / "metadata.csv"}).problems.at(0).row, 3);
        scratch.write("metadata.csv", "path|text|speaker\nLJ001-0001|a table|ama\n");
        QCOMPARE(textsOf(scratch.path()), "a table");
    }

    void timitHasSentencesWordsAndPhones() {
        const Scratch scratch;
        for (const std::string name : {"TRAIN/DR1/FA0/SA1", "TRAIN/DR1/FA0/SX2", "TEST/DR2/MB0/SI3"}) {
            const std::string stem = "data/TIMIT/" + name;
            writeAudio(scratch / (stem + ".WAV"), tone(440, 0.1));
            scratch.write(stem + ".TXT", "0 1600 Say " + name.substr(name.size() - 1) + ".\n");
            scratch.write(stem + ".PHN", "0 100 h#\n100 900 s\n900 1600 ey\n");
        }
        writeTones(scratch / "data/TIMIT", {"TEST/DR2/MB0/SI3.WAV.wav"});
        scratch.write("data/TIMIT/DOC/PROMPTS.TXT", "Say it. (sa1)");
        QCOMPARE(textsOf(scratch.path()), "Say 3.|Say 1.|Say 2.");
        QCOMPARE(textsOf(scratch.path(), "train-no-sa"), "Say 2.");
        const Dataset phones =
            readCorpus({.path = scratch / "data/TIMIT/TEST", .keepsColumns = true, .tier = "phn"});
        QCOMPARE(eachOf(phones), "h# s ey");
        QCOMPARE(eachOf(phones, &Clip::speaker), "MB0");
        QVERIFY(phones.clips[0].columns == (std::vector<ColumnValue>{{"dialect", "DR2"}}));
        VERIFY_CONTAINS(refusalOf({.path = scratch.path(), .tier = "words"}), "--tier txt, wrd or phn");
    }

    void foldersNameClasses() {
        const Scratch scratch;
        writeTones(scratch.path(),
                   {"train/cat/1.wav", "train/dog/old/1.flac", "eval/dog/2.wav", "train/stray.wav"});
        RecordingReporter log;
        const Dataset classes =
            readDataset({.path = scratch.path(), .split = "train", .target = Target::Label}, log);
        QCOMPARE(eachOf(classes, &Clip::label), "cat|dog");
        VERIFY_CONTAINS(classes.problems.at(0).reason, "has no class");
        QCOMPARE(log.warnings, "");
        QCOMPARE(eachOf(readCorpus({.path = scratch.path(), .split = "test", .foldersAreText = true})),
                 "dog");
    }

    void speechCommandsTrainsOnWhatIsNotListed() {
        const Scratch scratch;
        writeTones(scratch.path(), {"no/aa_nohash_0.wav", "no/bb_nohash_0.wav", "yes/aa_nohash_0.wav",
                                    "yes/cc_nohash_0.wav", "_background_noise_/tap.wav"});
        scratch.write("validation_list.txt", "no/bb_nohash_0.wav\r\n");
        scratch.write("testing_list.txt", "yes\\cc_nohash_0.wav\n");
        QCOMPARE(eachOf(readCorpus({scratch.path(), "train"}), &Clip::label), "no|yes");
        QCOMPARE(eachOf(readCorpus({scratch.path()}), &Clip::speaker), "aa|aa|bb|cc");
        QCOMPARE(textsOf(scratch.path(), "test"), "yes");
    }

    void audiofolderHasATableForEachSplitOrOneForAll() {
        const Scratch scratch;
        writeTones(scratch / "data", {"train/1.wav", "dev/1.wav"});
        const fs::path shared =
            scratch.write("metadata.csv", "file_name,text\ndata/dev/1.wav,d\ndata/train/1.wav,t\n");
        QCOMPARE(textsOf(scratch.path(), "train"), "t");
        QCOMPARE(textsOf(scratch.path(), "validation"), "d");
        fs::remove(shared);
        scratch.write("data/train/metadata.csv", "file_name,text\n1.wav,\"t, too\"\n");
        scratch.write("data/dev/metadata.jsonl", R"({"file_name": "1.wav", "text": "d too"})");
        QCOMPARE(textsOf(scratch.path(), "train+dev"), "t, too|d too");
    }

    void kaldiCutsSegmentsAndRunsNoCommand() {
        const Scratch scratch;
        std::vector<float> stereo;
        for (const float sample : tone(440, 2)) {
            stereo.insert(stereo.end(), {0, sample});
        }
        writeAudio(scratch / "audio/call 1.wav", stereo, 16000, 2);
        writeAudio(scratch / "right.wav", tone(440, 2));
        scratch.write("data/train/wav.scp",
                      fmt::format("B sph2pipe -f wav -p -c 2 'audio/call 1.wav' |\nX touch {} |\n",
                                  (scratch / "ran").string()));
        scratch.write("data/train/segments", "u1 B 0.5 1.0\nu2 B 1.25 -1\nu3 X 0 1\nu4 B 1 0.5\nu5 B 0 1\n");
        scratch.write("data/train/text", "u2 two  words\nu1\tone\nu3 three\nu4 four\nu6 six\n");
        scratch.write("data/train/utt2spk", "u1 ama\nu2 kofi\n");
        scratch.write("data/train/spk2gender", "ama f\nkofi m\n");
        scratch.write("data/train/split2/1/wav.scp", "B right.wav\n");
        scratch.write("data/dev/wav.scp", "R right.wav\n");
        scratch.write("data/dev/text", "R whole\n");
        QCOMPARE(splitsOf(scratch.path()), "validation|train");
        QCOMPARE(textsOf(scratch / "data/dev/wav.scp"), "whole");

        const Dataset train = readCorpus({scratch.path(), "train"});
        QCOMPARE(eachOf(train), "one|two  words");
        QCOMPARE(timesOf(train), "0.50+0.50|1.25+0.75");
        QVERIFY(decodeClip(train.clips[0]) == decodeAudio(scratch / "right.wav", 0.5, 0.5));
        const std::vector<std::string> reasons = {"never run", "does not end after", "u5 is not in text",
                                                  "u6 is not in segments"};
        QCOMPARE(train.problems.size(), reasons.size());
        for (size_t i = 0; i < reasons.size(); ++i) {
            VERIFY_CONTAINS(train.problems[i].reason, reasons[i]);
        }
        QVERIFY(!fs::exists(scratch / "ran"));

        DataSource classes{.path = scratch / "data/train", .labelColumn = "gender", .target = Target::Label};
        QVERIFY(eachOf(readCorpus(classes), &Clip::label).startsWith("f|m"));
        classes.labelColumn = "speaker";
        QVERIFY(eachOf(readCorpus(classes), &Clip::label).startsWith("ama|kofi"));
        classes.labelColumn = "mood";
        VERIFY_CONTAINS(refusalOf(classes), "no class 'mood'");
    }

    void fairseqAlignsItsFilesByLine() {
        const Scratch scratch;
        writeTones(scratch / "audio", {"a/1.flac", "a/2.flac", "a/3.flac"});
        scratch.write("lists/valid.tsv",
                      (scratch / "audio").string() + "\na/1.flac\t1600\na/2.flac\t1600\na/3.flac\t1600\n");
        scratch.write("lists/valid.ltr", "H I | Y O U |\n\nO H |\n");
        QCOMPARE(textsOf(scratch / "lists", "dev"), "HI YOU||OH");
        scratch.write("lists/valid.wrd", "hi you\noh\n");
        VERIFY_CONTAINS(refusalOf({scratch / "lists/valid.tsv"}),
                        "lists 3 recordings, and valid.wrd has 2 lines");
        QCOMPARE(readCorpus({.path = scratch / "lists", .tier = "ltr"}).clips.size(), 3U);
    }

    void sphinxChecksThatItsFilesAgree() {
        const Scratch scratch;
        writeTones(scratch / "wav", {"ama/a1.wav", "ama/a2.wav"});
        scratch.write("etc/x_train.fileids", "ama/a1\nama/a2\n");
        scratch.write("etc/x_train.transcription", "<s> THE(2) ++UM++ END <sil> </s> (a1)\nOTHER (b7)\n");
        const Dataset train = readCorpus({scratch.path(), "train"});
        QCOMPARE(eachOf(train), "THE END");
        VERIFY_CONTAINS(train.problems.at(0).reason, "text of b7");
        scratch.write("etc/x_train.fileids", "ama/a1\n");
        VERIFY_CONTAINS(refusalOf({scratch.path()}), "differ in their number of lines");
    }

    void realLayoutsHaveTheirPublishedCounts() {
        SKIP_WITHOUT_SHARED_DATA();
        for (const auto& [folder, clips] :
             {std::pair("kaldi", 9U), {"nemo", 8U}, {"sphere", 4U}, {"elan", 16U}}) {
            const Dataset dataset = readCorpus({sharedData("layouts") / folder});
            QCOMPARE(dataset.clips.size(), clips);
            QVERIFY(dataset.problems.empty());
        }
        const Dataset talk = readCorpus({sharedData("layouts/textgrid/michaelandsickmichael.TextGrid")});
        QCOMPARE(eachOf(talk, &Clip::speaker),
                 "michael|michael|michael|sickmichael|sickmichael|sickmichael|sickmichael");
    }
};

WAVTUNE_TEST_SUITE(LayoutsTest)

}  // namespace wavtune::test

#include "layouts_test.moc"
