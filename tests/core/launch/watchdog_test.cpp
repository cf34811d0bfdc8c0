#include "core/launch/workers/watchdog.h"

#include <sys/wait.h>

#include "core/base/error.h"
#include "core/launch/workers/worker_link.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class WatchdogTest : public QObject {
    Q_OBJECT

    using States = std::vector<RankState>;

    static RankState doing(const std::string& what, bool awaitsPeers, bool joined = true) {
        return {.activity = {what, 1, awaitsPeers}, .joined = joined};
    }

    static RankState failed(std::string_view message, int exitStatus) {
        const ExitMessage exitMessage =
            exitMessageFor(message, exitStatus, "running layer 7 backward on a.wav, b.wav");
        return {.joined = true,
                .status = W_EXITCODE(exitMessage.exitStatus, 0),
                .exitMessage = exitMessage.cause};
    }

    /// "<second>: <message>" of the failure within an hour, in which every rank sends heartbeats and `change`
    /// acts each second; empty if there is none. --ddp_timeout is 600.
    std::string verdictOn(
        States states, const std::function<void(States&, int)>& change = [](States&, int) {}) {
        reporter_ = {};
        Watchdog watchdog({{"GPU 4", "GPU-4"}, {"GPU 5", "GPU-5"}, {"GPU 6", "GPU-6"}}, 600, joinSeconds_,
                          reporter_);
        for (int second = 0; second < 3600; ++second) {
            for (RankState& state : states) {
                state.heartbeats = second + 1;
            }
            change(states, second);
            try {
                watchdog.finished(states, second);
            } catch (const RankFailure& failure) {
                return fmt::format("{}: {}", second, failure.what());
            }
        }
        return "";
    }

    RecordingReporter reporter_;
    double joinSeconds_ = 0;
    const RankState waiting_ = doing("summing", true);

private slots:
    void init() { joinSeconds_ = Options().number("join_timeout"); }

    void aFullDiskIsKnownByTheExitStatusAndNotByTheText() {
        const States full = {waiting_, failed("cannot write a", kExitDiskFull), waiting_};
        QVERIFY_THROWS_EXCEPTION(DiskFull, verdictOn(full));
        VERIFY_CONTAINS(verdictOn({waiting_, failed("No space left on device.wav", kExitFailure), waiting_}),
                        "rank 1");
    }

    void slowWorkThatMakesProgressNeverTripsIt() {
        // The last rank waits on its GPU's stream, where it cannot know that it waits for a peer.
        const States states = {doing("saving", false), waiting_, doing("computing", false)};
        QCOMPARE(verdictOn(states, [](States& now, int second) { now[0].activity.beats = second / 100; }),
                 "");
        QCOMPARE(reporter_.warnings, "");
    }

    void theRankThatOthersWaitForGetsTheBlame() {
        const std::string verdict = verdictOn({waiting_, doing("reading a.wav", false), waiting_});
        VERIFY_CONTAINS(verdict, "601: rank 1 (GPU 5) is stuck while reading a.wav, and the run stood still");
        QCOMPARE(std::ranges::count(reporter_.warnings, '\n'), 1);
        VERIFY_CONTAINS(reporter_.warnings, "rank 1 (GPU 5) is stuck");
    }

    void aFrozenRankGetsTheBlameWhateverTheOthersDo() {
        const auto freeze = [](States& now, int second) {
            now[0].activity.beats = second;
            now[2].heartbeats = std::min(second, 50);
        };
        VERIFY_CONTAINS(verdictOn({doing("saving", false), waiting_, waiting_}, freeze),
                        "651: rank 2 (GPU 6) is stopped or frozen (last seen summing), and");
    }

    void theFirstAllReduceHasThirtySeconds() {
        const RankState first = doing("running the first all-reduce", true, false);
        const RankState late = doing("opening its device", false, false);
        const std::string verdict = verdictOn({first, first, late});
        VERIFY_CONTAINS(verdict, "31: rank 2 (GPU 6) is stuck while opening its device, so");
        VERIFY_CONTAINS(verdict, "NCCL_P2P_DISABLE=1");
        VERIFY_CONTAINS(verdictOn({first, first, first}), "31: rank 0 (GPU 4) waits for the others");
        VERIFY_CONTAINS(verdictOn({late, late, late}), "601: ");
        VERIFY_CONTAINS(verdict, "raise --join_timeout");
        joinSeconds_ = 200;
        VERIFY_CONTAINS(verdictOn({first, first, late}), "201: rank 2 (GPU 6) is stuck");
    }

    void onlyWhatAKernelCanCauseIsAKernelFault() {
        const auto isKernelFault = [this](const char* message, bool joined = true) {
            RankState state = failed(message, kExitFailure);
            state.joined = joined;
            try {
                Watchdog({{"GPU 4", "GPU-4"}}, 600, 30, reporter_).finished({state}, 0);
            } catch (const RankFailure& failure) {
                return dynamic_cast<const KernelFault*>(&failure) != nullptr;
            }
            throw std::logic_error("the rank has not failed");
        };
        for (const char* message :
             {"CUDA error: an illegal memory access was encountered",
              "CUDA error: device-side assert triggered", "CUDA driver error: misaligned address",
              "an illegal instruction was encountered", "CUDA error: unspecified launch failure",
              "CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling `cublasGemmEx`",
              "NCCL error in: ProcessGroupNCCL.cpp\nCuda failure 'an illegal memory access'"}) {
            QVERIFY2(isKernelFault(message), message);
            QVERIFY2(!isKernelFault(message, /*joined=*/false), message);
        }
        for (const char* message :
             {"CUDA error: uncorrectable ECC error encountered", "CUDA error: out of memory",
              "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
              "Cuda failure 'GPU is lost'", "cannot write model.safetensors"}) {
            QVERIFY2(!isKernelFault(message), message);
        }
    }

    void aFaultOfTheGpuIsNeverTakenForALostPeer() {
        const RankState bystander = failed("Connection closed by peer", kExitPeerLost);
        for (const char* message :
             {"CUDA error: device-side assert triggered\nSearch for `cudaErrorAssert'",
              "CUDA error: unspecified launch failure",
              "NCCL error in: ProcessGroupNCCL.cpp\nLast error:\nCuda failure 'GPU is lost'"}) {
            const auto failLater = [&](States& now, int second) {
                now[2] = second >= 2 ? failed(message, kExitPeerLost) : now[2];
            };
            const std::string verdict = verdictOn({bystander, waiting_, waiting_}, failLater);
            VERIFY_CONTAINS(verdict,
                            "2: rank 2 (GPU 6) failed while running layer 7 backward on a.wav, b.wav: ");
            QCOMPARE(verdict.find('\n'), std::string::npos);
        }
        VERIFY_CONTAINS(verdictOn({bystander, waiting_, waiting_}), "4: rank 0 (GPU 4) lost the other ranks");
    }
};

WAVTUNE_TEST_SUITE(WatchdogTest)

}  // namespace wavtune::test

#include "watchdog_test.moc"
