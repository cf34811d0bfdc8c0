#include "core/base/random.h"
#include "core/config/value_syntax.h"
#include "core/train/memory/engine_settings.h"
#include "core/train/memory/memory_plan.h"
#include "core/train/memory/run_time.h"
#include "core/train/schedule/loss_scale.h"
#include "tests/support/model_shapes.h"
#include "tests/support/suite.h"
#include "tests/support/wavtune_process.h"

namespace wavtune::test {

class PlanTest : public QObject {
    Q_OBJECT

    static constexpr int64_t kGiB = int64_t{1} << 30;

    /// For 16 clips of 15 s on each device.
    static MemoryPlan planOf(const Json& config, const Hardware& hardware,
                             const Json& changes = Json::object()) {
        Options options;
        options.set("per_device_train_batch_size", 16);
        for (const auto& [name, value] : changes.items()) {
            options.set(name, value);
        }
        return makeMemoryPlan(RunSettings(options),
                              {ModelConfig(config, "config"), std::vector<double>(1000, 15)}, hardware);
    }

    static Hardware linkedAt(double bytesPerSecond, const std::string& gpus) {
        Hardware hardware = assumedHardware(parseGpuSizes(gpus));
        hardware.link = {.bytesPerSecond = bytesPerSecond, .isMeasured = true};
        return hardware;
    }

    const Json xlsr_ = largeConfig(24, 1024);
    const Json twoBillion_ = largeConfig(48, 1920);
    const Hardware fourCards_ = assumedHardware(parseGpuSizes("4x16GiB"));

private slots:
    void theTimeOnAGpuIsItsOperationsOverItsRateAndIsCalledAGuess() {
        Hardware hardware = assumedHardware(parseGpuSizes("80GiB"));
        hardware.gpu.halfFlops = 100e12;
        const auto timeOf = [&](const Json& changes) {
            Options options;
            const Json values =
                with({{"max_steps", 10'000}, {"batch_seconds", 150}, {"save_strategy", "no"}}, changes);
            for (const auto& [name, value] : values.items()) {
                options.set(name, value);
            }
            const ModelConfig config({{"model_type", "wav2vec2-bert"},
                                      {"layerdrop", 0},
                                      {"mask_time_prob", 0},
                                      {"conformer_conv_dropout", 0}},
                                     "config");
            return planWithTime(RunSettings(options), {config, std::vector<double>(1000, 5)}, hardware)
                .time.value();
        };
        // Six operations for each of 580 M weights, for 50 frames a second.
        const RunTime whole = timeOf(Json::object());
        QVERIFY(std::abs(whole.seconds / (6 * 580e6 * 50 * 150 * 10'000 / 100e12) - 1) < 0.15);
        VERIFY_CONTAINS(describe(whole).at(0), "at a guess");
        VERIFY_CONTAINS(describe(whole).at(1), "updates in 10 min");
        // Frozen layers are computed once, unless the clips change.
        QVERIFY(std::abs(timeOf({{"freeze_layers", 12}}).seconds / whole.seconds - 0.5) < 0.02);
        QVERIFY(
            std::abs(timeOf({{"freeze_layers", 12}, {"speed_perturbation", 0.1}}).seconds / whole.seconds -
                     2.0 / 3) < 0.03);
    }

    void stateFollowsZerosArithmetic() {
        // Bytes per weight on four ranks, from the ZeRO paper: 4 of weights, 4 of gradients and 8 of moments.
        // Below stage 3, the half-precision copy adds 2.
        const std::array<double, 4> expected = {2 + 16, 2 + 8 + 8 / 4.0, 2 + 4 + 12 / 4.0, 16 / 4.0};
        constexpr double kWeights = 2.16e9;
        // At stage 3, two of the 48 layers are whole at a time: their weights in both precisions, and their
        // gradients.
        constexpr double kWholeLayers = 2.0 / 48 * (4 + 2 + 4);
        for (int stage = 0; stage <= 3; ++stage) {
            const DevicePlan device =
                planOf(twoBillion_, linkedAt(200e9, "4x80GiB"), {{"zero_stage", stage}}).devices[0];
            const auto state = static_cast<double>(device.weights + device.gradients + device.optimizer);
            QVERIFY(std::abs(state / (kWeights * (expected.at(stage) + (stage == 3 ? kWholeLayers : 0))) -
                             1) < 0.1);
        }
    }

    void xlsr53FitsFour16GiBCards() {
        const MemoryPlan plan = planOf(xlsr_, fourCards_);
        QVERIFY(plan.fits);
        QCOMPARE(plan.settings.optimizerOffload, Offload::None);
        QCOMPARE(plan.settings.recomputedBlocks, 0);
        for (const DevicePlan& device : plan.devices) {
            QVERIFY(device.reserve > kGiB && device.peak + device.reserve <= 16 * kGiB);
        }
    }

    void twoBillionWeightsFitThemWithOffload() {
        const MemoryPlan plan = planOf(twoBillion_, fourCards_, {{"offload_optimizer", "cpu"}});
        QVERIFY(plan.fits);
        QVERIFY(plan.hostBytes > 16 * kGiB);  // The moments alone.
        const MemoryPlan alone = planOf(twoBillion_, assumedHardware(parseGpuSizes("16GiB")));
        QVERIFY(alone.fits);
        QCOMPARE(alone.settings.optimizerOffload, Offload::Cpu);
    }

    void roomyDevicesGetThePlainestSettings() {
        QCOMPARE(summarise(planOf(xlsr_, linkedAt(200e9, "2x80GiB")).settings),
                 "bf16, micro-batches of up to 240 s");
    }

    void microBatchesAreSizedForTheCard() {
        const auto passOn = [this](int capability, int64_t gib, int updateSeconds) {
            const Device card{"GPU 0", "GPU-0", "", gib * kGiB, gib * kGiB, capability};
            return planOf(xlsr_, hardwareOf({card}), {{"batch_seconds", updateSeconds}})
                .settings.microBatchSeconds.at(0);
        };
        QVERIFY(passOn(90, 80, 400) >= 400);
        QVERIFY(passOn(90, 80, 800) >= 800);
        QVERIFY(passOn(89, 48, 400) >= 400);
        // A slow card gains nothing from more, however much room it has.
        QVERIFY(passOn(75, 48, 800) < 200);
        // The first convolution gives 3,200 frames of 512 values a second, and kernels count in 32 bits.
        QVERIFY(passOn(90, 1000, 5000) * 3200 * 512 < 0x1p31);
    }

    void gradientsTravelInHalfOnlyOverASlowLinkInAHalfPrecisionRun() {
        const auto isHalf = [this](const Hardware& hardware, const Json& changes = Json::object()) {
            return planOf(xlsr_, hardware, changes).settings.reducesInHalf;
        };
        Hardware pcie = linkedAt(12e9, "4x24GiB");
        const Hardware nvLink = linkedAt(200e9, "4x80GiB");
        QVERIFY(isHalf(pcie) && isHalf(pcie, {{"precision", "fp16"}}));
        QVERIFY(!isHalf(nvLink) && !isHalf(assumedHardware(parseGpuSizes("24GiB"))));
        QVERIFY(!isHalf(pcie, {{"precision", "fp32"}}) && !isHalf(pcie, {{"reduce_precision", "fp32"}}));
        QVERIFY(isHalf(nvLink, {{"reduce_precision", "half"}, {"precision", "fp32"}}));
        pcie.areGpus = false;
        QVERIFY(!isHalf(pcie, {{"precision", "bf16"}}));
    }

    void scalingFollowsTheLinkAndSaysThatItIsAPrediction() {
        const auto speedupAt = [this](double rate, const char* reduction, int rank = 0) {
            const Json changes = {{"batch_seconds", 400},
                                  {"zero_stage", 0},
                                  {"reduce_precision", reduction},
                                  {"lora_rank", rank}};
            return planOf(xlsr_, linkedAt(rate, "4x24GiB"), changes).scaling.value().speedup;
        };
        // 100 s are 10.7 TFLOP, or 107 ms at 100 TFLOP/s. Each card sends 1.5 times 1.25 GB, which at 12 GB/s
        // takes 156 ms, and at most the backward pass's 71 ms hide that.
        QVERIFY(speedupAt(12e9, "fp32") > 4 * 107.0 / (107 + 156));
        QVERIFY(speedupAt(12e9, "fp32") < 4 * 107.0 / (107 + 156 - 71));
        QCOMPARE(speedupAt(12e9, "half"), speedupAt(24e9, "fp32"));
        QVERIFY(speedupAt(1e12, "fp32") > 3.95 && speedupAt(12e9, "fp32", 8) > 3.95);

        const std::string assumed = describe(planOf(xlsr_, fourCards_));
        VERIFY_CONTAINS(assumed, "Predicted, not measured: 4 GPUs");
        VERIFY_CONTAINS(assumed, "GB/s is assumed");
        VERIFY_CONTAINS(describe(planOf(xlsr_, linkedAt(12e9, "4x24GiB"))), "12 GB/s was measured");
        QVERIFY(!planOf(xlsr_, assumedHardware(parseGpuSizes("24GiB"))).scaling);
    }

    void evaluationUsesTheTensorCores() {
        const auto precisionOn = [this](const Hardware& hardware) {
            return makeMemoryPlan(RunSettings(Options()), {ModelConfig(xlsr_, "config"), {}, {10, 12}},
                                  hardware)
                .settings.precision;
        };
        Hardware hardware = fourCards_;
        QCOMPARE(precisionOn(hardware), Precision::Bf16);
        hardware.devices[1].hasBf16 = false;
        QCOMPARE(precisionOn(hardware), Precision::Fp16);
        hardware.areGpus = false;
        QCOMPARE(precisionOn(hardware), Precision::Fp32);
    }

    void recomputesNoMoreThanItMust() {
        const Json fixed = {{"pass_seconds", 240}, {"zero_stage", 0}, {"offload_optimizer", "none"}};
        int64_t before = 0;
        for (const char* card : {"13GiB", "12GiB", "11GiB"}) {
            const MemoryPlan plan = planOf(xlsr_, assumedHardware(parseGpuSizes(card)), fixed);
            QVERIFY(plan.fits && plan.settings.recomputedBlocks > before &&
                    plan.settings.recomputedBlocks < 25);
            // One more layer of 12,000 frames would keep about 240 MiB.
            QVERIFY(plan.devices[0].excess() > -350 * kMiB);
            before = plan.settings.recomputedBlocks;
        }
    }

    void unequalCardsGetUnequalShares() {
        const Hardware unequal = assumedHardware(parseGpuSizes("24GiB,9GiB"));
        const EngineSettings plain = planOf(xlsr_, unequal).settings;
        QCOMPARE(plain.recomputedBlocks, 0);
        QVERIFY(plain.microBatchSeconds[0] > 1.5 * plain.microBatchSeconds[1] &&
                plain.shares[0] == plain.shares[1]);
        const EngineSettings inStep =
            planOf(xlsr_, unequal, {{"zero_stage", 2}, {"gradient_checkpointing", false}}).settings;
        QVERIFY(inStep.shares[0] > 1.5 * inStep.shares[1]);
    }

    void aShortfallIsMeasuredAndComesWithRemedies() {
        const MemoryPlan plan =
            planOf(twoBillion_, fourCards_, {{"zero_stage", 0}, {"offload_optimizer", "none"}});
        QVERIFY(!plan.fits);
        QVERIFY(plan.devices[0].excess() > 16 * kGiB);  // 32 GiB of state.
        VERIFY_CONTAINS(plan.shortfall, "GPU 0 is short of ");
        VERIFY_CONTAINS(plan.shortfall, "--zero_stage auto");
    }

    void offloadNeedsRoomInHostMemoryOrElseTakesFiles() {
        Hardware hardware = assumedHardware(parseGpuSizes("16GiB"));
        hardware.hostBytes = 8 * kGiB;
        QVERIFY(!planOf(twoBillion_, hardware).fits);
        const MemoryPlan plan = planOf(twoBillion_, hardware, {{"nvme_path", "/fast"}});
        QVERIFY(plan.fits && plan.offloadFileBytes > 16 * kGiB);
    }

    void autoPrecisionFollowsTheDevices() {
        Hardware hardware = fourCards_;
        QCOMPARE(planOf(xlsr_, hardware).settings.precision, Precision::Bf16);
        QCOMPARE(planOf(xlsr_, hardware, {{"fp16", true}}).settings.precision, Precision::Fp16);
        QCOMPARE(planOf(xlsr_, hardware, {{"bf16", true}, {"fp16", false}}).settings.precision,
                 Precision::Bf16);
        hardware.devices[2].hasBf16 = false;
        QCOMPARE(planOf(xlsr_, hardware).settings.precision, Precision::Fp16);
        VERIFY_CONTAINS(inputErrorOf([&] {
                            planOf(xlsr_, hardware, {{"bf16", true}});
                        }),
                        "GPU 2 has no bf16");
        hardware.areGpus = false;
        QCOMPARE(planOf(xlsr_, hardware).settings.precision, Precision::Fp32);
    }

    void contradictionsAreNamed() {
        const auto refusal = [this](const Json& changes) {
            return inputErrorOf([&] { planOf(xlsr_, fourCards_, changes); });
        };
        VERIFY_CONTAINS(refusal({{"offload_param", "cpu"}, {"zero_stage", 2}}), "needs --zero_stage 3");
        VERIFY_CONTAINS(refusal({{"offload_optimizer", "nvme"}}), "needs --nvme_path");
        VERIFY_CONTAINS(refusal({{"memory_limit", 14}}), "--memory_limit needs a size with its unit");
    }

    void theDiskHoldsEachKeptCheckpoint() {
        const Json often = {{"max_steps", 1000}, {"save_steps", 100}};
        constexpr double kModel = 315.5e6 * 4;
        QVERIFY(std::abs(static_cast<double>(planOf(xlsr_, fourCards_, often).outputBytes) / kModel - 31) <
                0.5);
    }

    void sizesAreReadInAnyUsualSpelling() {
        for (const char* text : {"14GiB", "14 gib", "14G", "14336MiB", "15032385536"}) {
            QCOMPARE(parseByteCount(text, "x"), 14 * kGiB);
        }
        QCOMPARE(parseByteCount("1.5 GB", "x"), 1'500'000'000);
        QCOMPARE(assumedHardware(parseGpuSizes("24GiB,2x16GiB")).devices.size(), 3);
        Random random(RandomKey(5));
        for (int trial = 0; trial < 2000; ++trial) {
            constexpr std::string_view kLetters = "0123456789x,.-e GiBnaf";
            std::string text;
            for (int64_t length = random.below(9); length > 0; --length) {
                text += kLetters[random.below(kLetters.size())];
            }
            Hardware hardware;
            if (inputErrorOf([&] { hardware = assumedHardware(parseGpuSizes(text)); }).empty()) {
                QVERIFY2(!hardware.devices.empty() && hardware.devices.back().bytes >= 1024, text.c_str());
            }
        }
    }

    void roomComesFromShorterMicroBatchesThenFromRecomputing() {
        const std::vector<double> durations = {6, 4, 3};
        EngineSettings settings{.microBatchSeconds = {20, 10}};
        QVERIFY(makeRoom(settings, 1, {{2}, {0, 1}}, durations, 5));
        QCOMPARE(settings.microBatchSeconds, std::vector<double>({14, 7}));
        QCOMPARE(settings.recomputedBlocks, 0);
        QVERIFY(makeRoom(settings, 1, {{0}, {1}}, durations, 5));
        QCOMPARE(settings.recomputedBlocks, 5);
        QVERIFY(!makeRoom(settings, 1, {{0}, {1}}, durations, 5));
    }

    void theLossScaleIsSoughtThenHalvedAndDoubled() {
        LossScale scale;
        QVERIFY(scale.observe(true));
        QVERIFY(!scale.observe(false));
        QVERIFY(!scale.observe(true));
        QCOMPARE(scale.value, 2048);
        for (int update = 0; update < 1000; ++update) {
            QCOMPARE(scale.value, 2048);
            scale.observe(false);
        }
        QCOMPARE(scale.value, 4096);
        int tries = 0;
        for (LossScale hopeless; hopeless.observe(true);) {
            QVERIFY(++tries < 20);
        }
    }
};

WAVTUNE_TEST_SUITE(PlanTest)

}  // namespace wavtune::test

#include "plan_test.moc"
