// Commands that people have for HF's scripts, with only the program's name replaced.

#include <iterator>
#include <sstream>

#include "core/train/run/checkpoint.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

class HfCommandsTest : public QObject {
    Q_OBJECT

    static constexpr const char* kCommonVoiceFlags =
        "--dataset_config_name=tw --overwrite_output_dir --num_train_epochs=1 "
        "--per_device_train_batch_size=16 "
        "--learning_rate=3e-4 --warmup_steps=500 --evaluation_strategy=steps --save_steps=5 --eval_steps=5 "
        "--logging_steps=5 --save_total_limit=3 --freeze_feature_extractor --feat_proj_dropout=0.0 "
        "--layerdrop=0.1 "
        "--gradient_checkpointing --fp16 --group_by_length --do_train --do_eval ";

    Workbench bench_{ModelStyle::LayerNorm};
    Outcome alone_;  ///< of the plain command, which the others are compared with

    /// On two ranks, into the folder `name`. Throws its messages if it fails.
    Outcome trainWith(const std::string& name, const std::string& flags,
                      const Arguments& launcher = {}) const {
        Arguments arguments = {"train", "--model_name_or_path=" + bench_.model.string(),
                               "--output_dir=" + (bench_ / name).string()};
        std::istringstream text(flags + (launcher.empty() ? " --devices=cpu:2" : " --use_cpu"));
        arguments.insert(arguments.end(), std::istream_iterator<std::string>(text), {});
        const Arguments alone = {"env", "WAVTUNE_DATA=" + (bench_ / "data").string(),
                                 wavtuneProgram().front()};
        Outcome outcome = runWavtune(arguments, launcher.empty() ? alone : launcher);
        if (outcome.status != 0) {
            throw std::runtime_error(outcome.err);
        }
        return outcome;
    }

    /// With validation, 168 clips to train on: six updates of 32.
    void writeCommonVoice() const {
        const fs::path release = "data/cv-corpus-17.0-2024-03-15/tw";
        const std::array<std::string, 4> sentences = {"Ɛte sɛn?", "Yoo!", "Me ho yɛ.", "Daabi"};
        int clip = 0;
        for (const auto& [split, count] :
             {std::pair("train", 160), std::pair("dev", 8), std::pair("test", 5)}) {
            std::string table = "client_id\tpath\tsentence\tlocale\n";
            for (int row = 0; row < count; ++row, ++clip) {
                const std::string name = fmt::format("{}.wav", clip);
                writeAudio(bench_.write(release / "clips" / name, ""),
                           speak(sentences[clip % 4], 4500 + 7 * clip));
                table += fmt::format("{}\t{}\t{}\ttw\n", split, name, sentences[clip % 4]);
            }
            bench_.write(release / fmt::format("{}.tsv", split), table);
        }
    }

private slots:
    void initTestCase() {
        writeCommonVoice();
        alone_ = trainWith("alone", kCommonVoiceFlags);
    }

    void theCommonVoiceCommandRunsAlone() {
        VERIFY_CONTAINS(alone_.err, "Recipe: common_voice");
        VERIFY_CONTAINS(alone_.err, "warm-up is longer than the run");
        const std::vector<StepEvent> steps = eventsOf<StepEvent>(bench_ / "alone");
        QCOMPARE(steps.size(), 6);
        QCOMPARE(steps[5].learningRate, 3e-4 * 5 / 500);
        QCOMPARE(eventsOf<EvalEvent>(bench_ / "alone").size(), 2);
        QCOMPARE(readJsonObject(bench_ / "alone/eval_results.json").value("eval_samples", 0), 5);
        const Json config = readJsonObject(bench_ / "alone/config.json");
        QVERIFY(config["hidden_dropout"] == 0.1 && config["feat_proj_dropout"] == 0 &&
                config["layerdrop"] == 0.1);
        const Json vocabulary = readJsonObject(bench_ / "alone/vocab.json");
        QVERIFY(vocabulary.contains("ɛ") && !vocabulary.contains("?") && !vocabulary.contains("A"));
    }

    void itRunsShardedAndWithDeepSpeedFiles_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("engine");
        QTest::newRow("simple") << ""
                                << R"([1,"none","none"])";
        QTest::newRow("fp16") << R"({"fp16": {"enabled": "true", "hysteresis": 2, "opt_level": "O3"}})"
                              << R"([0,"none","none"])";
        QTest::newRow("zero2")
            << R"({"fp16": {"enabled": "auto"}, "train_batch_size": 32, "zero_optimization": {
                                      "stage": 2, "offload_optimizer": {"device": "cpu"}, "reduce_bucket_size": 2e8}})"
            << R"([2,"cpu","none"])";
        QTest::newRow("zero3") << R"({"fp16": {"enabled": true}, "zero_optimization": {
                                      "stage": 3, "cpu_offload": true, "cpu_offload_params": "true"}})"
                               << R"([3,"cpu","cpu"])";
        QTest::newRow("nvme") << R"({"fp16": {"enabled": "auto"}, "zero_optimization": {"stage": 3,
                                     "offload_optimizer": {"device": "nvme", "nvme_path": "DISK"},
                                     "offload_param": {"device": "nvme", "nvme_path": "DISK"}},
                                     "optimizer": {"type": "AdamW", "params": {"lr": "auto", "eps": "auto"}},
                                     "scheduler": {"type": "WarmupLR", "params": {"warmup_num_steps": "auto"}}})"
                              << R"([3,"nvme","nvme"])";
    }
    void itRunsShardedAndWithDeepSpeedFiles() {
        QFETCH(QString, file);
        QFETCH(QString, engine);
        const std::string name = QTest::currentDataTag();
        const std::string content = file.replace("DISK", (bench_ / "disk").c_str()).toStdString();
        trainWith(name, kCommonVoiceFlags +
                            (file.isEmpty() ? "--sharded_ddp simple"
                                            : "--deepspeed " + bench_.write("ds.json", content).string()));
        const EngineSettings settings = readTrainingState(bench_ / name / "checkpoint-5").engine;
        QCOMPARE(toLine(Json::array({settings.zeroStage, settings.optimizerOffload, settings.paramOffload})),
                 engine.toStdString());
        QCOMPARE(settings.precision, Precision::Fp16);
        std::vector<float> losses = lossesOf(bench_ / name);
        std::vector<float> expected = lossesOf(bench_ / "alone");
        QCOMPARE(losses.size(), 6);
        if (name == "nvme") {
            // DeepSpeed's warm-up is logarithmic, and leaves its foot one update later.
            QCOMPARE(eventsOf<StepEvent>(bench_ / name).at(5).learningRate,
                     3e-4 * std::log(5.0) / std::log(500.0));
            losses.resize(2);
            expected.resize(2);
        }
        VERIFY_NO_FAULT(normMismatch(losses, expected, 1e-3));
        if (name == "nvme") {
            // The run's config repeats it without the DeepSpeed file.
            QVERIFY(fs::remove(bench_ / "ds.json"));
            const Outcome outcome =
                runWavtune({"train", bench_ / "nvme/run.json", "--output_dir", bench_ / "again"});
            QVERIFY2(outcome.status == 0, outcome.err.c_str());
            QVERIFY(bench_.weightsOf("again") == bench_.weightsOf("nvme"));
        }
    }

    void theLibriSpeechCommandRuns() {
        const std::array<std::string, 3> texts = {"A CAT-DOG", "THE 2 BEES", "AN ANT"};
        for (const auto& [split, count] : {std::pair("train-clean-100", 12), std::pair("dev-clean", 3)}) {
            const fs::path chapter = fs::path("LibriSpeech") / split / "19/198";
            std::string lines;
            for (int i = 0; i < count; ++i) {
                const std::string id = fmt::format("19-198-{:04}", i);
                writeAudio(bench_.write(chapter / (id + ".flac"), ""), speak(texts[i % 3], 9000 + 50 * i));
                lines += id + ' ' + texts[i % 3] + '\n';
            }
            bench_.write(chapter / "19-198.trans.txt", lines);
        }
        const Outcome outcome = trainWith(
            "libri",
            "--dataset_name=" + (bench_ / "LibriSpeech").string() +
                " --orthography=timit --train_split_name=train-clean-100+dev-clean "
                "--validation_split_name=dev-clean --verbose_logging --gradient_accumulation_steps=2 "
                "--per_device_train_batch_size=2 --num_train_epochs=2 --preprocessing_num_workers=4 "
                "--report_to wandb");
        VERIFY_CONTAINS(outcome.err, "Recipe: asr");
        VERIFY_CONTAINS(outcome.err, "training data holds 3 of the 3 clips");
        VERIFY_CONTAINS(outcome.err, "wandb sync --sync-tensorboard " + (bench_ / "libri/runs").string());
        QCOMPARE(lossesOf(bench_ / "libri").size(), 4);  // 15 clips in updates of 8, twice
        QVERIFY(readJsonObject(bench_ / "libri/vocab.json") == readJsonObject(bench_.model / "vocab.json"));
        const QString predictions =
            QString::fromStdString(readFile(bench_ / "libri/predictions.jsonl", kMiB));
        QVERIFY(predictions.contains("\"a cat dog\"", Qt::CaseInsensitive));
        QVERIFY(predictions.contains("\"the bees\"", Qt::CaseInsensitive));
    }

    void aClassifierIsTrainedUnderTorchrun() {
        for (const std::string split : {"train", "validation"}) {
            for (int i = 0; i < 8; ++i) {
                const fs::path name =
                    fmt::format("keywords/{}/{}/{}.wav", split, i % 2 == 0 ? "low" : "high", i);
                writeAudio(bench_.write(name, ""),
                           speak(i % 2 == 0 ? "b" : "y", 9000 + 300 * i + std::ssize(split)));
            }
        }
        const Outcome outcome =
            trainWith("classes",
                      "--dataset_name " + (bench_ / "keywords").string() +
                          " --remove_unused_columns False --do_train --do_eval --learning_rate 5e-3 "
                          "--max_length_seconds 0.5 "
                          "--attention_mask False --warmup_ratio 0.1 --num_train_epochs 10 "
                          "--per_device_train_batch_size 2 "
                          "--gradient_checkpointing --dataloader_num_workers 1 --logging_strategy steps "
                          "--logging_steps 10 "
                          "--eval_strategy epoch --save_strategy epoch --load_best_model_at_end True "
                          "--metric_for_best_model accuracy --save_total_limit 3 --seed 0",
                      underTorchLauncher("torch.distributed.run", 2));
        VERIFY_CONTAINS(outcome.err, "Recipe: classification");
        QCOMPARE(eventsOf<StartEvent>(bench_ / "classes").at(0).devices.size(), 2);
        QCOMPARE(lossesOf(bench_ / "classes").size(), 20);
        QCOMPARE(readJsonObject(bench_ / "classes/eval_results.json").value("eval_accuracy", 0.0), 1.0);
        QCOMPARE(readJsonObject(bench_ / "classes/config.json")["id2label"].dump(),
                 R"({"0":"high","1":"low"})");
        VERIFY_CONTAINS(readFile(bench_ / "classes/README.md", kMiB), "| Accuracy | Macro F1 |");
    }

    void theAdapterCommandTrainsOnlyAdaptersAndTheHead() {
        const Outcome outcome =
            trainWith("adapter",
                      "--dataset_name=common_voice --dataset_config_name=tw --target_language=twi "
                      "--max_steps=3 --text_column_name=sentence --chars_to_ignore ? ! . "
                      "--gradient_checkpointing --do_train --do_eval");
        VERIFY_CONTAINS(outcome.err, "Recipe: adapter");
        const Tensors adapters = readTensors(bench_ / "adapter/adapter.twi.safetensors");
        QCOMPARE(adapters.size(), 3 * 6 + 2);  // A norm and two linear layers for each layer, and the head.
        const Tensors before = bench_.weightsOf("model");
        for (const auto& [name, tensor] : bench_.weightsOf("adapter")) {
            QVERIFY2(adapters.contains(name) || !before.contains(name) || before.at(name) == tensor,
                     name.c_str());
        }
        QVERIFY(readJsonObject(bench_ / "adapter/vocab.json").at("twi").contains("ɛ"));
    }

    void anotherTokenizersTokensKeepTheirWeights() {
        Json shuffled = Json::object();
        const Json own = readJsonObject(bench_.model / "vocab.json");
        for (const auto& [token, id] : own.items()) {
            shuffled[token] = own.size() - 1 - id.get<size_t>();
        }
        bench_.write("tokenizer/vocab.json", shuffled.dump());
        train(bench_.run(
            "tokens",
            {{"tokenizer_name_or_path", bench_ / "tokenizer"}, {"max_steps", 1}, {"learning_rate", 0}}));
        QCOMPARE(toLine(readJsonObject(bench_ / "tokens/vocab.json")), toLine(shuffled));
        std::vector<float> bias = bench_.weightsOf("tokens").at("lm_head.bias").values;
        std::ranges::reverse(bias);
        QCOMPARE(bias, bench_.weightsOf("model").at("lm_head.bias").values);
    }
};

WAVTUNE_TEST_SUITE(HfCommandsTest)

}  // namespace wavtune::test

#include "hf_commands_test.moc"
