#include <fmt/format.h>
#include <sys/socket.h>

#include "core/base/random.h"
#include "core/launch/workers/channel.h"
#include "core/launch/workers/rank_info.h"
#include "core/launch/workers/sockets.h"
#include "core/platform/devices/device_choice.h"
#include "core/platform/devices/usage.h"
#include "core/train/run/checkpoint.h"
#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class LaunchTest : public QObject {
    Q_OBJECT

    using Words = std::vector<std::string>;

    static std::optional<LaunchedRank> placeIn(const std::map<std::string, std::string>& variables) {
        ScopedEnvironment environment;
        for (const auto& [name, value] : variables) {
            environment.set(name, value);
        }
        return launchedRank(std::nullopt);
    }

    static GpuSurvey standInGpus(const std::string& visible) {
        return keepVisibleGpus(surveyGpus(siblingProgram("stand_ins/libnvidia-ml.so.1")), visible);
    }

    /// For ranks on one machine, given each one's CUDA_VISIBLE_DEVICES.
    static std::string labelsFor(const Words& visible, const std::string& request) {
        std::vector<RankInfo> rankInfos;
        for (const std::string& list : visible) {
            rankInfos.push_back(
                {.rank = static_cast<int>(rankInfos.size()), .visibleGpus = standInGpus(list)});
        }
        RecordingReporter reporter;
        std::string labels;
        for (const Device& device : devicesOfRanks(rankInfos, request, reporter)) {
            labels += device.label.substr(0, 5) + ";";
        }
        return labels;
    }

    static std::pair<FileDescriptor, FileDescriptor> socketPair() {
        std::array<int, 2> ends{};
        socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
        return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
    }

private slots:
    void theLocalRankMayStandAnywhere() {
        for (Words words : {Words{"--local_rank=3", "train"}, Words{"--local-rank=3", "train"},
                            Words{"train", "--local_rank", "3"}}) {
            QCOMPARE(takeLocalRank(words), 3);
            QCOMPARE(words, Words{"train"});
        }
        Words none = {"--local_rank=-1", "check", "--", "--local_rank=1"};
        QVERIFY(!takeLocalRank(none) && none.size() == 3);
        for (Words words : {Words{"--local_rank"}, Words{"--local_rank=x"}, Words{"--local_rank="}}) {
            VERIFY_CONTAINS(inputErrorOf([&] { takeLocalRank(words); }), "--local_rank must be");
        }
    }

    void slurmStepsAreRanksButBatchScriptsAreNot() {
        std::map<std::string, std::string> slurm = {{"SLURM_PROCID", "5"},
                                                    {"SLURM_LOCALID", "1"},
                                                    {"SLURM_NTASKS", "8"},
                                                    {"SLURM_JOB_ID", "67000000"}};
        QVERIFY(!placeIn(slurm));
        slurm.insert({{"SLURM_STEP_NUM_TASKS", "8"},
                      {"SLURM_STEP_NUM_NODES", "2"},
                      {"SLURM_STEP_NODELIST", "gpu[07-08]"}});
        const LaunchedRank place = placeIn(slurm).value();
        QVERIFY(place.rank == 5 && place.worldSize == 8 && place.localRank == 1 && !place.onOneMachine);
        QCOMPARE(place.host, "gpu07");
        slurm["SLURM_STEP_ID"] = "1";
        QVERIFY(placeIn(slurm)->port != place.port);
        QCOMPARE(firstHostOf("r[1-2]n[03,05],login"), "r1n03");
        QCOMPARE(firstHostOf("alpha,beta[1-2]"), "alpha");
    }

    void senselessVariablesAreNamed() {
        QVERIFY(!placeIn({{"RANK", "0"}, {"WORLD_SIZE", "1"}}));
        const auto refusalOf = [](const std::string& name, const std::string& value) {
            std::map<std::string, std::string> variables = {
                {"RANK", "1"}, {"WORLD_SIZE", "2"}, {"MASTER_ADDR", "::1"}};
            variables[name] = value;
            return inputErrorOf([&] { placeIn(variables); });
        };
        QCOMPARE(refusalOf("RANK", "0"), "");
        for (const auto& [name, value] : {std::pair("RANK", "2"),
                                          {"RANK", "-1"},
                                          {"WORLD_SIZE", "two"},
                                          {"MASTER_PORT", "70000"},
                                          {"MASTER_ADDR", ""}}) {
            VERIFY_CONTAINS(refusalOf(name, value), name);
        }
    }

    void aLaunchersAssignmentOfGpusWins() {
        QCOMPARE(labelsFor({"0,1,2,3", "0,1,2,3"}, "auto"), "GPU 0;GPU 1;");
        QCOMPARE(labelsFor({"3,2", "3,2"}, "auto"), "GPU 3;GPU 2;");  // deepspeed --include
        QCOMPARE(labelsFor({"2", "0"}, "all"), "GPU 2;GPU 0;");       // srun --gpus-per-task 1
        QCOMPARE(labelsFor({"0,1,2,3", "0,1,2,3"}, "2,3"), "GPU 2;GPU 3;");
        QCOMPARE(labelsFor({"0", "1"}, "cpu:8"), "CPU 0;CPU 1;");
        VERIFY_CONTAINS(inputErrorOf([] { labelsFor({"2", "2"}, "auto"); }), "two ranks would share GPU 2");
        VERIFY_CONTAINS(inputErrorOf([] { labelsFor({"0,1", "0,1", "0,1"}, "auto"); }), "than its 2 GPUs");
        VERIFY_CONTAINS(inputErrorOf([] { labelsFor({"0", ""}, "auto"); }), "but rank 1 has CPU");
    }

    void coresAreDividedOnlyAmongRanksThatShareThem() {
        const std::vector<RankInfo> rankInfos = {{.machine = "a", .cores = {0, 1}},
                                                 {.machine = "a", .cores = {0, 1}},
                                                 {.machine = "a", .cores = {2, 3}},
                                                 {.machine = "b", .cores = {0, 1}}};
        QCOMPARE(coreSharersOf(rankInfos[0], rankInfos), 2);
        QCOMPARE(coreSharersOf(rankInfos[2], rankInfos), 1);
        QCOMPARE(coreSharersOf(rankInfos[3], rankInfos), 1);
    }

    void aGpusMemoryIsSplitBetweenItsRankAndTheRest() {
        const Gpu busy = standInGpus("1").gpus.at(0);
        const DeviceUsage listed = usageOfGpu(busy, 4242, 0);
        QVERIFY(listed.own == 9216 * kMiB && listed.others == 1024 * kMiB && listed.load == 0.97);
        const DeviceUsage inContainer = usageOfGpu(busy, 7, 3072 * kMiB);
        QVERIFY(inContainer.own == 7168 * kMiB && inContainer.others == 3072 * kMiB);
    }

    void messagesSurviveBeingCutAnywhere() {
        const std::string stream = "{\"kind\":\"a\",\"attached\":3}\n\n}\n{\"kind\":\"b\",\"attached\":0}\n";
        for (size_t cut = 0; cut < stream.size(); ++cut) {
            auto [near, far] = socketPair();
            Channel channel(std::move(near));
            std::string heard;
            for (const std::string& part : {stream.substr(0, cut), stream.substr(cut)}) {
                sendBytes(far, part);
                while (const auto message = channel.receive(/*takesAttachments=*/true)) {
                    heard += message->kind + message->attachment;
                }
            }
            QCOMPARE(heard, "a\n}\nb");
        }
    }

    void anythingElseClosesTheChannel() {
        Random random(RandomKey(5));
        std::vector<std::string> lines = {"GET / HTTP/1.1", "[]", R"({"kind":1,"attached":0})",
                                          R"({"kind":"a","attached":-1})"};
        while (lines.size() < 100) {
            std::ranges::generate(lines.emplace_back(random.below(60), ' '),
                                  [&] { return static_cast<char>(random.below(256)); });
        }
        for (const std::string& line : lines) {
            auto [near, far] = socketPair();
            Channel channel(std::move(near));
            sendBytes(far, line + '\n');
            QVERIFY(!channel.receive() && !channel.isOpen());
        }
    }

    void damagedCheckpointsDoNotCountTowardsTheLimit() {
        const Scratch scratch;
        const RunFolder folder(scratch.path());
        for (const int64_t step : {10, 20, 30, 40}) {
            scratch.write(folder.checkpoint(step) / "model.safetensors", "weights");
            writeTrainingState(folder.checkpoint(step), {});
        }
        fs::resize_file(folder.checkpoint(30) / "model.safetensors", 1);
        removeOldCheckpoints(folder, 40, 2);
        QCOMPARE(folder.checkpointSteps(), std::vector<int64_t>({20, 30, 40}));
    }
};

WAVTUNE_TEST_SUITE(LaunchTest)

}  // namespace wavtune::test

#include "launch_test.moc"
