#include <csignal>

#include "core/train/run/event_format.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

/// What makes a run faster, or shows why it is slow. Speed itself is the benchmarks' matter.
class SpeedFeaturesTest : public QObject {
    Q_OBJECT

    Workbench bench_;

    /// The files in the cache of an endless run, once it has been through the corpus three times.
    size_t filesCachedBy(const std::string& name, const Json& changes) {
        const fs::path cache = RunFolder(bench_ / name).featureCache();
        WavtuneProcess run(commandLine("train", with(bench_.run(name, {{"max_steps", 100'000}}), changes)));
        run.waitUntil([&] { return eventsOf<StepEvent>(bench_ / name).size() > 12; });
        std::error_code absent;
        const auto files = std::distance(fs::directory_iterator(cache, absent), {});
        kill(run.pid(), SIGTERM);
        run.finish();
        return fs::exists(cache) ? SIZE_MAX : files;
    }

private slots:
    void cachedFeaturesChangeNoBit_data() {
        QTest::addColumn<QString>("devices");
        QTest::addColumn<QString>("precision");
        QTest::newRow("one rank") << "cpu"
                                  << "fp32";
        QTest::newRow("two ranks") << "cpu:2"
                                   << "bf16";
    }

    void cachedFeaturesChangeNoBit() {
        QFETCH(QString, devices);
        QFETCH(QString, precision);
        std::vector<Tensors> weights;
        for (const char* size : {"none", "1GiB", "24KiB"}) {
            const std::string name = precision.toStdString() + size;
            train(bench_.run(name, {{"devices", devices.toStdString()},
                                    {"precision", precision.toStdString()},
                                    {"per_device_train_batch_size", 5},
                                    {"hidden_dropout", 0.1},
                                    {"feature_cache_size", size}}));
            weights.push_back(bench_.weightsOf(name));
            QVERIFY(!fs::exists(RunFolder(bench_ / name).featureCache()));
        }
        QVERIFY(weights[1] == weights[0] && weights[2] == weights[0]);
    }

    void onlyWhatComesAgainIsCached() {
        QCOMPARE(filesCachedBy("plain", {{"devices", "cpu:2"}}), 20);
        QCOMPARE(filesCachedBy("noisy", {{"noise_prob", 0.5}}), 0);
        QCOMPARE(filesCachedBy("unfrozen", {{"freeze_feature_encoder", false}}), 0);
    }

    void aBadCacheSizeIsNamed() {
        const Outcome outcome =
            runWavtune(commandLine("train", bench_.run("bad", {{"feature_cache_size", "40"}})));
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "--feature_cache_size needs a size with its unit");
    }

    void theProfileAddsUpToTheUpdates() {
        const Outcome outcome = train(bench_.run("profiled", {{"devices", "cpu:2"}, {"profile", true}}));
        const ProfileEvent profile = eventsOf<ProfileEvent>(bench_ / "profiled").back();
        QCOMPARE(profile.updates, 10);
        std::string parts;
        for (const TimeShare& share : profile.parts) {
            parts += share.part + "; ";
            QVERIFY2(share.seconds > 0, share.part.c_str());
            VERIFY_CONTAINS(outcome.err, describeShare(share, profile));
        }
        QCOMPARE(parts,
                 std::string("waiting for data; conv encoder, forward; projection, forward; layers, forward; "
                             "head, forward; head, backward; layers, backward; projection, backward; "
                             "optimizer; communication; the rest; "));
        double seconds = 0;
        for (const StepEvent& step : eventsOf<StepEvent>(bench_ / "profiled")) {
            seconds += step.stepSeconds;
        }
        QCOMPARE(secondsOf(profile), seconds / 10);

        train(bench_.run("unprofiled", {{"max_steps", 1}}));
        QVERIFY(eventsOf<ProfileEvent>(bench_ / "unprofiled").empty());
    }

    void aCheckpointThatCannotBePublishedFailsTheRun() {
        // Only the thread that gives a checkpoint its name meets the link that points at itself.
        const Json options = bench_.run("blocked", {{"max_steps", 100'000}, {"save_steps", 200}});
        WavtuneProcess run(commandLine("train", options));
        run.waitUntil([&] { return !eventsOf<StepEvent>(bench_ / "blocked").empty(); });
        fs::create_symlink("checkpoint-400", bench_ / "blocked/checkpoint-400");
        const Outcome outcome = run.finish();
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.err, "checkpoint-400");
        QCOMPARE(eventsOf<CheckpointEvent>(bench_ / "blocked").size(), 1);
    }
};

WAVTUNE_TEST_SUITE(SpeedFeaturesTest)

}  // namespace wavtune::test

#include "speed_features_test.moc"
