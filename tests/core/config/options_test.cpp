#include "core/base/random.h"
#include "core/config/command_line.h"
#include "core/launch/options/config_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class OptionsTest : public QObject {
    Q_OBJECT

    static Options parse(const std::vector<std::string>& words) {
        Options options;
        CommandLine(words, {}).applyTo(options);
        return options;
    }

private slots:
    void readsHfsSyntax() {
        const Options options =
            parse({"--learning-rate=3e-4", "--seed", "1", "--seed", "2", "--chars_to_ignore", ",", "-", "?",
                   "--group_by_length", "--eval_on_start", "No", "--no_freeze_feature_extractor",
                   "--evaluation_strategy", "epoch", "--max_steps", "-1"});
        QCOMPARE(options.number("learning_rate"), 3e-4);
        QCOMPARE(options.integer("seed"), 2);
        QCOMPARE(options.list("chars_to_ignore"), std::vector<std::string>({",", "-", "?"}));
        QVERIFY(options.flag("group_by_length"));
        QVERIFY(!options.flag("eval_on_start") && !options.flag("freeze_feature_encoder"));
        QCOMPARE(options.text("eval_strategy"), "epoch");
    }

    void aFlagBeatsTheFilesOtherSpellingButNotAnotherFlag() {
        const std::vector<std::string> epochs = {"--num_train_epochs", "2"};
        Options options;
        options.set("max_steps", 7);
        CommandLine(epochs, {}).applyTo(options);
        QCOMPARE(options.integer("max_steps"), -1);
        QCOMPARE(parse({"--max_steps", "7", "--num_train_epochs", "2"}).integer("max_steps"), 7);
    }

    void aFlagDoesNotSwallowAFileName() {
        const std::vector<std::string> words = {"--group_by_length", "run.json", "--json", "--", "--odd.wav"};
        const CommandLine line(words, {"json"});
        QCOMPARE(line.positionals(), std::vector<std::string>({"run.json", "--odd.wav"}));
        QVERIFY(line.hasSwitch("json"));
    }

    void faultsNameTheOptionAndTheFix() {
        const std::vector<std::pair<std::vector<std::string>, std::string>> faults = {
            {{"--lerning_rate", "1"}, "Did you mean --learning_rate?"},
            {{"--epochs", "1"}, "Did you mean --num_train_epochs?"},
            {{"--zzzzzz"}, "--help"},
            {{"--seed"}, "--seed needs a value"},
            {{"--seed", "1.5"}, "a whole number"},
            {{"--learning_rate", "0,001"}, "such as 0.5"},
            {{"--learning_rate", "nan"}, "--learning_rate must be a number"},
            {{"--per_device_train_batch_size", "0"}, "at least 1"},
            {{"--vocab", "new"}, "one of auto, keep, extend, rebuild"},
            {{"--group_by_length=maybe"}, "true or false"},
        };
        for (const auto& fault : faults) {
            VERIFY_CONTAINS(inputErrorOf([&] { parse(fault.first); }), fault.second);
        }
    }

    void everyDefaultPassesItsOwnCheck() {
        Options options;
        for (const OptionSpec& spec : optionTable()) {
            options.set(spec.name, spec.fallback);
            QCOMPARE(findOption(spec.name), &spec);
        }
        QCOMPARE(options.saved().dump(), Options().saved().dump());
    }

    void aConfigFileTravelsWithItsData() {
        const Scratch scratch;
        const fs::path file = scratch.write("project/config.json",
                                            "\xEF\xBB\xBF{\"train_file\": \"data/a.csv\", "
                                            "\"model_name_or_path\": \"org/name\", \"max_steps\": 2e3,\r\n"
                                            " \"group_by_length\": \"true\"}");
        Options options;
        applyConfigFile(file, options);
        QCOMPARE(options.text("train_file"), (scratch / "project/data/a.csv").string());
        QCOMPARE(options.text("model_name_or_path"), "org/name");
        QCOMPARE(options.integer("max_steps"), 2000);
        QVERIFY(options.flag("group_by_length"));

        writeConfigFile(scratch / "saved.json", options);
        Options again;
        applyConfigFile(scratch / "saved.json", again);
        QCOMPARE(again.saved().dump(), options.saved().dump());
    }

    void anExportMovesWithItsProjectAndHoldsNoToken() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("HOME", scratch / "home");
        scratch.write("work/project/configs/model/config.json", "{}");
        Options options;
        options.set("model_name_or_path", scratch / "work/project/configs/model");
        options.set("train_file", scratch / "work/project/data/train.csv");
        options.set("eval_file", "/corpora/dev.csv");
        options.set("output_dir", scratch / "home/runs/first");
        options.set("chars_to_ignore", {"\"", "ɔ"});
        options.set("learning_rate", 3e-4);
        options.set("token", "hf_secret");
        const fs::path file = scratch / "work/project/configs/first.json";
        exportConfigFile(file, options);

        const Json written = readJsonObject(file);
        QCOMPARE(written.value("model_name_or_path", ""), "./model");
        QCOMPARE(written.value("train_file", ""), "../data/train.csv");
        QCOMPARE(written.value("eval_file", ""), "/corpora/dev.csv");
        QCOMPARE(written.value("output_dir", ""), "~/runs/first");
        QCOMPARE(written.value("devices", ""), "auto");
        QVERIFY(readFile(file, kMiB).find("hf_secret") == std::string::npos);
        Options imported;
        applyConfigFile(file, imported);
        QCOMPARE(toLine(imported.saved()), toLine(options.saved()));

        fs::rename(scratch / "work", scratch / "moved");
        applyConfigFile(scratch / "moved/project/configs/first.json", imported);
        QCOMPARE(imported.text("train_file"), scratch / "moved/project/data/train.csv");
    }

    void aBadConfigFileIsNamed() {
        const Scratch scratch;
        for (const char* content :
             {R"({"sed": 1})", R"({"format_version": 99})", "[1]", R"({"vocab": {}})", ""}) {
            VERIFY_CONTAINS(inputErrorOf([&] { outputDirOf(scratch.write("bad.json", content)); }),
                            "bad.json");
        }
    }

    void anyWordsAreAcceptedWholeOrRefused() {
        const std::vector<std::string> pieces = {"--",      "=", "no_", "seed", "vocab", "chars_to_ignore",
                                                 "do_eval", "1", "-",   "\xFF", "1e999", ""};
        Random random(RandomKey(5));
        int accepted = 0;
        for (int trial = 0; trial < 2000; ++trial) {
            std::vector<std::string> words(1 + random.below(3), "--");
            for (std::string& word : words) {
                word = word.substr(2 * random.below(2)) + pieces[random.below(12)] + pieces[random.below(12)];
            }
            accepted += inputErrorOf([&] { parse(words).integer("seed"); }).empty() ? 1 : 0;
        }
        QVERIFY(accepted > 100 && accepted < 1900);
    }
};

WAVTUNE_TEST_SUITE(OptionsTest)

}  // namespace wavtune::test

#include "options_test.moc"
