#include <csignal>

#include "core/base/folders.h"
#include "core/data/sources/read_dataset.h"
#include "core/eval/archive/archive.h"
#include "core/speech/audio/audio.h"
#include "core/train/run/predictions.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class TranscriptionJobTest : public QObject {
    Q_OBJECT

    static Arguments transcription(const Workbench& bench, const fs::path& audio,
                                   const Json& more = Json::object()) {
        Arguments arguments = commandLine(
            "transcribe",
            with({{"model_name_or_path", bench.model}, {"devices", "cpu"}, {"output_dir", bench / "out"}},
                 more));
        arguments.insert(arguments.begin() + 1, audio);
        return arguments;
    }

private slots:
    void aKilledJobKeepsWhatIsDoneAndGoesOn() {
        constexpr int kFiles = 300;
        const Workbench bench;
        for (int index = 0; index < kFiles; ++index) {
            writeAudio(bench / fmt::format("tapes/{}/side a.wav", index),
                       speak("abba", int64_t{2} * kSampleRate + index));
        }
        const Json asText = {{"output_format", "txt"}};
        const Archive archive(bench / "out");
        WavtuneProcess first(transcription(bench, bench / "tapes", asText));
        first.waitUntil([&] { return entriesIn(archive.draftsFolder()).size() > 10; });
        kill(first.pid(), SIGKILL);
        first.finish();
        const std::vector<RecordingStatus> before = archive.survey();
        const auto done =
            std::ranges::count_if(before, [](const auto& status) { return status.draftTime.has_value(); });
        QVERIFY2(done >= 5 && done < kFiles, std::to_string(done).c_str());

        const Outcome second = runWavtune(
            transcription(bench, bench / "tapes", with(asText, {{"resume_from_checkpoint", true}})));
        QVERIFY2(second.status == 0, second.err.c_str());
        VERIFY_CONTAINS(second.err, fmt::format("{} of {} recordings are transcribed already", done, kFiles));
        const std::vector<RecordingStatus> after = archive.survey();
        QCOMPARE(after.size(), before.size());
        for (int index = 0; index < kFiles; ++index) {
            QVERIFY(after[index].draftTime &&
                    before[index].draftTime.value_or(*after[index].draftTime) == after[index].draftTime);
            QVERIFY(fs::exists(bench / fmt::format("out/transcripts/{}/side a.txt", index)));
        }
        QCOMPARE(readPredictions(bench / "out/predictions.jsonl").size(), size_t{kFiles});
    }

    void aQueuedJobRunsAndItsStatusShowsNoScore() {
        const Workbench bench;
        writeAudio(bench / "talk.wav", speak("abba", kSampleRate));
        Arguments arguments = transcription(bench, bench / "talk.wav");
        arguments.emplace_back("--queue");
        QCOMPARE(runWavtune(arguments).status, 0);
        const auto status = [&bench] { return runWavtune({"status", bench / "out"}).out; };
        QTRY_VERIFY_WITH_TIMEOUT(absenceOf("finished", status()).empty(), 60'000);
        VERIFY_CONTAINS(status(), "1 of 1 recording");
        QCOMPARE(status().find("WER"), std::string::npos);
    }

    /// tests/bench/long_audio.py does the same with a trained model.
    void speechIsCutAtItsPausesEvenByARandomModel() {
        SKIP_WITHOUT_SHARED_DATA();
        const Workbench bench;
        SilentReporter silent;
        std::vector<float> talk;
        std::vector<std::pair<double, double>> pauses;
        for (const Clip& clip : readDataset({sharedData("english")}, silent).clips) {
            std::ranges::copy(decodeClip(clip), std::back_inserter(talk));
            const double end = static_cast<double>(talk.size()) / kSampleRate;
            pauses.emplace_back(end, end + 1);
            talk.resize(talk.size() + kSampleRate);
        }
        pauses.pop_back();
        writeAudio(bench / "talk.wav", talk);
        QCOMPARE(runWavtune(transcription(bench, bench / "talk.wav")).status, 0);
        const Archive archive(bench / "out");
        const std::vector<Utterance> lines = archive.open(archive.recordings().front()).transcript.utterances;
        const auto isCut = [&lines](const std::pair<double, double>& pause) {
            return std::ranges::none_of(lines, [&pause](const Utterance& line) {
                return line.start < pause.second - 0.3 && line.end > pause.first + 0.3;
            });
        };
        const int64_t cut = std::ranges::count_if(pauses, isCut);
        QVERIFY2(100 * cut >= 95 * std::ssize(pauses), std::to_string(cut).c_str());
        QVERIFY2(lines.size() < 3 * pauses.size(), "cutting everywhere would not count");
    }
};

WAVTUNE_TEST_SUITE(TranscriptionJobTest)

}  // namespace wavtune::test

#include "transcription_job_test.moc"
