#include "tests/commands/workbench.h"

namespace wavtune::test {

class DoctorTest : public QObject {
    Q_OBJECT

    static Arguments withFourGpus(const std::string& visible) {
        return {"env", "CUDA_VISIBLE_DEVICES=" + visible,
                "LD_LIBRARY_PATH=" + siblingProgram("stand_ins").string(), wavtuneProgram().front()};
    }

private slots:
    void itDescribesEachGpuAndEachPair() {
        const Outcome outcome = runWavtune({"doctor", "--devices", "cpu"}, withFourGpus("1,2,3"));
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        VERIFY_CONTAINS(outcome.out, "6.0 GiB free of 16.0 GiB, load 97 %, 74 °C, 68 of 70 W, PCIe 3 x16\n");
        VERIFY_CONTAINS(outcome.out, "process 4242 (python3) computes here, in 9.0 GiB");
        VERIFY_CONTAINS(outcome.out, "  GPU 2          none       -    PCIe\n");
        QCOMPARE(outcome.out.find("GPU 0"), std::string::npos);
        VERIFY_CONTAINS(outcome.err, "GPU 3 uses 4 of its 16 PCIe lanes");
    }

    void withoutAGpuItSaysWhyAndTimesTwoCpuRanks() {
        const Json report = Json::parse(runWavtune({"doctor", "--json"}, withFourGpus("")).out);
        VERIFY_CONTAINS(report.at("why_none").get<std::string>(), "hides every GPU");
        QVERIFY(report.at("passed") == true && report.at("all_reduce").at("seconds") > 0);
        QCOMPARE(report.at("all_reduce").at("devices").size(), 2);
    }

    void aFailureStillGivesTheFacts() {
        const Outcome outcome = runWavtune({"doctor", "--json", "--devices", "7"}, withFourGpus("0,1"));
        QCOMPARE(outcome.status, 2);
        const Json report = Json::parse(outcome.out);
        QVERIFY(report.at("passed") == false && report.at("gpus").at(0).at("peers").front() == "pcie");
    }

    void theSelfTestPasses_data() {
        QTest::addColumn<bool>("gpus");
        QTest::newRow("two CPU ranks") << false;
        QTest::newRow("all GPUs") << true;
    }
    void theSelfTestPasses() {
        QFETCH(bool, gpus);
        SKIP_IF_SHORT_OF_GPUS(gpus);
        const Outcome outcome = runWavtune({"doctor", "--self_test", "--devices", gpus ? "all" : "cpu:2"});
        QVERIFY2(outcome.status == 0, (outcome.out + outcome.err).c_str());
        VERIFY_CONTAINS(outcome.out, "ok     all-reduce in bf16");
        VERIFY_CONTAINS(outcome.out, "ok     update in fp32");
    }
};

WAVTUNE_TEST_SUITE(DoctorTest)

}  // namespace wavtune::test

#include "doctor_test.moc"
