// Paths among other words: on a command line, and in an exported config.

#include <fmt/format.h>

#include "core/config/command_line.h"
#include "core/launch/options/config_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class ArgumentsTest : public QObject {
    Q_OBJECT

    const fs::path formerFolder_ = fs::current_path();

    /// The list's words, a bar, and the command's own arguments.
    static std::string parted(const std::vector<std::string>& words, bool takesFolder = true) {
        const CommandLine line(words, {}, takesFolder);
        return fmt::format("{}|{}",
                           fmt::join(line.assignments().at(0).value.get<std::vector<std::string>>(), " "),
                           fmt::join(line.positionals(), " "));
    }

private slots:
    void cleanup() { fs::current_path(formerFolder_); }

    void aListEndsBeforeTheCommandsOwnArgument() {
        const Scratch scratch;
        for (const char* file :
             {"a.wav", "b.wav", "talks/c.wav", "a.txt", "b.txt", "run/run.json", "dev.json"}) {
            scratch.write(file, "");
        }
        scratch.write("mine.json", R"({"model_name_or_path": "m"})");
        fs::current_path(scratch.path());
        QCOMPARE(parted({"--hotwords", "Accra", "St.", "a.wav", "b.wav"}), "Accra St.|a.wav b.wav");
        QCOMPARE(parted({"--hotwords", "Accra", "talks"}), "Accra|talks");
        QCOMPARE(parted({"a.wav", "--hotwords", "Accra", "talks"}), "Accra talks|a.wav");
        QCOMPARE(parted({"--words_to_ignore", "uh", "talks"}, /*takesFolder=*/false), "uh talks|");
        QCOMPARE(parted({"--chars_to_ignore", ",", "/", ".", "mine.json"}), ", / .|mine.json");
        QCOMPARE(parted({"--chars_to_ignore", ",", "."}), ", .|");
        QCOMPARE(parted({"--fsdp", "full_shard", "mine.json"}), "full_shard|mine.json");
        QCOMPARE(parted({"--ngram_text", "a.txt", "b.txt", "run"}), "a.txt b.txt|run");
        QCOMPARE(parted({"--eval_sets", "a.txt", "dev.json", "talks", "mine.json"}),
                 "a.txt dev.json talks|mine.json");
    }

    void everyPathOfAnExportedConfigMovesWithIt() {
        const Scratch scratch;
        const std::string first = fs::canonical(scratch.write("old/a.csv", ""));
        const std::string second = fs::canonical(scratch.write("old/more/b+c.csv", ""));
        Options options;
        options.set("train_file", first + "+" + second);
        options.set("dataset_name", "org/corpus+" + first);
        options.set("eval_sets", {"noisy=" + second, "validation"});
        exportConfigFile(scratch / "old/mine.json", options);
        const Json written = readJsonObject(scratch / "old/mine.json");
        QCOMPARE(asText(written["train_file"]), "./a.csv+./more/b+c.csv");
        QCOMPARE(asText(written["dataset_name"]), "org/corpus+./a.csv");

        fs::rename(scratch / "old", scratch / "new");
        const std::string moved = fs::canonical(scratch / "new");
        applyConfigFile(moved + "/mine.json", options);
        QCOMPARE(options.text("train_file"), moved + "/a.csv+" + moved + "/more/b+c.csv");
        QCOMPARE(options.list("eval_sets"),
                 std::vector<std::string>({"noisy=" + moved + "/more/b+c.csv", "validation"}));
    }
};

WAVTUNE_TEST_SUITE(ArgumentsTest)

}  // namespace wavtune::test

#include "arguments_test.moc"
