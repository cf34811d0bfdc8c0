#include "core/eval/archive/archive.h"

#include <fstream>

#include "core/base/random.h"
#include "core/data/clips/locate.h"
#include "core/data/sources/read_dataset.h"
#include "core/eval/archive/suggestions.h"
#include "core/eval/transcript/segmented_files.h"
#include "core/eval/transcript/transcript_formats.h"
#include "core/launch/results/known_audio.h"
#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/spelled_frames.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class ArchiveTest : public QObject {
    Q_OBJECT

    static Utterance drafted(double start, double end, const std::string& text) {
        return reworded({.start = start, .end = end, .author = Author::Model}, text);
    }

    static std::string linesOf(const std::vector<Utterance>& utterances) {
        std::string text;
        for (const Utterance& line : utterances) {
            text += fmt::format("[{:g} {}{} {:g}]", line.start, line.text(), line.isChecked() ? "!" : "",
                                line.end);
        }
        return text;
    }

    static Recording addTone(const Archive& archive, const fs::path& file, double hertz) {
        writeAudio(file, tone(hertz, 9));
        SilentReporter silent;
        return archive.add(findRecordings({file}, {}, silent).recordings).front();
    }

    static std::string textsTrainedOn(const fs::path& file) {
        SilentReporter silent;
        std::string texts;
        for (const Clip& clip : readDataset({file}, silent).clips) {
            texts += clip.text + ';';
        }
        return texts;
    }

private slots:
    void editsOutliveATornWriteANewDraftAndAMove() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_STATE", scratch / "state");
        const Archive archive(scratch / "archive");
        const Recording recording = addTone(archive, scratch / "here/talk.wav", 200);
        archive.save(recording, Draft{.utterances = {drafted(1, 2, "a"), drafted(3, 4, "b")}});
        archive.save(recording, {editTo(reworded({1, 2}, "one"))});
        std::ofstream(scratch / "archive/review/transcripts" / (recording.id + ".jsonl"), std::ios::app)
            << "{\"start";
        archive.save(recording, {editTo(reworded({5, 6}, "three"))});
        archive.save(recording, Draft{.utterances = {drafted(1.1, 2.1, "A"), drafted(3, 4, "B")}});
        QCOMPARE(linesOf(archive.open(recording).transcript.utterances), "[1 one! 2][3 B 4][5 three! 6]");

        fs::create_directories(scratch / "there/deep");
        fs::rename(scratch / "here/talk.wav", scratch / "there/deep/renamed.wav");
        writeAudio(scratch / "there/talk.wav", tone(300, 9));
        QVERIFY(archive.survey().front().isMissing);
        SilentReporter silent;
        QCOMPARE(locateAudio(knownAudioOf(archive.root()), scratch / "there", silent).found, 1);
        QCOMPARE(archive.survey().front().recording.file, scratch / "there/deep/renamed.wav");
        QCOMPARE(archive.survey().front().checkedSeconds, 2);
    }

    void aRecordingIsListedOnceHoweverOftenItIsAdded() {
        const Scratch scratch;
        const Archive archive(scratch / "archive");
        writeAudio(scratch / "tapes/talk.wav", tone(200, 1));
        SilentReporter silent;
        const std::vector<Recording> listed = archive.add(
            findRecordings({scratch / "tapes", scratch / "tapes/talk.wav"}, {}, silent).recordings);
        QVERIFY(listed.at(0) == listed.at(1));
        archive.add(listed);
        QCOMPARE(archive.recordings().size(), 1U);
    }

    void theTranscriptsOfTheFirstReleaseAreTakenInOnce() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_STATE", scratch.path());
        scratch.write(
            "transcripts/1/transcript.json",
            R"({"format_version": 1, "audio_filepath": "/a.wav", "duration": 9, "model": "m", "time": 1})");
        scratch.write(
            "transcripts/1/utterances.jsonl",
            R"({"start": 1, "end": 2, "words": [{"word": "A", "start": 1, "end": 2, "confidence": 1}]})"
            "\n"
            R"({"start": 3, "end": 4, "words": [{"word": "B", "start": 3, "end": 4, "confidence": 1}]})"
            "\n");
        scratch.write("transcripts/1/corrections.jsonl", R"({"utterance": 1, "text": "bee"})"
                                                         "\n");
        openOwnArchive();
        const Archive archive = openOwnArchive();
        QCOMPARE(archive.recordings().size(), 1U);
        QCOMPARE(linesOf(archive.open(archive.recordings().front()).transcript.utterances),
                 "[1 A 2][3 bee! 4]");
    }

    void anyEditsKeepTheLinesInOrderAndCanBeUndone() {
        Random random(RandomKey(5));
        TimedTranscript transcript{"", 60};
        for (int line = 0; line < 12; ++line) {
            transcript.utterances.push_back(drafted(5 * line, 5 * line + 3 + line % 3, "a b c"));
        }
        std::vector<Utterance>& all = transcript.utterances;
        const std::string before = linesOf(all);
        std::vector<TranscriptEdit> undo;
        while (undo.size() < 2000) {
            const auto row = static_cast<size_t>(random.below(std::ssize(all)));
            const double time = all[row].start - 2 + 8 * random.uniform();
            const std::array<std::optional<TranscriptEdit>, 4> edits = {
                splitAt(all[row], time), withBoundaryAt(transcript, row, random.below(2) == 0, time),
                lineInPauseAt(transcript, std::clamp(time, 0.0, 60.0)),
                row + 1 < all.size() ? std::optional(joined(all[row], all[row + 1])) : std::nullopt};
            if (const std::optional<TranscriptEdit>& edit = edits.at(random.below(4))) {
                undo.push_back(applyEdit(*edit, all));
            }
            double reached = 0;
            size_t words = 0;
            for (const Utterance& line : all) {
                QVERIFY2(line.start >= reached && line.end > line.start && !line.isChecked(),
                         linesOf(all).c_str());
                reached = line.end;
                words += line.words.size();
            }
            QVERIFY(reached <= 60 && words == 36);
        }
        std::for_each(undo.rbegin(), undo.rend(),
                      [&all](const TranscriptEdit& edit) { applyEdit(edit, all); });
        QCOMPARE(linesOf(all), before);
    }

    void correctedWordsAreTimedByTheFrames() {
        SparseFrames frames;
        frames.add(framesSpelling("_____ab_|____cd__"));
        const std::vector<Word> words =
            realigned(drafted(0, 0.34, "abcd"), "Ab, cd", frames, spellingVocabulary()).words;
        QCOMPARE(fmt::format("{:.2f} {:.2f} {:.2f} {:.2f}", words[0].start, words[0].end, words[1].start,
                             words[1].end),
                 "0.10 0.14 0.26 0.30");
    }

    void onlyCheckedLinesComeBackFromAnExport() {
        for (const TranscriptFormat& format : transcriptFormatsNamed("eaf,textgrid,srt,vtt,jsonl")) {
            const Scratch scratch;
            writeAudio(scratch / "talk.wav", tone(200, 9));
            TimedTranscript transcript{
                scratch / "talk.wav",
                9,
                {drafted(1, 2, "as it was"), drafted(3, 4, "to be edited"), drafted(5, 6, "is checked")}};
            transcript.utterances[2].author = Author::CheckedModel;
            const fs::path file = scratch / "talk" += format.extension;
            format.save(file, transcript);
            QCOMPARE(textsTrainedOn(file), "is checked;");
            if (format.name == "eaf" || format.name == "textgrid") {
                askOracle("annotation_editor.py",
                          {{"file", file}, {"from", "to be edited"}, {"to", "ɛdited"}});
            } else {
                std::string text = readFile(file, kMiB);
                writeFileAtomically(file, text.replace(text.find("to be edited"), 12, "ɛdited"));
            }
            QCOMPARE(textsTrainedOn(file), "ɛdited;is checked;");
        }
    }

    void aSegmentedFileIsFilledInWithItsTiersKept() {
        for (const TranscriptFormat& format : transcriptFormatsNamed("eaf,textgrid")) {
            const Scratch scratch;
            writeAudio(scratch / "talk.wav", tone(200, 9));
            const fs::path file = scratch / "talk" += format.extension;
            askOracle("annotation_editor.py", {{"file", file},
                                               {"audio", scratch / "talk.wav"},
                                               {"seconds", 9},
                                               {"segments", {{1, 2}, {4, 6}}}});
            QCOMPARE(recordingOfSegments(file), scratch / "talk.wav");
            TimedTranscript transcript{scratch / "talk.wav", 9, readSegments(file), file};
            transcript.utterances.at(1) = reworded(transcript.utterances.at(1), "\"two\" <b>");
            const fs::path copy = scratch / "copy" += format.extension;
            format.save(copy, transcript);
            const Json tiers = askOracle("transcript_files.py", Json::array({copy}))[0];
            QCOMPARE(tiers["notes"][0][2].get<std::string>(), "a door");
            QCOMPARE(std::count(tiers["speech"].begin(), tiers["speech"].end(), Json({4, 6, "\"two\" <b>"})),
                     1);
        }
    }

    void whatIsUnlikeTheCheckedLinesIsSuggestedFirst() {
        const Scratch scratch;
        const Archive archive(scratch / "archive");
        const Recording first = addTone(archive, scratch / "first.wav", 200);
        const Recording second = addTone(archive, scratch / "second.wav", 300);
        archive.save(first,
                     Draft{.utterances = {drafted(1, 2, "abcd"), drafted(3, 4, "wxyz"), drafted(5, 6, "")}});
        archive.save(second, Draft{.utterances = {drafted(1, 2, "mnop")}});
        archive.save(first, {editTo(reworded({7, 8}, "abcd"))});
        SilentReporter silent;
        std::string order;
        for (const Suggestion& suggestion : suggestWhatToCheck(archive, silent)) {
            order += suggestion.utterance.text() + ' ';
        }
        QCOMPARE(order, "mnop wxyz abcd ");
    }
};

WAVTUNE_TEST_SUITE(ArchiveTest)

}  // namespace wavtune::test

#include "archive_test.moc"
