#include <set>

#include <fmt/format.h>

#include <QProcess>

#include "core/platform/libtorch/fetch.h"
#include "core/platform/libtorch/libtorch.h"
#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class RuntimeTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    ScopedEnvironment environment_;
    QProcess index_;
    Json served_;
    std::vector<Wheel> wheels_;
    RecordingReporter reporter_;

    static std::string unpackedFiles() {
        std::set<std::string> names;
        for (const auto& entry : fs::recursive_directory_iterator(fetchedRuntimeFolder())) {
            const fs::path name = entry.path().lexically_relative(fetchedRuntimeFolder());
            if (entry.is_regular_file() && name != "lock" && *name.begin() != "receipts") {
                names.insert(name);
            }
        }
        return fmt::format("{}", fmt::join(names, " "));
    }

private slots:
    void initTestCase() {
        index_.start("python3", {"-B", (sourceFolder() / "tests/oracle/package_index.py").c_str(),
                                 scratch_.path().c_str()});
        QVERIFY(index_.waitForReadyRead());
        served_ = Json::parse(index_.readLine().toStdString());
        for (const Json& wheel : served_["wheels"]) {
            wheels_.push_back({wheel[0].get<std::string_view>(), wheel[1].get<std::string_view>(), wheel[2],
                               !wheels_.empty()});
        }
        environment_.set("PIP_INDEX_URL", served_["index"].get<std::string>());
        environment_.set("no_proxy", "127.0.0.1");
    }

    void init() { environment_.set("WAVTUNE_CACHE", scratch_ / QTest::currentTestFunction()); }

    void cleanupTestCase() {
        index_.kill();
        index_.waitForFinished();
    }

    void onlyTheLibrariesThatAreNeededArrive() {
        fetchWheels(missingWheels(/*forGpus=*/false, wheels_), reporter_);
        const std::string forCpu =
            "torch-1.dist-info/licenses/LICENSE torch/lib/libtorch_cpu.so torch/version.py";
        QCOMPARE(unpackedFiles(), forCpu);
        QCOMPARE(fs::file_size(fetchedRuntimeFolder() / "torch/version.py"), 1'600'000);
        QVERIFY(std::ranges::any_of(reporter_.updates, [this](const Progress& update) {
            return update.task == "Downloading torch" && update.done == wheels_[0].bytes;
        }));
        QVERIFY(missingWheels(/*forGpus=*/false, wheels_).empty());
        QCOMPARE(missingWheels(/*forGpus=*/true, wheels_).size(), 1);
        fetchWheels(wheels_, reporter_);
        QCOMPARE(unpackedFiles(), "nvidia/cu13/lib/libblas.so.13 " + forCpu);
    }

    void aWrongChecksumUnpacksNothing() {
        const fs::path fault = scratch_.write("corrupt", "");
        VERIFY_CONTAINS(inputErrorOf([&] { fetchWheels(wheels_, reporter_); }),
                        "torch arrived twice with the wrong checksum");
        QCOMPARE(unpackedFiles(), "");
        fs::remove(fault);
        fetchWheels(wheels_, reporter_);
        QVERIFY(missingWheels(/*forGpus=*/true, wheels_).empty());
    }

    void whatTheIndexOrTheDiskLacksIsNamed() {
        for (const auto& [wheel, message] :
             {std::pair(Wheel{"torch-2-py3-none-any.whl"}, "the index does not list it"),
              {{"other-1-py3-none-any.whl"}, "HTTP 404; check the network"},
              {{"torch-1-py3-none-any.whl", "", int64_t{1} << 60}, "make room, or set WAVTUNE_CACHE"}}) {
            VERIFY_CONTAINS(inputErrorOf([&, one = wheel] { fetchWheels(std::vector{one}, reporter_); }),
                            message);
        }
    }

    void aTorchIsKnownByAnyOfItsNames() {
        const fs::path torch = scratch_
                                   .write("env/lib/python3.12/site-packages/torch/version.py",
                                          "__all__ = ['__version__', 'cuda']\n__version__ = "
                                          "'2.4.1+cu121'\ncuda: Optional[str] = '12.1'\n")
                                   .parent_path();
        scratch_.write(torch / "lib/libtorch_cpu.so", "");
        for (const fs::path& place :
             {torch, torch.parent_path(), scratch_ / "env", scratch_.write("env/bin/python", "")}) {
            const TorchFolder found = findTorchAt(place).value();
            QCOMPARE(found.version + ' ' + found.cuda, "2.4.1 12.1");
            QVERIFY(fs::equivalent(found.path, torch));
        }
        scratch_.write("libtorch/lib/libtorch_cpu.so", "");
        const TorchFolder unzipped =
            findTorchAt(scratch_.write("libtorch/build-version", "2.11.0+cu126\n").parent_path()).value();
        QCOMPARE(unzipped.version + ' ' + unzipped.cuda, "2.11.0 12.6");
        QVERIFY(!findTorchAt(scratch_.path()));
    }

    void thePinnedWheelsAreThoseThatPipInstalled() {
        if (pinnedWheels().empty()) {
            QSKIP("this build has another LibTorch than the pinned one");
        }
        for (const Wheel& wheel : pinnedWheels()) {
            const std::string_view release =
                wheel.file.substr(0, wheel.file.find('-', wheel.file.find('-') + 1));
            const fs::path record = siblingProgram("torch") / fmt::format("../{}.dist-info", release);
            QVERIFY2(fs::exists(record), record.c_str());
        }
    }
};

WAVTUNE_TEST_SUITE(RuntimeTest)

}  // namespace wavtune::test

#include "runtime_test.moc"
