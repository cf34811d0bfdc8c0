// What a run decides by itself when it begins, and what a resume keeps of that.

#include "core/speech/audio/audio.h"
#include "core/train/run/checkpoint.h"
#include "tests/commands/streams/simulated_cards.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class FixedSettingsTest : public QObject {
    Q_OBJECT

    Workbench bench_;

    Json resuming(const std::string& name, const Json& changes = Json::object()) const {
        return with({{"output_dir", bench_ / name}, {"resume_from_checkpoint", true}}, changes);
    }

    Json recorded(const std::string& name) const { return readJsonObject(RunFolder(bench_ / name).config()); }

private slots:
    void withNoBatchOptionTheDevicesDoNotMatter() {
        const Json unsized = {{"per_device_train_batch_size", nullptr}, {"max_steps", 2}};
        train(bench_.run("one", unsized));
        train(bench_.run("two", with(unsized, {{"devices", "cpu:2"}})));
        VERIFY_NO_FAULT(weightMismatch(bench_.weightsOf("two"), bench_.weightsOf("one")));
        QCOMPARE(recorded("two")["batch_seconds"].get<double>(), 30.0);
    }

    void hfsFlagCountsTheBusyGpuToo() {
        ScopedEnvironment environment;
        useSimulatedCards(environment);
        environment.set("CUDA_VISIBLE_DEVICES", "1,2");  // Card 1 is busy.
        train(bench_.run("auto", {{"devices", "auto"},
                                  {"per_device_train_batch_size", 2},
                                  {"max_steps", 1},
                                  {"kernels", "aten"}}));
        QCOMPARE(eventsOf<StartEvent>(bench_ / "auto").at(0).devices.size(), 1);
        QCOMPARE(readTrainingState(bench_ / "auto/checkpoint-1").plan.clipsPerUpdate, 4);
    }

    void aDetachedClassifierHasTheSameDefaults() {
        Arguments arguments = commandLine("train", bench_.run("detached", {{"label_column_name", "text"},
                                                                           {"learning_rate", nullptr},
                                                                           {"max_steps", 1}}));
        arguments.emplace_back("--detach");
        QCOMPARE(runWavtune(arguments).status, 0);
        QTRY_VERIFY_WITH_TIMEOUT(!RunFolder(bench_ / "detached").owner(), 200'000);
        QCOMPARE(recorded("detached")["learning_rate"].get<double>(), 1e-4);
        QCOMPARE(readJsonObject(bench_ / "detached/config.json").value("use_weighted_layer_sum", false),
                 true);
    }

    void aResumeFollowsTheLatestBranch() {
        train(bench_.run("branch", {{"save_steps", 2}}));
        const auto startOf = [this](const Json& checkpoint, int64_t steps) {
            train(resuming("branch", {{"resume_from_checkpoint", checkpoint}, {"max_steps", steps}}));
            return eventsOf<StartEvent>(bench_ / "branch").back().step;
        };
        QCOMPARE(startOf(bench_ / "branch/checkpoint-2", 4), 2);
        QCOMPARE(startOf(true, 5), 4);
        QCOMPARE(startOf(bench_ / "branch/checkpoint-8", 8), 8);
        QCOMPARE(startOf(true, 9), 8);
    }

    void otherAudioOfTheSameLengthIsRefusedAndMovedAudioIsNot() {
        train(bench_.run("heard", {{"train_file", writeTinyCorpus(bench_ / "here", 6)}, {"max_steps", 1}}));
        fs::remove_all(bench_ / "here");
        const Json moved =
            resuming("heard", {{"train_file", writeTinyCorpus(bench_ / "there", 6)}, {"max_steps", 2}});
        train(moved);
        const fs::path clip = bench_ / "there/clip3.wav";
        writeAudio(clip, speak("zz", std::ssize(decodeAudio(clip))));
        const Outcome outcome = runWavtune(commandLine("train", moved));
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "the audio files of the training clips have changed");
    }

    void aResumeRecordsWhatItUsed_data() {
        QTest::addColumn<bool>("isOld");
        QTest::newRow("today's") << false;
        QTest::newRow("0.1.0's") << true;
    }
    void aResumeRecordsWhatItUsed() {
        QFETCH(bool, isOld);
        const std::string name = QTest::currentDataTag();
        train(bench_.run(
            name,
            {{"max_steps", 1}, {"per_device_train_batch_size", 2}, {"gradient_accumulation_steps", 3}}));
        if (const fs::path file = bench_ / name / "checkpoint-1/wavtune_state.json"; isOld) {
            Json state = readJsonObject(file);
            QCOMPARE(state.erase("fixed_options") + state.erase("audio_fingerprint"), 2);
            writeJson(file, state);
        }
        const Json before = with(recorded(name), {{"max_steps", 2}});
        const Outcome outcome = train(resuming(name, {{"max_steps", 2},
                                                      {"seed", 7},
                                                      {"batch_seconds", 1},
                                                      {"group_by_length", true},
                                                      {"model_name_or_path", "org/other"}}));
        VERIFY_CONTAINS(outcome.err, "goes on without --model_name_or_path org/other --batch_seconds 1");
        QCOMPARE(toLine(recorded(name)), toLine(before));
        QCOMPARE(eventsOf<StartEvent>(bench_ / name).back().model,
                 before["model_name_or_path"].get<std::string>());

        train(resuming(name, {{"max_steps", 3}, {"devices", "cpu:2"}}));
        const Json after = recorded(name);
        QCOMPARE(2 * after["per_device_train_batch_size"].get<int>() *
                     after["gradient_accumulation_steps"].get<int>(),
                 6);
    }
};

WAVTUNE_TEST_SUITE(FixedSettingsTest)

}  // namespace wavtune::test

#include "fixed_settings_test.moc"
