#include <fmt/format.h>

#include "core/launch/workers/rank_info.h"
#include "core/platform/devices/device_choice.h"
#include "core/train/memory/hardware.h"
#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class DevicesTest : public QObject {
    Q_OBJECT

    static GpuSurvey standIn() { return surveyGpus(siblingProgram("stand_ins/libnvidia-ml.so.1")); }

    /// The chosen devices' labels, less the cards' name.
    std::string choose(const std::string& request, const std::string& cudaVisibleDevices = "0,1,2,3") {
        reporter_ = {};
        std::vector<std::string> labels;
        for (const Device& device :
             chooseDevices(request, keepVisibleGpus(standIn(), cudaVisibleDevices), reporter_)) {
            labels.push_back(device.label.substr(0, device.label.find(" (")));
        }
        return fmt::format("{}", fmt::join(labels, ", "));
    }

    std::string refusalOf(const std::string& request, const std::string& cudaVisibleDevices = "0,1,2,3") {
        return inputErrorOf([&] { choose(request, cudaVisibleDevices); });
    }

    RecordingReporter reporter_;

private slots:
    void theSurveyReadsEachCard() {
        const GpuSurvey survey = standIn();
        QCOMPARE(survey.gpus.size(), 4U);
        const Gpu& busy = survey.gpus[1];
        QCOMPARE(busy.totalBytes, 16384 * kMiB);
        QCOMPARE(busy.freeBytes, 6144 * kMiB);
        QCOMPARE(busy.processes.size(), 2U);
        QCOMPARE(busy.processes[0].bytes, std::optional(9216 * kMiB));
        QCOMPARE(busy.processes[1].pid, 4343);
        QVERIFY(!busy.processes[1].bytes);
        QCOMPARE(busy.processes[0].name, "python3");
        QCOMPARE(busy.processes[1].name, "");
        QCOMPARE(busy.computeCapability, 75);
        QVERIFY(survey.gpus[0].drivesDisplay && !busy.drivesDisplay);
        QVERIFY(busy.loadPercent == 97 && busy.celsius == 74 && busy.watts == 68.5 && busy.wattLimit == 70.0);
        const Gpu& narrow = survey.gpus[3];
        QVERIFY(narrow.pcieGeneration == 3 && narrow.pcieWidth == 4 && narrow.pcieMaxWidth == 16);
        QVERIFY(!narrow.watts);
        QVERIFY(narrow.peers.at(survey.gpus[2].uuid) == PeerAccess::Pcie);
        QVERIFY(narrow.peers.at(busy.uuid) == PeerAccess::None);
        QCOMPARE(keepVisibleGpus(survey, "2").cudaVersion, "13.1");

        const Device device = chooseDevices("2", survey, reporter_).at(0);
        QCOMPARE(device.label, "GPU 2 (Stand-in T4)");
        QCOMPARE(device.uuid, "GPU-20000000-0000-0000-0000-000000000000");
    }

    void theSurveySkipsALostCardAndSaysWhyItFindsNone() {
        ScopedEnvironment environment;
        environment.set("STAND_IN_NVML_LOST", "0");
        QCOMPARE(standIn().gpus.at(0).index, 1);
        environment.set("STAND_IN_NVML_INIT", "9");
        QCOMPARE(choose("auto"), "CPU");
        QCOMPARE(reporter_.infos, "Using the CPU: the NVIDIA driver is not loaded\n");
        QCOMPARE(surveyGpus(Scratch() / "absent.so").whyNone, "no NVIDIA driver is installed");
    }

    void autoTakesTheIdleGpusAndSaysWhatItLeaves() {
        QCOMPARE(choose("auto"), "GPU 0, GPU 2, GPU 3");
        VERIFY_CONTAINS(reporter_.infos, "Using 3 idle GPUs: process 4242 is computing on GPU 1");
        QCOMPARE(choose("auto", ""), "CPU");
        VERIFY_CONTAINS(reporter_.infos, "CUDA_VISIBLE_DEVICES='' hides every GPU");
        QCOMPARE(choose("auto", "0,2"), "GPU 0, GPU 2");
        QCOMPARE(reporter_.infos, "");
    }

    void aSmallComputeContextLeavesAGpuIdle() {
        Gpu desktop = standIn().gpus.at(0);
        QCOMPARE(desktop.processes.at(0).bytes, std::optional(256 * kMiB));
        QCOMPARE(choose("auto", "0"), "GPU 0");
        QCOMPARE(reporter_.infos + reporter_.warnings, "");
        // Of unknown size, it is judged by what is in use on the card.
        desktop.processes = {{.pid = 7}};
        desktop.freeBytes = desktop.totalBytes - 600 * kMiB;
        QVERIFY(desktop.occupant() == nullptr);
        desktop.freeBytes = desktop.totalBytes - 3000 * kMiB;
        QVERIFY(desktop.occupant() != nullptr);
    }

    void autoTakesTheCpuOnlyIfNoGpuHasRoom() {
        QCOMPARE(choose("auto", "1"), "GPU 1");
        VERIFY_CONTAINS(reporter_.warnings, "Sharing a GPU: process 4242");

        GpuSurvey allBusy = standIn();
        for (Gpu& gpu : allBusy.gpus) {
            gpu.processes = {{.pid = 7, .bytes = 2048 * kMiB}};
            gpu.freeBytes = (gpu.index == 2 ? 9000 : 5000) * kMiB;
        }
        const std::vector<Device> chosen = chooseDevices("auto", allBusy, reporter_);
        QVERIFY(chosen.size() == 1 && chosen[0].uuid == allBusy.gpus[2].uuid);

        ScopedEnvironment environment;
        environment.set("STAND_IN_NVML_BUSY_GIB", "15");
        QCOMPARE(choose("auto", "1"), "CPU");
        VERIFY_CONTAINS(reporter_.infos, "Using the CPU: process 4242");
    }

    void aMigInstanceIsPlannedWithItsOwnMemory() {
        ScopedEnvironment environment;
        environment.set("STAND_IN_NVML_MIG", "2");
        const auto budgetOf = [this](const std::string& visible) {
            return hardwareOf(chooseDevices("auto", keepVisibleGpus(standIn(), visible), reporter_))
                .devices.at(0);
        };
        QCOMPARE(budgetOf("MIG-5").bytes, 8192 * kMiB);
        QVERIFY(!budgetOf("MIG-5").hasBf16);  // as its card
        QCOMPARE(budgetOf("2").bytes, 4096 * kMiB);
        QCOMPARE(budgetOf("3").bytes, 16384 * kMiB);
    }

    void theAssumedLinkIsTheSlowestAmongTheChosen() {
        const auto linkOf = [this](const std::string& request) {
            return assumedLink(chooseDevices(request, standIn(), reporter_), standIn());
        };
        QCOMPARE(linkOf("0,1").name, "PCIe 3 x16");
        QCOMPARE(linkOf("0,1,2").name, "PCIe 3 x16 through the host");
        QCOMPARE(linkOf("2,3").name, "PCIe 3 x4");
        // PCIe 3 x16 carries 15.75 GB/s.
        QVERIFY(linkOf("0,1").bytesPerSecond > 8e9 && linkOf("0,1").bytesPerSecond < 15.75e9);
        QCOMPARE(linkOf("2,3").bytesPerSecond, linkOf("0,1").bytesPerSecond / 4);
        ScopedEnvironment environment;
        environment.set("STAND_IN_NVML_NVLINK", "1");
        QCOMPARE(linkOf("2,3").name, "NVLink");
        QCOMPARE(linkOf("1,2").name, "PCIe 3 x16 through the host");
    }

    void aMeasuredLinkIsKeptForJustItsGpus() {
        const Scratch cache;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_CACHE", cache.path());
        const auto gpus = [this](const char* request) {
            return chooseDevices(request, standIn(), reporter_);
        };
        rememberAllReduce(gpus("all"), 1'000'000, 1e-3);
        const Link link = linkAmong(gpus("3,2,1,0"));
        QVERIFY(link.isMeasured);
        QCOMPARE(link.bytesPerSecond, 1.5e9);  // Each of four sends three quarters, twice.
        QVERIFY(!linkAmong(gpus("0,1,2")).isMeasured);
        writeFileAtomically(fs::directory_iterator(cache / "links")->path(), "{torn");
        QVERIFY(!linkAmong(gpus("all")).isMeasured);
    }

    void aBusyGpuCanBeAskedForWithAWarning() {
        QCOMPARE(choose("all"), "GPU 0, GPU 1, GPU 2, GPU 3");
        VERIFY_CONTAINS(reporter_.warnings, "GPU 1 (Stand-in T4), which has 6.0 GiB free");
    }

    void numbersCountWithinTheVisibleGpus() {
        QCOMPARE(choose("0, 2"), "GPU 0, GPU 2");
        QCOMPARE(choose("1", "2,3"), "GPU 3");
        QCOMPARE(choose("0", "3,2"), "GPU 3");
        QCOMPARE(choose("GPU-3,0", "GPU-2,3"), "GPU 3, GPU 2");
        QCOMPARE(choose("all", "MIG-1234"), "MIG-1234");
    }

    void aBadEntryEndsTheVisibleList() {
        for (const char* list : {"2,-1,3", "2,7,3", "2,GPU-,3", "2,none,3", "2,2,3"}) {
            QCOMPARE(choose("all", list), "GPU 2");
        }
    }

    void cpuRanksNeedNoDriver() {
        QCOMPARE(choose("cpu"), "CPU");
        QCOMPARE(choose("cpu:1"), "CPU");
        QCOMPARE(choose("cpu:3"), "CPU 0, CPU 1, CPU 2");
        const std::vector<Device> devices = resolveDevices("cpu:64", reporter_);
        QCOMPARE(devices.size(), 64U);
        QVERIFY(std::ranges::none_of(devices, &Device::isGpu));
    }

    void badValuesNameTheOptionAndTheChoices() {
        for (const char* request : {"cpu:0", "cpu:65", "cpu:", "cpu:2x", "cpu:-1", "cpu:99999999999"}) {
            VERIFY_CONTAINS(refusalOf(request), "from 1 to 64");
        }
        for (const char* request : {"", ",", "gpu", "cuda:0", "0,cpu", "-1", "0.5"}) {
            VERIFY_CONTAINS(refusalOf(request, ""), "--devices takes auto, all, cpu, cpu:N");
        }
        VERIFY_CONTAINS(refusalOf("2", "2,3"), "the choices are 0 for GPU 2 (Stand-in T4), 1 for GPU 3");
        VERIFY_CONTAINS(refusalOf("GPU-0", "2,3"), "GPU-0 does not name one visible GPU");
        VERIFY_CONTAINS(refusalOf("0,GPU-0"), "twice");
        VERIFY_CONTAINS(refusalOf("all", "-1"), "hides every GPU; use --devices cpu");
    }
};

WAVTUNE_TEST_SUITE(DevicesTest)

}  // namespace wavtune::test

#include "devices_test.moc"
