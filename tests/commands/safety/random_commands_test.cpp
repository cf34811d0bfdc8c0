#include <random>
#include <set>

#include <fmt/format.h>

#include "tests/commands/safety/folder_snapshot.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

/// Someone who runs any command over a run's folder, with any of its files as input, and who writes and edits
/// files there in between.
class CarelessUser {
public:
    struct Step {
        Arguments command;
        std::vector<fs::path> inputs;
    };

    CarelessUser(const Workbench& bench, fs::path run, unsigned seed)
        : bench_(bench), run_(std::move(run)), random_(seed) {}

    const Snapshot& ownFiles() const { return ownFiles_; }

    /// Adds a line to a file that is there, or makes it.
    void write() {
        const fs::path file =
            run_ /
            oneOf<std::string>({"notes.txt", "README.md", "report.html", "transcripts/clip1.txt",
                                "transcripts/clip1.eaf", "predictions/notes.txt", "runs/notes.txt",
                                "clips.jsonl", "clips/clip1-0001.wav", "best/notes.txt", "averaged/notes.txt",
                                "checkpoint-1/notes.txt", "language_model/unigrams.txt", "predictions.jsonl",
                                "test_results.json", "tokenizer_config.json", "drafts/transcripts/clip1.txt",
                                "drafts/clips.jsonl"});
        ownFiles_[file] = (fs::exists(file) ? readFile(file, 64 * kMiB) : "") + " \n";
        bench_.write(file, ownFiles_[file]);
    }

    /// Does as an error says, so that later commands get further.
    void moveFileNamedIn(const std::string& error) {
        std::erase_if(ownFiles_, [&error](const auto& file) {
            return error.find(file.first.string() + ' ') != std::string::npos && fs::remove(file.first);
        });
    }

    Step chooseStep() {
        const fs::path model = anyNameOf(oneOf<fs::path>(
            {bench_.model, bench_.model, bench_.model, run_, run_ / "best", run_ / "checkpoint-2"}));
        const fs::path data = anyNameOf(oneOf<fs::path>(
            {bench_.corpus, bench_.corpus, bench_.corpus, run_ / "predictions.jsonl", run_ / "clips.jsonl"}));
        const fs::path audio = bench_ / "corpus/clip1.wav";
        const fs::path text = bench_.write("said.txt", "a");
        const Json output = {{"output_dir", anyNameOf(oneOf<fs::path>({run_, run_, run_, run_ / "best"}))},
                             {"overwrite_output_dir", random_() % 5 > 0}};
        const Json listening = with(output, {{"model_name_or_path", model}, {"devices", "cpu"}});
        // Commands that do not train are refused in a run's folder, so they often get one of their own.
        const Json drafting =
            with(listening, {{"output_dir", random_() % 4 > 0 ? anyNameOf(run_ / "drafts")
                                                              : fs::path(output["output_dir"])}});
        const Json training = with(listening, {{"train_file", data},
                                               {"eval_holdout", 0.3},
                                               {"max_steps", 2 + random_() % 2},
                                               {"save_steps", 1},
                                               {"save_total_limit", 1 + random_() % 2}});
        const auto command = [](const std::string& name, const Json& options, const Arguments& more) {
            Arguments arguments = commandLine(name, options);
            arguments.insert(arguments.begin() + 1, more.begin(), more.end());
            return arguments;
        };
        const fs::path weights = model / "model.safetensors";
        const fs::path config = bench_.write("config.json", with(training, {{"output_dir", run_}}).dump());
        const Step trains = {command("train", training, {}), {weights, data}};
        return oneOf<Step>(
            {trains,
             trains,
             {command("train", with(training, {{"resume_from_checkpoint", true}, {"max_steps", 4}}), {}),
              {data}},
             {{"eval", config}, {data}},
             {{"eval", anyNameOf(run_), "--overwrite_output_dir"}},
             {command("eval", with(listening, {{"eval_file", data}}), {}), {weights, data}},
             {command("labels", drafting, {data}), {weights, data}},
             {command("transcribe", drafting, {audio, "--output_format=txt,eaf"}), {weights}},
             {command("align", drafting, {audio, text, "--output_format=txt", "--cut_audio"}), {weights}},
             {command("lm", with(output, {{"ngram_text", text}}), {})},
             {{"check", data, "--clean_manifest", run_ / "predictions.jsonl"}, {data}},
             {{"report", anyNameOf(run_), "--no_audio"}}});
    }

private:
    template <class T>
    T oneOf(const std::vector<T>& choices) {
        return choices[random_() % choices.size()];
    }

    fs::path anyNameOf(const fs::path& path) {
        const fs::path link = bench_ / "link";
        fs::remove(link);
        fs::create_directory_symlink(bench_.path(), link);
        const fs::path inside = path.lexically_relative(bench_.path());
        return oneOf<fs::path>({path, fs::relative(path), link / inside, bench_ / "corpus/.." / inside});
    }

    const Workbench& bench_;
    fs::path run_;
    std::mt19937 random_;
    Snapshot ownFiles_;
};

class RandomCommandsTest : public QObject {
    Q_OBJECT

    static constexpr int kSteps = 20;

    Workbench bench_;
    std::set<std::string> succeeded_;

    /// What a step must leave as it is, beyond the person's files.
    static Snapshot keptBy(const CarelessUser::Step& step, const fs::path& run) {
        Snapshot kept = snapshotOf(run);
        std::erase_if(kept, [&step](const auto& file) {
            const bool isOfTraining =
                file.first.extension() == ".safetensors" || (file.first.filename() == "eval_results.json" &&
                                                             file.first.parent_path().filename() != "drafts");
            return step.command.front() == "train" || !isOfTraining;
        });
        for (const fs::path& input : step.inputs) {
            if (fs::exists(input)) {
                kept[input] = readFile(input, 64 * kMiB);
            }
        }
        return kept;
    }

    void actCarelessly(unsigned seed) {
        const fs::path run = bench_ / fmt::format("run{}", seed);
        fs::copy(bench_ / "original", run, fs::copy_options::recursive);
        CarelessUser user(bench_, run, seed);
        for (int count = 0; count < kSteps; ++count) {
            if (count % 2 == 0) {
                user.write();
            }
            const CarelessUser::Step step = user.chooseStep();
            const Snapshot before = snapshotOf(run);
            const Snapshot kept = keptBy(step, run);
            const Outcome outcome = runWavtune(step.command);
            const std::string lost = lossesFrom(user.ownFiles()) + lossesFrom(kept) +
                                     (outcome.status == 0 ? "" : lossesFrom(before));
            const std::string story =
                fmt::format("seed {}: {}{}\n{}", seed, lost, fmt::join(step.command, " "), outcome.err);
            QVERIFY2(lost.empty() && (outcome.status == 0 || outcome.status == 2), story.c_str());
            if (outcome.status == 0) {
                succeeded_.insert(step.command.front());
            }
            user.moveFileNamedIn(outcome.err);
        }
    }

private slots:
    void initTestCase() {
        train(bench_.run("original", {{"max_steps", 2}, {"save_steps", 1}, {"eval_holdout", 0.3}}));
    }

    void nothingIsLost() {
        for (unsigned seed = 1; seed <= 6; ++seed) {
            actCarelessly(seed);
        }
        // A program that refused everything would lose nothing either.
        for (const char* command : {"train", "eval", "transcribe", "lm", "report"}) {
            QVERIFY2(succeeded_.contains(command), command);
        }
    }
};

WAVTUNE_TEST_SUITE(RandomCommandsTest)

}  // namespace wavtune::test

#include "random_commands_test.moc"
