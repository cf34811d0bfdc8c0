#include "tests/commands/streams/simulated_cards.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

/// The trainer under the simulated accelerator's happens-before check, which ends a run at its first race.
class StreamsTest : public QObject {
    Q_OBJECT

    Workbench bench_;
    std::optional<ScopedEnvironment> environment_;

    Json onTwoCards(const Json& changes) const {
        return with(bench_.run(fmt::format("{} {}", QTest::currentTestFunction(), QTest::currentDataTag()),
                               {{"devices", "2,3"},
                                {"max_steps", 3},
                                {"precision", "bf16"},
                                {"pass_seconds", 2},
                                {"nvme_path", bench_ / "disk"}}),
                    changes);
    }

private slots:
    void init() { useSimulatedCards(environment_.emplace()); }

    void cleanup() { environment_.reset(); }

    void trainingHasNoRace_data() {
        QTest::addColumn<int>("stage");
        QTest::addColumn<QString>("offload");
        for (int stage = 0; stage <= 3; ++stage) {
            QTest::addRow("stage %d, cpu", stage) << stage << "cpu";
        }
        QTest::newRow("stage 3, nvme") << 3 << "nvme";
    }

    void trainingHasNoRace() {
        QFETCH(int, stage);
        QFETCH(QString, offload);
        const Json options = onTwoCards({{"zero_stage", stage},
                                         {"offload_optimizer", offload.toStdString()},
                                         {"offload_param", stage == 3 ? offload.toStdString() : "none"},
                                         {"reduce_precision", offload == "cpu" ? "half" : "fp32"},
                                         {"gradient_checkpointing", offload == "cpu"},
                                         {"layerdrop", 0.3},
                                         {"save_steps", 2},
                                         {"eval_file", bench_.corpus}});
        train(options);
        const std::vector<float> losses = lossesOf(options.at("output_dir").get<std::string>());
        QCOMPARE(std::ranges::count_if(losses, [](float loss) { return std::isfinite(loss); }), 3);
    }

    void aMissingWaitEndsTheRun_data() {
        QTest::addColumn<QString>("kind");
        QTest::addColumn<int>("first");
        QTest::addColumn<QString>("culprit");
        // Copy threads wait too, so which copy loses its wait varies. Each has a numbered stream.
        QTest::newRow("for an event") << "event" << 1 << " on stream ";
        // Well past the collectives of the start-up.
        QTest::newRow("for a collective") << "collective" << 30 << " on the collectives' stream";
    }

    void aMissingWaitEndsTheRun() {
        QFETCH(QString, kind);
        QFETCH(int, first);
        QFETCH(QString, culprit);
        // Some waits can go missing without harm, since a later one for the same stream comes in time.
        Outcome outcome;
        for (int wait = first; wait < first + 20 && outcome.status == 0; ++wait) {
            environment_->set("SIMULATED_MISSING_WAIT", fmt::format("{} {}", kind.toStdString(), wait));
            const fs::path folder = bench_ / fmt::format("without {} {}", kind.toStdString(), wait);
            outcome = runWavtune(commandLine(
                "train",
                onTwoCards({{"zero_stage", 2}, {"offload_optimizer", "cpu"}, {"output_dir", folder}})));
        }
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.err, "race on the simulated device");
        VERIFY_CONTAINS(outcome.err, culprit.toStdString());
    }

    void skippingLargeWorkChangesNoCount() {
        // 20 s are about 1,000 frames, so the feed-forward's activations have two million values.
        writeTinyModel(bench_ / "wide", with(tinyConfig(ModelStyle::LayerNorm),
                                             {{"intermediate_size", 2048}, {"activation_dropout", 0.1}}));
        writeAudio(bench_ / "long.wav", speak("AB", 320'000));
        const fs::path manifest = writeManifest(bench_ / "long.jsonl", {{bench_ / "long.wav", "AB"}});
        std::vector<Json> counts;
        std::vector<float> losses;
        for (const std::string skips : {"0", "1"}) {
            environment_->set("SIMULATED_SKIPS_LARGE_WORK", skips);
            environment_->set("SIMULATED_COUNTS", bench_ / "counts.json");
            train(bench_.run("skips " + skips, {{"model_name_or_path", bench_ / "wide"},
                                                {"train_file", manifest},
                                                {"devices", "2"},
                                                {"max_steps", 1},
                                                {"per_device_train_batch_size", 1}}));
            counts.push_back(readJsonObject(bench_ / "counts.json"));
            losses.push_back(lossesOf(bench_ / ("skips " + skips)).at(0));
        }
        QCOMPARE(counts[1].dump(), counts[0].dump());
        QVERIFY(std::isfinite(losses[1]) && losses[1] != losses[0]);
    }
};

WAVTUNE_TEST_SUITE(StreamsTest)

}  // namespace wavtune::test

#include "streams_test.moc"
