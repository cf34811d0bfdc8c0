#include "core/speech/text/vocabulary.h"
#include "core/train/run/predictions.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

/// The quick start on a tiny w2v-BERT: the presets, the conv head, and the cache of the frozen layers.
class QuickStartTest : public QObject {
    Q_OBJECT

    Workbench bench_{ModelStyle::Conformer};

    Json quick(const std::string& name, const Json& changes = Json::object()) const {
        return with({{"preset", "quick_start"},
                     {"model_name_or_path", bench_ / "pretrained"},
                     {"train_file", bench_.corpus},
                     {"eval_file", bench_.corpus},
                     {"output_dir", bench_ / name},
                     {"devices", "cpu"},
                     {"keep_layers", 2},
                     {"freeze_layers", 2},
                     {"conv_head_size", 32},
                     {"max_steps", 12},
                     {"eval_steps", 4},
                     {"batch_seconds", 4}},
                    changes);
    }

    Json savedOptions(const std::string& name) const { return readJsonObject(bench_ / name / "run.json"); }

private slots:
    void initTestCase() {
        const fs::path folder = bench_ / "pretrained";
        writeTinyModel(folder, with(tinyConfig(ModelStyle::Conformer),
                                    {{"conformer_conv_dropout", 0.3}, {"hidden_dropout", 0.1}}));
        fs::remove(folder / "vocab.json");
        Tensors tensors = readTensors(folder / "model.safetensors");
        std::erase_if(tensors, [](const auto& tensor) { return tensor.first.starts_with("lm_head"); });
        writeTensors(folder / "model.safetensors", tensors);
    }

    void itLearnsAndGivesAFullFineTuneItsStart() {
        const Outcome outcome =
            train(quick("learnt", {{"max_steps", 200}, {"eval_steps", 200}, {"final_dropout", 0}}));
        VERIFY_CONTAINS(outcome.err, "Dropped: encoder.layers.2.");
        const EvalEvent scores = eventsOf<EvalEvent>(bench_ / "learnt").back();
        QVERIFY2(scores.cer < 0.2, std::to_string(scores.cer).c_str());
        VERIFY_CONTAINS(readFile(bench_ / "learnt/README.md", kMiB), "can load only its encoder");

        const Outcome thawed = train(bench_.run("thawed", {{"model_name_or_path", bench_ / "learnt"},
                                                           {"eval_file", bench_.corpus},
                                                           {"eval_on_start", true},
                                                           {"max_steps", 2}}));
        VERIFY_CONTAINS(thawed.err, "New: nothing. Dropped: nothing.");
        // It runs the layers, where the first run's evaluation took their output from the cache.
        QVERIFY(std::abs(eventsOf<EvalEvent>(bench_ / "thawed").front().loss / scores.loss - 1) < 1e-4);
        const std::string lowest = "wav2vec2_bert.feature_projection.projection.weight";
        QVERIFY(bench_.weightsOf("learnt").at(lowest) == bench_.weightsOf("pretrained").at(lowest));
        QVERIFY(bench_.weightsOf("thawed").at(lowest) != bench_.weightsOf("pretrained").at(lowest));
    }

    void theCacheAndTheDevicesChangeOnlyRounding_data() {
        QTest::addColumn<QByteArray>("options");
        for (const Json& options : {Json::object(), Json{{"feature_cache_size", "40KiB"}},
                                    Json{{"devices", "cpu:2"}, {"zero_stage", 3}}}) {
            QTest::addRow("%s", options.dump().c_str()) << QByteArray::fromStdString(options.dump());
        }
    }
    void theCacheAndTheDevicesChangeOnlyRounding() {
        QFETCH(QByteArray, options);
        const Json steady = {{"final_dropout", 0}, {"overwrite_output_dir", true}};
        train(quick("uncached", with(steady, {{"feature_cache_size", "none"}, {"pass_seconds", 1}})));
        train(quick("cached", with(steady, Json::parse(options.toStdString()))));
        VERIFY_NO_FAULT(normMismatch(lossesOf(bench_ / "cached"), lossesOf(bench_ / "uncached")));
        QVERIFY(std::abs(eventsOf<EvalEvent>(bench_ / "cached").back().loss /
                             eventsOf<EvalEvent>(bench_ / "uncached").back().loss -
                         1) < 1e-4);
    }

    void aNewHeadStartsWithTheBlankLikeliestExceptUnderARecipe() {
        for (const std::string recipe : {"none", "ctc"}) {
            train(bench_.run(recipe, {{"model_name_or_path", bench_ / "pretrained"},
                                      {"recipe", recipe},
                                      {"max_steps", 1},
                                      {"learning_rate", 0}}));
            const std::vector<float> biases = bench_.weightsOf(recipe).at("lm_head.bias").values;
            const int64_t blank = Vocabulary::load(bench_ / recipe, std::nullopt)->blank();
            QCOMPARE(biases.at(blank), recipe == "none" ? 3.0F : 0.0F);
            QCOMPARE(std::reduce(biases.begin(), biases.end()), biases.at(blank));
        }
    }

    void aPresetLiesBetweenAFilesValuesAndTheFlags() {
        Json file = bench_.run("by flag", {{"warmup_ratio", 0.5}});
        writeJson(bench_ / "file.json", file);
        QCOMPARE(runWavtune({"train", bench_ / "file.json", "--preset", "quick", "--num_train_epochs", "0.1"})
                     .status,
                 0);
        QVERIFY(savedOptions("by flag")["warmup_ratio"] == 0.1 && savedOptions("by flag")["max_steps"] == -1);

        writeJson(bench_ / "file.json",
                  with(file, {{"preset", "quick"}, {"output_dir", bench_ / "in file"}}));
        QCOMPARE(runWavtune({"train", bench_ / "file.json"}).status, 0);
        const Json saved = savedOptions("in file");
        QVERIFY(saved["warmup_ratio"] == 0.5 && saved["adam_beta2"] == 0.98 &&
                saved["batch_seconds"].is_null());
    }

    void itResumes() {
        train(quick("whole", {{"save_steps", 6}}));
        const Outcome resumed =
            runWavtune({"train", "--resume_from_checkpoint", bench_ / "whole/checkpoint-6", "--output_dir",
                        bench_ / "resumed"});
        QVERIFY2(resumed.status == 0, resumed.err.c_str());
        VERIFY_NO_FAULT(weightMismatch(bench_.weightsOf("resumed"), bench_.weightsOf("whole")));
    }

    void wordTimesFollowTheAdaptersFrameRate() {
        train(bench_.run("halved", {{"add_adapter", true}, {"max_steps", 1}}));
        writeAudio(bench_ / "long.wav", speak("THE QUICK BROWN FOX", int64_t{7} * kSampleRate));
        const Outcome outcome =
            runWavtune({"transcribe", "--model_name_or_path", bench_ / "halved", "--devices", "cpu",
                        "--chunk_length_s", "2", "--output_dir", bench_ / "timed", bench_ / "long.wav"});
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        const std::vector<Word> words =
            readPredictions(RunFolder(bench_ / "timed").predictions()).at(0).words;
        // A random model writes letters all along.
        QVERIFY(!words.empty() && words.back().end > 6.5 && words.back().end <= 7.01);
        QVERIFY(std::abs(std::remainder(words.back().end, 0.04)) < 1e-6);
    }

    void moreLayersThanTheModelHasAreRefused() {
        const Outcome outcome = runWavtune(commandLine("train", quick("refused", {{"keep_layers", 4}})));
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "--keep_layers is 4, and the model has only 3");
    }
};

WAVTUNE_TEST_SUITE(QuickStartTest)

}  // namespace wavtune::test

#include "quick_start_test.moc"
