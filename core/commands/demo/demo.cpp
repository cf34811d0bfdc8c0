#include "core/commands/demo/demo.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/programs.h"
#include "core/commands/demo/italian_prompts.h"

namespace wavtune::commands {
namespace {

/// Throws InputError with the end of the tool's output if it fails.
void runPackageTool(const std::vector<std::string>& command, const fs::path& folder) {
    ProgramOutcome outcome;
    try {
        outcome = runProgram({.command = command, .folder = folder});
    } catch (const std::system_error& error) {
        throw InputError(
            "the demo's speech comes from Debian, but {} does not start ({}); unpack the packages {} into {} "
            "by hand",
            command[0], error.code().message(), fmt::join(kPromptPackages, " and "),
            (folder.parent_path() / "packages").string());
    }
    if (!outcome.succeeded) {
        throw InputError(
            "cannot fetch the demo's speech: {} says \"{}\"; check the network, run `sudo apt-get update`, "
            "and try again",
            command[0], printable(lastLineOf(outcome.output)));
    }
}

/// Needs no root: the packages are only unpacked, and their scripts never run.
void unpackPromptPackages(const fs::path& target) {
    const fs::path downloads = target.parent_path() / "downloads";
    const fs::path staged = downloads / "unpacked";
    fs::remove_all(downloads);
    fs::create_directories(staged);
    runPackageTool({"apt-get", "download", kPromptPackages[0], kPromptPackages[1]}, downloads);
    for (const fs::directory_entry& entry : fs::directory_iterator(downloads)) {
        if (entry.path().extension() == ".deb") {
            runPackageTool({"dpkg-deb", "-x", entry.path(), staged}, downloads);
        }
    }
    publishFolder(staged, target);
    fs::remove_all(downloads);
}

}  // namespace

DemoData prepareDemoData(Reporter& reporter) {
    const fs::path folder = fs::absolute(cacheFolder() / "italian-prompts");
    const FileDescriptor lock = waitForLock(folder / "lock", "fetch the demo's speech", reporter);
    const fs::path root = hasItalianPrompts("/") ? "/" : folder / "packages";
    if (!hasItalianPrompts(root)) {
        reporter.info(fmt::format("Fetching Debian's {} (18 MB) into {}", fmt::join(kPromptPackages, " and "),
                                  folder.string()));
        unpackPromptPackages(root);
    }
    return writePromptManifests(root, folder);
}

config::Options demoOptions() {
    config::Options options;
    options.set("model_name_or_path", "facebook/wav2vec2-base-960h");
    options.set("max_steps", 100);
    options.set("per_device_train_batch_size", 4);
    // Many clips hold one letter or word. Grouped by length, or weighted like a sentence, they would make the
    // updates noisy.
    options.set("train_sampling_strategy", "random");
    options.set("ctc_loss_reduction", "sum");
    options.set("learning_rate", 1e-4);
    options.set("warmup_ratio", 0.1);
    options.set("eval_on_start", true);
    options.set("eval_steps", 50);
    options.set("metric_for_best_model", "cer");
    options.set("save_strategy", "no");
    // One epoch is too short to overfit, so regularisation would only slow the learning.
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (spec.group == config::OptionGroup::Regularisation && spec.type == config::OptionType::Number) {
            options.set(spec.name, 0);
        }
    }
    return options;
}

fs::path freshDemoFolder() {
    for (int number = 1;; ++number) {
        fs::path folder = cacheFolder() / "runs" / ("demo-" + std::to_string(number));
        if (!fs::exists(folder)) {
            return folder;
        }
    }
}

std::string compareBeforeAndAfter(const std::vector<train::Prediction>& before,
                                  const std::vector<train::Prediction>& after) {
    constexpr size_t kExamples = 4;
    std::string text;
    // The first ones, not the best: the held-out clips are in random order.
    for (size_t i = 0; i < std::min({kExamples, before.size(), after.size()}); ++i) {
        text += fmt::format("said    {}\nbefore  {}\nafter   {}\n\n", printable(after[i].text),
                            printable(before[i].predictedText), printable(after[i].predictedText));
    }
    const auto row = [](const char* title, const train::EvalEvent& scores) {
        return fmt::format("{:<8}{:>10}{:>10}\n", title, formatPercent(scores.wer),
                           formatPercent(scores.cer));
    };
    return text +
           fmt::format("{:<8}{:>10}{:>10}   on {} held out\n", "", "WER", "CER",
                       countOf(std::ssize(after), "clip")) +
           row("before", train::scorePredictions(before)) + row("after", train::scorePredictions(after));
}

}  // namespace wavtune::commands
