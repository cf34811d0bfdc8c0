#include "core/data/clips/choice_needed.h"
#include "tests/core/data/annotation_writers.h"
#include "tests/core/data/corpus_reading.h"

namespace wavtune::test {

class PublishedCorporaTest : public QObject {
    Q_OBJECT

    /// "name: sample|..."
    static QString choicesFor(const DataSource& source) {
        QStringList listed;
        try {
            readCorpus(source);
        } catch (const ChoiceNeeded& error) {
            for (const Choice& choice : error.choices()) {
                listed << QString::fromStdString(choice.name + ": " + choice.sample);
            }
        }
        return listed.join('|');
    }

private slots:
    void textPairsWithItsRecordingInAnySuffix() {
        const Scratch scratch;
        writeTones(scratch.path(), {"x.wav", "y.wav"});
        scratch.write("x.mb", "mwána\n");
        scratch.write("y.mb", "ngá\n");
        scratch.write("x.pk", std::string("\x01\0peaks", 7));
        scratch.write("README.txt", "About this corpus");
        QCOMPARE(textsOf(scratch.path()), "mwána|ngá");

        scratch.write("x.fr", "enfant\n");
        scratch.write("y.fr", "moi\n");
        QCOMPARE(choicesFor({scratch.path()}), "fr: enfant|mb: mwána");
        VERIFY_CONTAINS(refusalOf({scratch.path()}), "--tier fr (\"enfant\") or --tier mb (\"mwána\")");
        QCOMPARE(eachOf(readCorpus({.path = scratch.path(), .tier = "mb"})), "mwána|ngá");
    }

    void textPairsFromASiblingFolder() {
        const Scratch scratch;
        writeTones(scratch / "wav", {"1.wav", "2.wav", "3.wav"});
        scratch.write("gr/1.words", "ena");
        scratch.write("gr/2.words", "dio");
        const Dataset griko = readCorpus({scratch.path()});
        QCOMPARE(eachOf(griko), "ena|dio");
        QCOMPARE(eachOf(griko, &Clip::speaker), "|");
        VERIFY_CONTAINS(griko.problems.at(0).reason, "3.words in gr");

        scratch.write("it/1.words", "uno");
        QCOMPARE(choicesFor({scratch.path()}), "gr/words: ena|it/words: uno");
        QCOMPARE(eachOf(readCorpus({.path = scratch.path(), .tier = "it/words"})), "uno");
    }

    void oneSpeakersTextIsNeverAnothers() {
        const Scratch scratch;
        writeTones(scratch.path(), {"ama/1.wav", "kofi/1.wav", "kofi/2.wav"});
        scratch.write("ama/1.txt", "hers");
        scratch.write("ama/2.txt", "hers too");
        QCOMPARE(textsOf(scratch.path()), "hers");
    }

    void aReleaseWithSeveralLanguagesAsksWhich() {
        const Scratch scratch;
        for (const std::string language : {"as", "mt"}) {
            writeTones(scratch / "cv-corpus-17.0" / language / "clips", {"1.mp3"});
            scratch.write("cv-corpus-17.0/" + language + "/validated.tsv",
                          "client_id\tpath\tsentence\nx\t1.mp3\tin " + language + "\n");
        }
        QCOMPARE(choicesFor({scratch.path()}), "as: |mt: ");
        VERIFY_CONTAINS(refusalOf({scratch / "cv-corpus-17.0"}), "folders as, mt; name one");
        QCOMPARE(eachOf(readCorpus({.path = scratch / "cv-corpus-17.0", .configName = "mt"})), "in mt");
    }

    void folderNamesAreTranscriptsOnlyOnRequest() {
        const Scratch scratch;
        writeTones(scratch.path(), {"no/1.wav", "yes/1.wav"});
        VERIFY_CONTAINS(refusalOf({scratch.path()}), "--folder_names_as_text");
        QCOMPARE(eachOf(readCorpus({.path = scratch.path(), .foldersAreText = true})), "no|yes");
    }

    void clipsThatAreCutAlreadyKeepTheirPlaceInTheBook() {
        const Scratch scratch;
        writeTones(scratch / "train/audio/7/9", {"7_9_000.flac", "7_9_001.flac", "7_9_002.flac"}, 2);
        const fs::path table = scratch.write("rows.csv",
                                             "path,text,begin_time,end_time\n"
                                             "train/audio/7/9/7_9_000.flac,a,0,2\n"
                                             "train/audio/7/9/7_9_001.flac,b,1.5,3.5\n"
                                             "train/audio/7/9/7_9_002.flac,c,310.25,312.25\n"
                                             "train/audio/7/9/7_9_002.flac,part,0.5,1.5\n"
                                             "train/audio/7/9/7_9_002.flac,wrong,10,19\n");
        const Dataset rows = readCorpus({table});
        QCOMPARE(timesOf(rows), "0.00+2.00|0.00+2.00|0.00+2.00|0.50+1.00");
        QCOMPARE(rows.problems.at(0).row, 6);

        scratch.write("train/transcripts.txt", "7_9_000\tone\n7_9_001\ttwo words\n");
        scratch.write("train/segments.txt", "7_9_000\tbook.mp3\t11\t13\n7_9_001\tbook.mp3\t13\t15\n");
        QCOMPARE(textsOf(scratch.path(), "train"), "one|two words");
    }

    void aSpeakerWhoTalksOverAnotherIsRead() {
        const Tier first{"Ama", "", {{0, 2, "a long story"}, {2.5, 4.5, "goes on"}}};
        const Tier second{"Kofi", "", {{0.5, 1.2, "yes indeed"}, {3, 3.8, "is it so"}}};
        const Tier translation{"French", "", {{0, 2, "une histoire"}, {2.5, 4.5, "qui continue"}}};
        for (const auto& [name, content] :
             {std::pair("talk.TextGrid", asTextGrid({first, translation, second}, true)),
              {"talk.eaf", asElan({first, translation, second})}}) {
            const Scratch scratch;
            writeTones(scratch.path(), {"talk.wav"}, 5);
            QCOMPARE(eachOf(readCorpus({scratch.write(name, content)}), &Clip::speaker), "Ama|Ama|Kofi|Kofi");
        }
    }

    void aStrayFileHidesNoCorpus_data() {
        QTest::addColumn<QString>("content");
        QTest::newRow("test-main.json") << R"({"name": "settings", "version": 3})";
        QTest::newRow("train.csv") << "epoch,loss\n1,2.5\n";
        QTest::newRow("metadata.csv") << "speaker,age\nama,30\n";
        QTest::newRow("notes.srt") << "1\n00:00:00,000 --> 00:00:01,000\nnote\n";
        QTest::newRow("scores.parquet") << "PAR1";
    }

    void aStrayFileHidesNoCorpus() {
        QFETCH(QString, content);
        const Scratch scratch;
        writeTones(scratch.path(), {"1.wav", "2.wav"});
        scratch.write("1.txt", "one");
        scratch.write("2.txt", "two");
        scratch.write(QTest::currentDataTag(), content.toStdString());
        QCOMPARE(textsOf(scratch.path()), "one|two");
    }

    void aRefusalSaysWhatWasFound() {
        const Scratch scratch;
        writeTones(scratch.path(), {"1.wav", "2.wav"});
        scratch.write("transcripts.docx", "PK");
        VERIFY_CONTAINS(refusalOf({scratch.path()}), "It has 2 .wav files, 1 .docx file");
    }

    void wenetsListIsAManifest() {
        const Scratch scratch;
        writeTones(scratch.path(), {"1.wav"});
        scratch.write("data/train/data.list", R"({"key": "u1", "wav": "1.wav", "txt": "你好"})");
        QCOMPARE(textsOf(scratch / "data/train/data.list"), "你好");
        QCOMPARE(textsOf(scratch / "data", "train"), "你好");
    }

    void speechBrainsJsonHasARowUnderEachId() {
        const Scratch scratch;
        writeTones(scratch.path(), {"a/1.wav"}, 2);
        const Json rows = {{"u1", {{"wav", "{data_root}/a/1.wav"}, {"length", 2}, {"words", "whole"}}},
                           {"u2",
                            {{"wav", {{"file", "a/1.wav"}, {"start", 8000}, {"stop", 24000}}},
                             {"length", 1},
                             {"words", "part"}}}};
        for (const int indent : {-1, 2}) {
            const Dataset dataset = readCorpus({scratch.write("train.json", rows.dump(indent))});
            QCOMPARE(eachOf(dataset), "whole|part");
            QCOMPARE(timesOf(dataset), "0.00+2.00|0.50+1.00");
        }
        QCOMPARE(timesOf(readCorpus({scratch.write(
                     "train.csv", "ID,duration,wav,start,stop,wrd\nu,1,a/1.wav,8000,24000,a\n")})),
                 "0.50+1.00");
    }

    void aNameThatIsNotUtf8SurvivesJson() {
        const Scratch scratch;
        writeTones(scratch.path(), {"caf\xE9.wav"});
        scratch.write("caf\xE9.txt", "coffee");
        const Clip clip = readCorpus({scratch.path()}).clips.at(0);
        const std::string line = toLine(clip);
        QVERIFY(Json::accept(line));
        QCOMPARE(decodeClip(parseJson(line, "line").get<Clip>()).size(), 1600U);
    }

    void aChannelIsChosenOnlyWhereThereAreSeveral() {
        const Scratch scratch;
        std::vector<float> stereo;
        for (const float sample : tone(440, 0.1)) {
            stereo.insert(stereo.end(), {0, sample});
        }
        writeAudio(scratch / "both.wav", stereo, 16000, 2);
        writeTones(scratch.path(), {"mono.wav"});
        const fs::path table = scratch.write("rows.csv", "path,text\nboth.wav,a\nmono.wav,b\n");
        const Dataset second = readCorpus({.path = table, .channel = 2});
        QVERIFY(decodeClip(second.clips.at(0)) == decodeClip(second.clips.at(1)));
        VERIFY_CONTAINS(readCorpus({.path = table, .channel = 3}).problems.at(0).reason, "no channel 3");
    }
};

WAVTUNE_TEST_SUITE(PublishedCorporaTest)

}  // namespace wavtune::test

#include "published_corpora_test.moc"
