#include "core/batching/sampler.h"
#include "core/data/dataset.h"
#include "core/job/job.h"
#include "core/job/schedule.h"
#include "core/run/predictions.h"
#include "tests/commands/workbench.h"
#include "tests/support/hf_clips.h"

namespace wavtune::test {

/// Whole runs of `wavtune train`, against the same updates made by HF.
class HfTrainingTest : public QObject {
    Q_OBJECT

    struct Case {
        ModelStyle style;
        Json config;
        Json options;
    };

    const Json optimiser_ = {
        {"learning_rate", 1e-3}, {"weight_decay", 0.1}, {"warmup_steps", 2}, {"adam_beta2", 0.98}};
    const std::map<std::string, Case> cases_ = {
        {"group", {ModelStyle::GroupNorm, Json::object(), {{"freeze_feature_encoder", false}}}},
        {"layer",
         {ModelStyle::LayerNorm,
          Json::object(),
          {{"freeze_feature_encoder", false}, {"ctc_loss_reduction", "sum"}}}},
        {"group-layerdrop",
         {ModelStyle::GroupNorm, {{"layerdrop", 0.4}, {"mask_time_prob", 0.2}}, Json::object()}},
        {"layer-layerdrop",
         {ModelStyle::LayerNorm,
          {{"layerdrop", 0.4}, {"mask_feature_prob", 0.2}},
          {{"gradient_checkpointing", true}}}},
    };
    Workbench bench_;
    std::vector<Clip> clips_;
    std::map<std::string, Json> logs_;

    Json optionsOf(const std::string& name, const std::string& run) const {
        return with(with(bench_.run(run, optimiser_), cases_.at(name).options),
                    {{"model_name_or_path", bench_ / name}});
    }

    /// The clips, masks and skipped layers of ten updates, for HF to follow.
    Json updatesOf(const ModelConfig& config, int64_t& skippedCount) const {
        Sampler sampler({.clipsPerUpdate = 6, .seed = 42}, durationsOf(clips_));
        Json updates = Json::array();
        for (int64_t step = 1; step <= 10; ++step) {
            const RandomKey key = RandomKey(42).with(step);
            Json update = {{"skipped_layers", Json::array()}};
            for (const int64_t index : sampler.clipsOf(step)) {
                update["clips"].push_back(describeForOracle(clips_[index], index, config, key));
            }
            for (int64_t layer = 0; layer < config.layers; ++layer) {
                if (drawSkippedLayers(config, key)[layer] != 0) {
                    update["skipped_layers"].push_back(layer);
                    ++skippedCount;
                }
            }
            updates.push_back(update);
        }
        return updates;
    }

private slots:
    void initTestCase() {
        RecordingReporter reporter;
        clips_ = readDataset({bench_.corpus}, reporter).clips;
        Json questions =
            Json::array({{{"op", "make"},
                          {"folder", bench_ / "pretrained"},
                          {"pretraining", true},
                          {"config", with(tinyConfig(ModelStyle::LayerNorm), {{"mask_time_prob", 0.05}})}}});
        for (const auto& [name, one] : cases_) {
            const Json config = with(tinyConfig(one.style), one.config);
            int64_t skipped = 0;
            questions.push_back({{"op", "make"}, {"folder", bench_ / name}, {"config", config}});
            questions.push_back({{"op", "train"},
                                 {"folder", bench_ / name},
                                 {"arguments", optimiser_},
                                 {"updates", updatesOf(ModelConfig(config, name), skipped)},
                                 {"freeze", one.options.value("freeze_feature_encoder", true)},
                                 {"reduction", one.options.value("ctc_loss_reduction", "mean")},
                                 {"output", bench_ / name / "expected"}});
            QCOMPARE(skipped > 0, name.ends_with("layerdrop"));
        }
        const Json answers = askOracle("wav2vec2.py", questions);
        for (const auto& [name, one] : cases_) {
            const size_t place = 2 * (logs_.size() + 1);
            logs_[name] = answers[place];
            writeTinyVocabulary(bench_ / name);
        }
    }

    void tenUpdatesEndWithHfsWeights_data() {
        QTest::addColumn<QString>("model");
        QTest::addColumn<bool>("gpu");
        for (const auto& [name, one] : cases_) {
            QTest::addRow("%s on a cpu", name.c_str()) << name.c_str() << false;
            QTest::addRow("%s on a gpu", name.c_str()) << name.c_str() << true;
        }
    }
    void tenUpdatesEndWithHfsWeights() {
        QFETCH(QString, model);
        QFETCH(bool, gpu);
        SKIP_IF_SHORT_OF_GPUS(gpu);
        const std::string name = model.toStdString();
        const std::string run = QTest::currentDataTag();
        train(with(optionsOf(name, run), {{"devices", gpu ? "0" : "cpu"}, {"precision", "fp32"}}));
        const std::vector<StepEvent> steps = eventsOf<StepEvent>(bench_ / run);
        QCOMPARE(steps.size(), 10);
        for (size_t i = 0; i < steps.size(); ++i) {
            QVERIFY(std::abs(steps[i].loss / logs_[name][i]["loss"].get<double>() - 1) < 1e-4);
            QVERIFY(std::abs(steps[i].gradNorm / logs_[name][i]["grad_norm"].get<double>() - 1) < 1e-4);
        }
        const Tensors expected = readTensors(bench_ / name / "expected");
        VERIFY_NO_FAULT(weightMismatch(bench_.weightsOf(run), expected));
        QVERIFY(!weightMismatch(bench_.weightsOf(name), expected).empty());
    }

    void hfLoadsWhatWeSaveAndAgreesWithOurPredictions() {
        const Outcome fromPickle =
            train(bench_.run("from-pretrained",
                             {{"model_name_or_path", bench_ / "pretrained"}, {"eval_file", bench_.corpus}}));
        VERIFY_CONTAINS(fromPickle.err, "New: the CTC head. Dropped: project_hid, project_q, quantizer.");
        train(with(optionsOf("group", "from-ctc"), {{"eval_file", bench_.corpus}}));

        const std::vector<std::string> runs = {"from-pretrained", "from-ctc"};
        Json questions = Json::array();
        for (const std::string& run : runs) {
            Json clips = Json::array();
            for (const Prediction& prediction : readPredictions(RunFolder(bench_ / run).predictions())) {
                clips.push_back({{"audio", prediction.audio}, {"text", prediction.text}});
            }
            questions.push_back({{"op", "load"}, {"folder", bench_ / run}, {"clips", clips}});
        }
        const Json answers = askOracle("wav2vec2.py", questions);
        for (size_t run = 0; run < runs.size(); ++run) {
            QCOMPARE(answers[run]["complaints"].dump(), "[]");
            QCOMPARE(answers[run]["step"].get<int>(), 10);
            const std::vector<Prediction> ours = readPredictions(RunFolder(bench_ / runs[run]).predictions());
            QCOMPARE(ours.size(), 20);
            for (size_t i = 0; i < ours.size(); ++i) {
                QCOMPARE(ours[i].predictedText, answers[run]["texts"][i].get<std::string>());
                QVERIFY(std::abs(ours[i].loss.value() / answers[run]["losses"][i].get<double>() - 1) < 1e-5);
            }
        }
    }

    void learningRatesEqualHfs() {
        Json questions = Json::array();
        for (const std::string_view name : findOption("lr_scheduler_type")->choices) {
            for (const int warmup : {0, 7, 50}) {
                questions.push_back(
                    {{"op", "rates"}, {"name", name}, {"peak", 3e-4}, {"warmup", warmup}, {"total", 40}});
            }
        }
        const Json answers = askOracle("wav2vec2.py", questions);
        for (size_t i = 0; i < questions.size(); ++i) {
            Options options;
            options.set("lr_scheduler_type", questions[i]["name"]);
            options.set("warmup_steps", questions[i]["warmup"]);
            options.set("learning_rate", 3e-4);
            options.set("max_steps", 40);
            const Schedule schedule(options, 10);
            for (int step = 1; step <= 40; ++step) {
                QVERIFY2(std::abs(schedule.learningRate(step) - answers[i][step - 1].get<double>()) < 1e-15,
                         questions[i].dump().c_str());
            }
        }
    }
};

WAVTUNE_TEST_SUITE(HfTrainingTest)

}  // namespace wavtune::test

#include "hf_training_test.moc"
