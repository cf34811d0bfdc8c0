#include "core/launch/prepare/model_setup.h"
#include "core/train/run/predictions.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

/// Which model a run ends with, and what is scored on it.
class FinalModelTest : public QObject {
    Q_OBJECT

    Workbench bench_;
    fs::path other_ = writeOtherClips();

    fs::path writeOtherClips() const {
        std::vector<SpokenText> rows;
        for (const char* text : {"cat", "dog", "ant bee", "book", "fish dog", "bee", "cat ant"}) {
            rows.push_back({bench_ / fmt::format("other{}.wav", rows.size()), text});
            writeAudio(rows.back().audio, speak(text, 12'000));
        }
        return writeManifest(bench_ / "other.jsonl", rows);
    }

    Json resultsOf(const std::string& run, const char* file = "eval_results.json") const {
        return readJsonObject(bench_ / run / file);
    }

    double lossOf(const fs::path& model, const fs::path& data) const {
        const Outcome outcome = runWavtune(commandLine("eval", {{"model_name_or_path", model},
                                                                {"eval_file", data},
                                                                {"output_dir", bench_ / "scored"},
                                                                {"overwrite_output_dir", true},
                                                                {"devices", "cpu"}}));
        return outcome.status == 0 ? resultsOf("scored")["eval_loss"].get<double>() : NAN;
    }

    std::string refusalOf(const Json& changes) const {
        const Outcome outcome = runWavtune(commandLine("train", bench_.run("refused", changes)));
        return outcome.status == 2 ? outcome.err : "not refused";
    }

private slots:
    void theAverageIsOfTheBestAndIsWhatTheTestSetHears() {
        train(bench_.run("averaged", {{"devices", "cpu:2"},
                                      {"zero_stage", 3},
                                      {"eval_file", bench_.corpus},
                                      {"eval_steps", 2},
                                      {"save_steps", 2},
                                      {"average_best", 2},
                                      {"metric_for_best_model", "loss"},
                                      {"test_file", other_},
                                      {"eval_sets", "few=" + other_.string()}}));
        std::vector<EvalEvent> main;
        std::map<std::string, int> counts;
        for (const EvalEvent& event : eventsOf<EvalEvent>(bench_ / "averaged")) {
            ++counts[event.set];
            if (event.set.empty()) {
                main.push_back(event);
            }
        }
        QCOMPARE(Json(counts).dump(), R"({"":5,"average":1,"few":6,"test":1})");
        std::ranges::sort(main, {}, &EvalEvent::loss);
        Tensors mean = bench_.weightsOf(fmt::format("averaged/checkpoint-{}", main[0].step));
        for (const auto& [name, second] :
             bench_.weightsOf(fmt::format("averaged/checkpoint-{}", main[1].step))) {
            std::vector<float>& values = mean.at(name).values;
            std::ranges::transform(values, second.values, values.begin(),
                                   [](float a, float b) { return (a + b) / 2; });
        }
        QVERIFY(bench_.weightsOf("averaged") == mean);
        const double onOther = lossOf(bench_ / "averaged", other_);
        QVERIFY(std::abs(resultsOf("averaged", "test_results.json")["test_loss"].get<double>() / onOther -
                         1) < 1e-5);
        QVERIFY(std::abs(resultsOf("averaged")["eval_few_loss"].get<double>() / onOther - 1) < 1e-5);
        QVERIFY(std::abs(resultsOf("averaged")["eval_loss"].get<double>() /
                             lossOf(bench_ / "averaged", bench_.corpus) -
                         1) < 1e-5);
        QCOMPARE(readPredictions(bench_ / "averaged/test_predictions.jsonl").size(), 7);
    }

    void trainingStopsEarlyAndTheTestSetHearsTheBestModel() {
        // Scored against a transcript that it is not taught, the model gets worse as it learns.
        const fs::path unlike =
            writeManifest(bench_ / "unlike.jsonl", {{bench_ / "corpus/clip0.wav", "zyxw"}});
        const Outcome outcome = train(bench_.run("early", {{"devices", "cpu:2"},
                                                           {"eval_file", unlike},
                                                           {"eval_steps", 15},
                                                           {"max_steps", 100},
                                                           {"metric_for_best_model", "loss"},
                                                           {"early_stopping_patience", 2},
                                                           {"early_stopping_threshold", 100},
                                                           {"learning_rate", 0.01},
                                                           {"load_best_model_at_end", true},
                                                           {"test_file", other_}}));
        VERIFY_CONTAINS(outcome.err, "Stopping early at step 45");
        QCOMPARE(lossesOf(bench_ / "early").size(), 45);
        QVERIFY(resultsOf("early")["step"] < 45);
        QVERIFY(bench_.weightsOf("early") == bench_.weightsOf("early/best"));
        const double expected = lossOf(bench_ / "early/best", other_);
        QVERIFY(std::abs(resultsOf("early", "test_results.json")["test_loss"].get<double>() / expected - 1) <
                1e-6);
    }

    void theHubReadsTheModelCardAndAReadmeOfOnesOwnStays() {
        const std::string name = "a: <b>card";
        const Json options = bench_.run(name, {{"max_steps", 2},
                                               {"eval_file", bench_.corpus},
                                               {"test_file", other_},
                                               {"overwrite_output_dir", true}});
        train(options);
        const fs::path file = bench_ / name / "README.md";
        const Json read = askOracle("model_card.py", {{"file", file}});
        QCOMPARE(read["name"].get<std::string>(), name);
        QCOMPARE(read["task"].get<std::string>(), "automatic-speech-recognition");
        QVERIFY(read["scores"]["evaluation (training data) wer"] == resultsOf(name)["eval_wer"]);
        QVERIFY(read["scores"]["test cer"] == resultsOf(name, "test_results.json")["test_cer"]);
        const std::string card = readFile(file, kMiB);
        for (const char* part :
             {R"(# a: \<b\>card)", "(20 clips, ", "| test | 7 clips", "\"max_steps\": 2"}) {
            VERIFY_CONTAINS(card, part);
        }
        QCOMPARE(card.find(bench_.path().string()), std::string::npos);

        writeFileAtomically(file, "My notes");
        train(options);
        QCOMPARE(readFile(file, kMiB), "My notes");
    }

    void correctionsReachTheTestSet() {
        const Json scoring = {{"max_steps", 1}, {"test_file", other_}};
        train(bench_.run("uncorrected", scoring));
        const Prediction first = readPredictions(bench_ / "uncorrected/test_predictions.jsonl").at(0);
        const Json correction = {{"audio_filepath", first.audio},
                                 {"offset", 0},
                                 {"duration", first.duration},
                                 {"corrected_text", "zoo"}};
        bench_.write("corrections.jsonl", toLine(correction) + '\n');
        train(bench_.run("corrected", with(scoring, {{"corrections", bench_ / "corrections.jsonl"}})));
        QCOMPARE(readPredictions(bench_ / "corrected/test_predictions.jsonl").at(0).text, "zoo");
    }

    void clipsThatAScriptWouldDropAreScoredBothWays() {
        train(bench_.run("bounded", {{"max_steps", 1},
                                     {"eval_file", bench_.corpus},
                                     {"max_duration_in_seconds", 0.8},
                                     {"filter_eval_by_duration", true}}));
        const std::vector<Prediction> all = readPredictions(bench_ / "bounded/predictions.jsonl");
        const auto within =
            std::ranges::count_if(all, [](const Prediction& one) { return one.duration < 0.8; });
        QVERIFY(within > 0 && within < 20);
        QCOMPARE(resultsOf("bounded")["eval_samples"].get<int>(), 20);
        QCOMPARE(resultsOf("bounded")["eval_in_bounds_samples"].get<int>(), within);
    }

    void aClassifierLearnsFromCropsAndIsScoredByClass() {
        std::vector<Json> rows;
        for (int i = 0; i < 12; ++i) {
            const fs::path file = bench_ / fmt::format("tone{}.wav", i);
            writeAudio(file, speak(i % 2 == 0 ? "b" : "y", 9000 + 500 * i));
            rows.push_back({{"audio_filepath", file}, {"label", i % 2 == 0 ? "low" : "high"}});
        }
        const fs::path tones = bench_ / "tones.jsonl";
        writeJsonLines(tones, rows);
        const Json options = {
            {"task", "classification"},  {"train_file", tones},   {"eval_file", tones},
            {"max_steps", 20},           {"eval_strategy", "no"}, {"max_length_seconds", 0.25},
            {"speed_perturbation", 0.1}, {"noise_prob", 0.5},     {"learning_rate", 5e-3}};
        VERIFY_CONTAINS(train(bench_.run("classes", options)).err, "2 classes: high, low.");
        QCOMPARE(resultsOf("classes")["eval_accuracy"].get<double>(), 1.0);
        QCOMPARE(resultsOf("classes")["eval_recall"].dump(), R"({"high":1.0,"low":1.0})");
        QVERIFY(!resultsOf("classes").contains("eval_wer"));
        for (const StepEvent& step : eventsOf<StepEvent>(bench_ / "classes")) {
            QVERIFY(step.audioSeconds > 6 * 0.25 / 1.11 && step.audioSeconds < 6 * 0.25 / 0.89);
        }
        const Json still = {
            {"max_steps", 1}, {"learning_rate", 0}, {"model_name_or_path", bench_ / "biased"}};
        fs::copy(bench_ / "classes", bench_ / "biased");
        Tensors biased = bench_.weightsOf("classes");
        biased.at("classifier.bias").values[0] = 100;
        writeTensors(bench_ / "biased/model.safetensors", biased);
        VERIFY_CONTAINS(train(bench_.run("collapsed", with(options, still))).err,
                        "every clip the same class");
        // The crops, speeds and noise are the same on any number of ranks, and evaluation needs no --task.
        train(
            bench_.run("on two", with(options, {{"devices", "cpu:2"}, {"per_device_train_batch_size", 3}})));
        VERIFY_NO_FAULT(normMismatch(lossesOf(bench_ / "on two"), lossesOf(bench_ / "classes"), 1e-3));
        QVERIFY(std::abs(lossOf(bench_ / "classes", tones) -
                         resultsOf("classes")["eval_loss"].get<double>()) < 1e-6);
    }

    void aLanguagesAdaptersAreTrainedSavedAndChosen() {
        const fs::path base = bench_ / "multilingual";
        writeTinyModel(base, with(tinyConfig(ModelStyle::LayerNorm), {{"adapter_attn_dim", 4}}));
        writeJson(base / "tokenizer_config.json", {{"target_lang", "eng"}});
        Json vocabularies = {{"eng", readJsonObject(base / "vocab.json")}};
        writeJson(base / "vocab.json", vocabularies);
        const Outcome outcome = train(bench_.run("twi", {{"model_name_or_path", base},
                                                         {"train_adapters", true},
                                                         {"target_language", "twi"},
                                                         {"eval_file", other_}}));
        VERIFY_CONTAINS(outcome.err, "New: the CTC head, the adapters.");

        const Json scoring = {{"model_name_or_path", base},
                              {"eval_file", other_},
                              {"devices", "cpu"},
                              {"output_dir", bench_ / "in twi"},
                              {"target_language", "twi"}};
        VERIFY_CONTAINS(runWavtune(commandLine("eval", scoring)).err,
                        "has no vocabulary and adapter.twi.safetensors");
        QVERIFY(!inspectModel({.nameOrPath = base, .language = "twi"}).vocabulary);
        fs::copy(bench_ / "twi/adapter.twi.safetensors", base);
        vocabularies.update(readJsonObject(bench_ / "twi/vocab.json"));
        writeJson(base / "vocab.json", vocabularies);
        QCOMPARE(runWavtune(commandLine("eval", scoring)).status, 0);
        QCOMPARE(resultsOf("in twi")["eval_loss"].get<float>(), resultsOf("twi")["eval_loss"].get<float>());
    }

    void optionsThatCannotWorkAreRefused() {
        VERIFY_CONTAINS(refusalOf({{"train_adapters", true}}), "use --lora_rank instead");
        VERIFY_CONTAINS(refusalOf({{"freeze_layers", 4}}), "the model has only 3");
        VERIFY_CONTAINS(refusalOf({{"class_weights", "balanced"}}), "is for --task classification");
        VERIFY_CONTAINS(refusalOf({{"metric_for_best_model", "accuracy"}}), "--task ctc has no accuracy");
        VERIFY_CONTAINS(refusalOf({{"average_best", 2}}), "give --eval_file");
        VERIFY_CONTAINS(refusalOf({{"eval_sets", "../x=" + other_.string()}}),
                        "cannot have a set named '../x'");
        VERIFY_CONTAINS(refusalOf({{"target_language", "../x"}}), "takes a code of letters");
        VERIFY_CONTAINS(refusalOf({{"noise_file", bench_.model}, {"noise_prob", 1}}), "holds no audio");
    }
};

WAVTUNE_TEST_SUITE(FinalModelTest)

}  // namespace wavtune::test

#include "final_model_test.moc"
