#include <fstream>

#include "core/base/random.h"
#include "core/eval/transcript/recordings.h"
#include "core/eval/transcript/transcript_formats.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class TranscriptTest : public QObject {
    Q_OBJECT

    static Utterance theCatSat() { return {0.5, 4, {{"THE", 1, 1.2}, {"CAT", 1.2, 2}, {"SAT", 3, 3.5}}}; }

    static std::string timesOf(const Utterance& utterance) {
        std::string text;
        for (const Word& word : utterance.words) {
            text += fmt::format("[{:.3g} {} {:.3g}]", word.start, word.text, word.end);
        }
        return text;
    }

    static bool isInOrder(const Utterance& utterance) {
        double reached = utterance.start;
        for (const Word& word : utterance.words) {
            if (word.start < reached || word.end <= word.start) {
                return false;
            }
            reached = word.end;
        }
        return reached <= utterance.end;
    }

private slots:
    void correctedWordsTakeTheTimesOfWhatTheyReplace() {
        QCOMPARE(timesOf(reworded(theCatSat(), "The bat sat")), "[1 The 1.2][1.2 bat 2][3 sat 3.5]");
        QCOMPARE(timesOf(reworded(theCatSat(), "the ka at sat")),
                 "[1 the 1.2][1.2 ka 1.6][1.6 at 2][3 sat 3.5]");
        QCOMPARE(timesOf(reworded(theCatSat(), "cat then sat")), "[1.2 cat 2][2 then 3][3 sat 3.5]");
        QCOMPARE(timesOf(reworded(theCatSat(), "the old cat")).substr(0, 12), "[1 the 1.33]");
        QCOMPARE(timesOf(reworded(theCatSat(), " ")), "");
    }

    void anyWordsMakeOrderlyUtterancesAndSurviveAnyCorrection() {
        Random random(RandomKey(3));
        const auto anyWord = [&random] { return std::string(1 + random.below(3), "ab"[random.below(2)]); };
        std::vector<Word> words;
        double time = 0;
        while (words.size() < 2000) {
            const double start = time + std::pow(random.uniform(), 8);
            time = start + 0.02 + 0.4 * random.uniform();
            words.push_back({anyWord(), start, time});
        }
        double reached = 0;
        size_t count = 0;
        std::vector<Utterance> utterances = cutAtPauses(words, {.pause = 0.5, .seconds = 14});
        widenIntoPauses(utterances, 0.3, 0, time);
        for (const Utterance& utterance : utterances) {
            QVERIFY(isInOrder(utterance) && utterance.start >= reached &&
                    utterance.end - utterance.start <= 14.6);
            reached = utterance.end;
            count += utterance.words.size();
            std::string typed = anyWord();
            for (int64_t extra = random.below(40); extra > 0; --extra) {
                typed += " " + anyWord();
            }
            const Utterance corrected = reworded(utterance, typed);
            QCOMPARE(corrected.text(), typed);
            QVERIFY2(isInOrder(corrected), timesOf(corrected).c_str());
        }
        QCOMPARE(count, words.size());
        QCOMPARE(reached, time);
    }

    void otherProgramsReadWhatWeWrite() {
        const Scratch scratch;
        TimedTranscript transcript{"/talks/café #1.wav", 3700};
        transcript.utterances = {{0.5, 2, {{"<b>ɛ&", 0.6, 1}, {"\"-->\x01", 1, 1.9}}}, {2, 3}, {3600, 3612}};
        for (int second = 3601; second < 3611; ++second) {
            const double start = second + (second >= 3606 ? 0.5 : 0);
            transcript.utterances[2].words.push_back({"abcdefghi", start, start + 0.5});
        }
        Json files = Json::array();
        for (const TranscriptFormat& format : transcriptFormatsNamed("SRT, vtt,TextGrid,eaf")) {
            files.push_back(scratch / "talk" += format.extension);
            format.save(files.back(), transcript);
        }
        const Json read = askOracle("transcript_files.py", files);

        const std::string odd = "<b>ɛ& \"--> ";
        const std::string half = "abcdefghi abcdefghi\nabcdefghi abcdefghi abcdefghi";
        const Json cues = {{0.5, 2, odd}, {3600.7, 3605.8, half}, {3606.2, 3611.3, half}};
        QCOMPARE(Json::diff(read[0]["cues"], cues).dump(), "[]");
        QCOMPARE(Json::diff(read[1]["cues"], cues).dump(), "[]");
        const std::string whole = transcript.utterances[2].text();
        const Json intervals = {
            {0, 0.5, ""}, {0.5, 2, odd}, {2, 3600, ""}, {3600, 3612, whole}, {3612, 3700, ""}};
        QCOMPARE(Json::diff(read[2]["utterances"], intervals).dump(), "[]");
        QVERIFY(read[2]["words"][1] == Json({0.6, 1, "<b>ɛ&"}));
        QCOMPARE(Json::diff(read[3]["utterances"], {{0.5, 2, odd}, {3600, 3612, whole}}).dump(), "[]");
        QCOMPARE(read[3]["words"].size(), size_t{12});
        QVERIFY(read[3]["words"][11] == Json({3610.5, 3611, "abcdefghi"}));
        QCOMPARE(read[3]["media"].get<std::string>(), "file:///talks/café #1.wav");
    }

    void anExportNeverReplacesItsRecording() {
        const Scratch scratch;
        const fs::path audio = scratch.write("talk.wav", "sound");
        VERIFY_CONTAINS(inputErrorOf([&] {
                            transcriptFormatsNamed("txt")[0].save(audio, {audio, 1});
                        }),
                        "itself");
        VERIFY_CONTAINS(inputErrorOf([] { transcriptFormatsNamed("srt,doc"); }), "no format doc");
    }

    void aFolderGivesItsAudioUnderDistinctNames() {
        const Scratch scratch;
        for (const char* name : {"b.flac", "b.WAV", "a/deep.1.wav", ".hidden.wav"}) {
            writeAudio(scratch / name, tone(200, 0.1));
        }
        scratch.write("broken.mp3", "");
        scratch.write("a.wav.txt", "notes");
        fs::create_directory_symlink(scratch.path(), scratch / "a/loop");
        RecordingReporter reporter;
        const FoundRecordings found = findRecordings({scratch.path()}, {}, reporter);
        std::string names;
        for (const Recording& recording : found.recordings) {
            names += recording.name.string() + ' ';
        }
        QCOMPARE(names, "a/deep.1 b.WAV b.flac ");
        QCOMPARE(found.unreadable, 1);
        VERIFY_CONTAINS(reporter.warnings, "broken.mp3");
    }
};

WAVTUNE_TEST_SUITE(TranscriptTest)

}  // namespace wavtune::test

#include "transcript_test.moc"
