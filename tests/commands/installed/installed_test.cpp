#include "built_with.h"
#include "core/base/programs.h"
#include "core/commands/cli/command_table.h"
#include "tests/commands/workbench.h"
#include "tests/support/scoped_environment.h"

namespace wavtune::test {

/// A tree from `cmake --install`, after it has been moved, in a home that has no PyTorch.
class InstalledTest : public QObject {
    Q_OBJECT

    Workbench bench_;
    fs::path prefix_ = bench_ / "moved here";
    fs::path torch_ = fs::canonical(siblingProgram("torch"));
    std::optional<ScopedEnvironment> environment_;

    Outcome installed(const Arguments& arguments) const {
        return runWavtune(arguments, {prefix_ / "bin/wavtune"});
    }
    Outcome trainInstalled(const std::string& name, const Json& changes = Json::object()) const {
        return installed(commandLine("train", with(bench_.run(name, {{"max_steps", 1}}), changes)));
    }

    /// A Python environment whose torch folder says these versions, and has only `libraries`, as links to the
    /// real ones.
    fs::path writeEnvironment(const std::string& name, std::string_view version,
                              const std::vector<std::string>& libraries) const {
        const fs::path folder =
            bench_
                .write(name + "/lib/python3.12/site-packages/torch/version.py",
                       fmt::format("__version__ = '{}+cpu'\ncuda: Optional[str] = None\n", version))
                .parent_path();
        fs::create_directory(folder / "lib");
        for (const std::string& library : libraries) {
            fs::create_symlink(torch_ / "lib" / library, folder / "lib" / library);
        }
        return bench_ / name;
    }

    /// What bash offers for the last of `words`.
    std::string completionsOf(const std::vector<std::string>& words) const {
        const fs::path script = prefix_ / "share/bash-completion/completions/wavtune";
        std::vector<std::string> command = {
            "bash", "-c",
            R"(source "$0"; COMP_WORDS=(wavtune "$@"); COMP_CWORD=$#; _wavtune; echo "=${COMPREPLY[*]}")",
            script};
        command.insert(command.end(), words.begin(), words.end());
        return lastLineOf(runProgram({command}).output);
    }

private slots:
    void initTestCase() {
        const ProgramOutcome outcome =
            runProgram({{"cmake", "--install", siblingProgram(".."), "--prefix", bench_ / "prefix"}});
        QVERIFY2(outcome.succeeded, outcome.output.c_str());
        fs::rename(bench_ / "prefix", prefix_);
    }

    void init() {
        const fs::path home = bench_ / "homes" / QTest::currentTestFunction();
        environment_.emplace();
        environment_->set("HOME", home);
        environment_->set("WAVTUNE_CACHE", home / "cache");
        environment_->set("WAVTUNE_STATE", home / "state");
        environment_->set("WAVTUNE_TORCH_DIR", std::nullopt);
        environment_->set("PATH", "/usr/bin:/bin");
    }

    void theVersionNeedsNoRuntime() {
        const Outcome outcome = installed({"--version"});
        VERIFY_CONTAINS(outcome.out, "wavtune " WAVTUNE_VERSION " (commit ");
        const std::string torchSays = readFile(torch_ / "version.py", kMiB);
        VERIFY_CONTAINS(torchSays, fmt::format("__version__ = '{}+", built::kTorch));
        VERIFY_CONTAINS(torchSays, fmt::format(" = '{}'", built::kCuda));
        VERIFY_CONTAINS(outcome.out,
                        fmt::format("LibTorch {}, CUDA {}, NCCL 2.", built::kTorch, built::kCuda));
    }

    void withoutARuntimeNothingIsFetchedUnasked() {
        const Outcome outcome = trainInstalled("none");
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "and found none; run `wavtune runtime fetch`");
        QVERIFY(!fs::exists(bench_ / "none"));
        const Outcome unasked = installed({"runtime", "fetch", "--cpu"});
        QCOMPARE(unasked.status, 2);
        VERIFY_CONTAINS(unasked.err,
                        "add --yes to agree: Download PyTorch's libraries for the CPU (605 MiB)");
        QCOMPARE(installed({"check", bench_.corpus}).status, 0);
    }

    void aChosenRuntimeIsRememberedAndTrains() {
        const Outcome chosen = installed({"runtime", "use", torch_ / "../../../..", "--json"});
        QCOMPARE(Json::parse(chosen.out).at("cpu").get<std::string>(), torch_.string());
        QCOMPARE(trainInstalled("installed", {{"devices", "cpu:2"}}).status, 0);
        train(bench_.run("built", {{"max_steps", 1}, {"devices", "cpu:2"}}));
        QVERIFY(bench_.weightsOf("installed") == bench_.weightsOf("built"));
    }

    void anActiveEnvironmentIsFound() {
        environment_->set("PATH", fs::canonical(torch_ / "../../../../bin").string() + ":/usr/bin");
        VERIFY_CONTAINS(installed({"runtime"}).out, "On the CPU: " + torch_.string());
    }

    void aWrongRuntimeGetsAPlainMessage() {
        for (const auto& [place, message] :
             {std::pair(bench_.model, "holds no PyTorch; name a Python environment with torch=="),
              {writeEnvironment("old", "2.9.1", {"libtorch_cpu.so"}),
               "is PyTorch 2.9.1, and this wavtune needs 2."},
              {writeEnvironment("broken", built::kTorch, {"libtorch_cpu.so"}),
               "lacks libc10.so; mend it with"}}) {
            environment_->set("WAVTUNE_TORCH_DIR", place);
            for (const Outcome& outcome : {trainInstalled("wrong"), installed({"runtime", "use", place})}) {
                QCOMPARE(outcome.status, 2);
                VERIFY_CONTAINS(outcome.err, message);
                QVERIFY(outcome.err.find("while loading shared libraries") == std::string::npos);
            }
        }
    }

    void gpusThatCannotWorkAreNamedBeforeAnyDownload() {
        environment_->set("LD_LIBRARY_PATH", siblingProgram("stand_ins"));
        environment_->set("CUDA_VISIBLE_DEVICES", std::nullopt);
        VERIFY_CONTAINS(installed({"runtime", "fetch"}).err, "for GPUs, with NVIDIA's (2.2 GiB)");
        environment_->set("WAVTUNE_TORCH_DIR", writeEnvironment("cpu", built::kTorch, {"libtorch_cpu.so"}));
        VERIFY_CONTAINS(trainInstalled("gpu", {{"devices", "2"}}).err, "is for CPUs only, and on GPUs");

        environment_->set("STAND_IN_NVML_CUDA", "12040");
        VERIFY_CONTAINS(trainInstalled("gpu", {{"devices", "2"}}).err,
                        "up to 12.4, and this wavtune needs CUDA 13. Install driver 580");
        environment_->set("STAND_IN_NVML_CAPABILITY", "70");
        for (const Outcome& outcome :
             {trainInstalled("gpu", {{"devices", "2"}}), installed({"runtime", "fetch"})}) {
            QCOMPARE(outcome.status, 2);
            VERIFY_CONTAINS(outcome.err,
                            "(compute capability 7.0). To train on it, build wavtune for CUDA 12");
        }
        VERIFY_CONTAINS(installed({"runtime", "fetch"}).err, "for the CPU (605 MiB)");
        VERIFY_CONTAINS(trainInstalled("gpu", {{"devices", "auto"}}).err,
                        "warning: Using the CPU: CUDA 13 has dropped");
    }

    void theShellsCompleteCommandsOptionsAndChoices() {
        QCOMPARE(completionsOf({"tra"}), "=train transcribe");
        QCOMPARE(completionsOf({"train", "--zero"}), "=--zero_stage");
        QCOMPARE(completionsOf({"train", "--precision", "b"}), "=bf16");
        QCOMPARE(completionsOf({"doctor", "--"}),
                 "=--help --json --self_test --devices --kernels --ddp_timeout --join_timeout");
        QCOMPARE(completionsOf({"runtime", ""}), "=fetch use");
        QCOMPARE(completionsOf({"train", "--train_file", ""}), "=");
        const ProgramOutcome zsh = runProgram(
            {{"zsh", "-fc",
              R"(_arguments() { print -r -- ${(M)@:#--precision=*} }; words=(wavtune train x); CURRENT=3; source $0)",
              prefix_ / "share/zsh/vendor-completions/_wavtune"}});
        VERIFY_CONTAINS(zsh.output, "]:precision:(auto fp32 bf16 fp16 int8)");
    }

    void theManualPageHasEveryCommandAndOption() {
        QVERIFY(fs::exists(prefix_ / "share/man/man1/wavtune.1.gz"));
        const std::string page = installed({"help", "man"}).out;
        for (const Command& command : commandTable()) {
            VERIFY_CONTAINS(page, fmt::format("\\fB\\&{} ", command.name));
        }
        for (const OptionSpec& spec : optionTable()) {
            VERIFY_CONTAINS(page, fmt::format("\\fB\\&\\-\\-{}", spec.name));
        }
    }
};

WAVTUNE_TEST_SUITE(InstalledTest)

}  // namespace wavtune::test

#include "installed_test.moc"
