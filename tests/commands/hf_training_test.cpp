#include "core/data/clips/dataset.h"
#include "core/data/sources/read_dataset.h"
#include "core/launch/job/job.h"
#include "core/train/batching/sampler.h"
#include "core/train/run/predictions.h"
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
        std::string trained = ".";  ///< matches the names of the tensors that HF is to train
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
         {ModelStyle::GroupNorm,
          {{"layerdrop", 0.4}, {"mask_time_prob", 0.2}},
          {{"mask_time_min_masks", 2}}}},
        {"layer-layerdrop",
         {ModelStyle::LayerNorm,
          {{"layerdrop", 0.4}, {"mask_feature_prob", 0.2}},
          {{"gradient_checkpointing", true}}}},
        {"wavlm-layerdrop",
         {ModelStyle::GroupNorm,
          {{"model_type", "wavlm"}, {"layerdrop", 0.4}},
          {{"devices", "cpu:2"}, {"zero_stage", 3}}}},
        {"frozen",
         {ModelStyle::GroupNorm,
          {{"model_type", "hubert"}},
          {{"freeze_layers", 1}, {"head_only_steps", 3}},
          "encoder.layers.[12]|lm_head"}},
        {"adapters-layerdrop",
         {ModelStyle::LayerNorm,
          {{"adapter_attn_dim", 5}, {"layerdrop", 0.4}},
          {{"train_adapters", true},
           {"keep_adapters", true},
           {"target_language", "twi"},
           {"devices", "cpu:2"},
           {"zero_stage", 2}},
          "adapter_layer|lm_head"}},
        {"lora-layerdrop",
         {ModelStyle::GroupNorm,
          {{"layerdrop", 0.4}},
          {{"lora_rank", 3},
           {"lora_alpha", 12},
           {"gradient_checkpointing", true},
           {"devices", "cpu:2"},
           {"zero_stage", 3}},
          R"(\.(down|up)$|lm_head)"}},
        {"conformer-layerdrop",
         {ModelStyle::Conformer,
          {{"layerdrop", 0.4}, {"mask_time_prob", 0.2}, {"add_adapter", true}},
          {{"mask_time_min_masks", 2},
           {"gradient_checkpointing", true},
           {"devices", "cpu:2"},
           {"zero_stage", 3},
           {"offload_optimizer", "cpu"}}}},
        {"conformer-frozen",
         {ModelStyle::Conformer,
          Json::object(),
          {{"freeze_layers", 2}, {"devices", "cpu:2"}, {"zero_stage", 3}},
          "encoder.layers.2|lm_head"}},
        {"conformer-lora",
         {ModelStyle::Conformer,
          Json::object(),
          {{"lora_rank", 3}, {"lora_alpha", 12}},
          R"(\.(down|up)$|lm_head)"}},
        {"classifier",
         {ModelStyle::LayerNorm,
          classifierKeys(true),
          {{"task", "classification"},
           {"class_weights", "balanced"},
           {"label_smoothing_factor", 0.1},
           {"gradient_checkpointing", true},
           {"devices", "cpu:2"},
           {"zero_stage", 3}}}},
    };
    Workbench bench_;
    fs::path labelled_ = bench_ / "labelled.jsonl";
    std::vector<Clip> clips_;
    std::map<std::string, Json> logs_;

    Json optionsOf(const std::string& name, const std::string& run) const {
        return with(with(bench_.run(run, optimiser_), cases_.at(name).options),
                    {{"model_name_or_path", bench_ / name}, {"train_file", labelled_}});
    }

    /// With six clips an update, as HF has, however many devices there are.
    static Json inSixes(const Json& options) {
        return with(options, {{"per_device_train_batch_size", options["devices"] == "cpu:2" ? 3 : 6}});
    }

    /// The name of the case's run, which is made when it is first asked for.
    std::string trainedRun(const std::string& name, bool gpu) const {
        std::string run = name + (gpu ? " on a gpu" : " on a cpu");
        const Json options = with(
            optionsOf(name, run),
            {{"precision", "fp32"}, {"save_steps", 5}, {"eval_file", labelled_}, {"eval_strategy", "no"}});
        if (!fs::exists(bench_ / run)) {
            train(inSixes(with(options, gpu ? Json{{"devices", "0"}} : Json::object())));
        }
        return run;
    }

    /// The clips, masks and skipped layers of ten updates, for HF to follow.
    Json updatesOf(const ModelConfig& config, int64_t headOnlySteps, int64_t& skippedCount) const {
        Sampler sampler({.clipsPerUpdate = 6, .seed = 42}, durationsOf(clips_));
        Json updates = Json::array();
        for (int64_t step = 1; step <= 10; ++step) {
            const RandomKey key = RandomKey(42).with(step);
            Json update = {{"skipped_layers", Json::array()},
                           {"trained", step <= headOnlySteps ? "lm_head" : "."}};
            for (const int64_t index : sampler.clipsOf(step)) {
                update["clips"].push_back(describeForOracle(clips_[index], index, config, key));
                if (config.task->poolsFrames) {
                    // The twenty clips are seven, seven and six of the three classes.
                    update["clips"].back()["weight"] = 20.0 / 3 / (index % 3 == 2 ? 6 : 7);
                }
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
        Json rows = Json::array();
        for (const Clip& clip : clips_) {
            rows.push_back({{"audio_filepath", clip.audio},
                            {"text", clip.text},
                            {"label", std::string(1, "abc"[rows.size() % 3])}});
        }
        writeJsonLines(labelled_, rows.get<std::vector<Json>>());
        std::map<std::string, size_t> places;
        for (const auto& [name, one] : cases_) {
            const Json config = with(tinyConfig(one.style), one.config);
            int64_t skipped = 0;
            Json training = {{"op", "train"},
                             {"folder", bench_ / name},
                             {"arguments", optimiser_},
                             {"updates", updatesOf(ModelConfig(config, name),
                                                   one.options.value("head_only_steps", 0), skipped)},
                             {"freeze", one.options.value("freeze_feature_encoder", true)},
                             {"reduction", one.options.value("ctc_loss_reduction", "mean")},
                             {"trained", one.trained},
                             {"smoothing", one.options.value("label_smoothing_factor", 0.0)},
                             {"output", bench_ / name / "expected"}};
            if (one.options.contains("lora_rank")) {
                // The first update has rate 0, so its checkpoint holds the matrices that the run begins with.
                writeTinyModel(bench_ / name, config);
                train(with(optionsOf(name, "start " + name), {{"max_steps", 1}, {"devices", "cpu"}}));
                training["low_rank"] = {
                    {"file", bench_ / ("start " + name) / "checkpoint-1/unmerged.safetensors"}, {"scale", 4}};
            } else {
                questions.push_back({{"op", "make"}, {"folder", bench_ / name}, {"config", config}});
            }
            places[name] = questions.size();
            questions.push_back(training);
            QCOMPARE(skipped > 0, name.ends_with("layerdrop"));
        }
        const Json answers = askOracle("wav2vec2.py", questions);
        for (const auto& [name, place] : places) {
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
        const std::string run = trainedRun(name, gpu);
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

    void aCheckpointOfHfsTrainerIsContinuedToHfsWeights() {
        for (const std::string name : {"layer", "group-layerdrop", "wavlm-layerdrop", "adapters-layerdrop",
                                       "conformer-layerdrop", "classifier"}) {
            const Outcome outcome =
                train(with(optionsOf(name, "continued " + name),
                           {{"devices", "cpu"},
                            {"layerdrop", cases_.at(name).config.value("layerdrop", 0.0)},
                            {"resume_from_checkpoint", bench_ / name / "expected.run/checkpoint-5"}}));
            VERIFY_CONTAINS(outcome.err, "Going on from step 5 of HF's Trainer");
            QCOMPARE(eventsOf<StepEvent>(bench_ / ("continued " + name)).size(), 5);
            VERIFY_NO_FAULT(weightMismatch(bench_.weightsOf("continued " + name),
                                           readTensors(bench_ / name / "expected")));
        }
        const Outcome refused = runWavtune(commandLine(
            "train", with(optionsOf("frozen", "unfrozen"),
                          {{"freeze_layers", 0},
                           {"resume_from_checkpoint", bench_ / "frozen/expected.run/checkpoint-5"}})));
        QCOMPARE(refused.status, 2);
        VERIFY_CONTAINS(refused.err, "freeze what that run froze");
    }

    void loraResumesExactlyAndOnlyAsLora() {
        const std::string whole = trainedRun("lora-layerdrop", /*gpu=*/false);
        const Json resume = {{"resume_from_checkpoint", bench_ / whole / "checkpoint-5"}};
        train(with(optionsOf("lora-layerdrop", "lora resumed"), resume));
        QVERIFY(bench_.weightsOf("lora resumed") == bench_.weightsOf(whole));
        const Outcome refused = runWavtune(commandLine(
            "train", with(with(optionsOf("lora-layerdrop", "no lora"), resume), {{"lora_rank", 0}})));
        QCOMPARE(refused.status, 2);
        VERIFY_CONTAINS(refused.err, "the optimizer's state of another network");
    }

    void hfLoadsWhatWeSaveAndAgreesWithOurPredictions() {
        const Outcome fromPickle =
            train(bench_.run("from-pretrained",
                             {{"model_name_or_path", bench_ / "pretrained"}, {"eval_file", bench_.corpus}}));
        VERIFY_CONTAINS(fromPickle.err, "New: the CTC head. Dropped: project_hid, project_q, quantizer.");
        std::vector<std::string> runs = {"from-pretrained"};
        for (const std::string name : {"group", "wavlm-layerdrop", "frozen", "adapters-layerdrop",
                                       "lora-layerdrop", "conformer-layerdrop", "classifier"}) {
            runs.push_back(trainedRun(name, /*gpu=*/false));
        }
        Json questions = Json::array();
        for (const std::string& run : runs) {
            Json clips = Json::array();
            for (const Prediction& prediction : readPredictions(RunFolder(bench_ / run).predictions())) {
                clips.push_back(
                    {{"audio", prediction.audio},
                     {"text", targetOf(prediction) == Target::Label ? prediction.label : prediction.text}});
            }
            questions.push_back({{"op", "load"}, {"folder", bench_ / run}, {"clips", clips}});
            if (run.starts_with("adapters")) {
                questions.back().update(
                    {{"adapters_of", bench_ / "adapters-layerdrop"}, {"language", "twi"}});
            }
        }
        const Json answers = askOracle("wav2vec2.py", questions);
        for (size_t run = 0; run < runs.size(); ++run) {
            QCOMPARE(answers[run]["complaints"].dump(), "[]");
            QCOMPARE(answers[run]["step"].get<int>(), 10);
            const std::vector<Prediction> ours = readPredictions(RunFolder(bench_ / runs[run]).predictions());
            QCOMPARE(ours.size(), 20);
            for (size_t i = 0; i < ours.size(); ++i) {
                QCOMPARE(ours[i].predictedText + ours[i].predictedLabel,
                         answers[run]["texts"][i].get<std::string>());
                QVERIFY(std::abs(ours[i].loss.value() / answers[run]["losses"][i].get<double>() - 1) < 1e-5);
            }
        }
    }
};

WAVTUNE_TEST_SUITE(HfTrainingTest)

}  // namespace wavtune::test

#include "hf_training_test.moc"
