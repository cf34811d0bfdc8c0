#include <fmt/format.h>

#include "core/devices/device_choice.h"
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
        QCOMPARE(choose("auto", "1"), "CPU");
        VERIFY_CONTAINS(reporter_.infos, "Using the CPU: process 4242");
        QCOMPARE(choose("auto", ""), "CPU");
        VERIFY_CONTAINS(reporter_.infos, "CUDA_VISIBLE_DEVICES='' hides every GPU");
        QCOMPARE(choose("auto", "0,2"), "GPU 0, GPU 2");
        QCOMPARE(reporter_.infos, "");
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
