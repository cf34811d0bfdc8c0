#include <bit>
#include <cmath>

#include <fcntl.h>

#include "core/base/random.h"
#include "core/speech/weights/pickle.h"
#include "core/speech/weights/safetensors.h"
#include "core/speech/weights/tensor_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class WeightsTest : public QObject {
    Q_OBJECT

    static std::vector<float> valuesOf(const WeightStore& store, const std::string& name) {
        std::vector<float> values(elementCount(store.shapes().at(name)));
        store.read(name, values);
        return values;
    }

    static void compareWithOracle(const WeightStore& store, const Json& expected) {
        QCOMPARE(store.shapes().size(), expected.size());
        for (const auto& [name, shape] : store.shapes()) {
            const std::string& tensor = name;
            QVERIFY2(shape == expected.at(name).at("shape").get<Shape>(), name.c_str());
            const Json& bits = expected.at(name).at("bits");
            if (bits.is_null()) {
                VERIFY_CONTAINS(inputErrorOf([&] { valuesOf(store, tensor); }), "is not stored as fp32");
                continue;
            }
            const auto same = [](float ours, int32_t theirs) {
                return std::bit_cast<int32_t>(ours) == theirs ||
                       (std::isnan(ours) && std::isnan(std::bit_cast<float>(theirs)));
            };
            QVERIFY2(std::ranges::equal(valuesOf(store, name), bits.get<std::vector<int32_t>>(), same),
                     name.c_str());
        }
    }

    /// Unlike Scratch::write, does not wait for the disk.
    fs::path writeVariant(std::string_view content) const {
        fs::path path = scratch_ / "variant";
        fs::remove(path);
        writeAll(openFile(path, O_WRONLY | O_CREAT), content, path);
        return path;
    }

    static std::string errorOfOpening(const fs::path& file) {
        return inputErrorOf([&] { openWeightFile(file); });
    }

    static void addFormatRows() {
        QTest::addColumn<QString>("file");
        for (const char* name : {"zip.bin", "legacy.bin", "legacy4.bin", "plain.safetensors"}) {
            QTest::newRow(name) << name;
        }
    }

    const std::vector<float> written_ = {1.5F, -2, 0, 1e-40F, INFINITY, 6};
    Scratch scratch_;
    Json oracle_;

private slots:
    void initTestCase() {
        const std::span<const float> values = written_;
        writeSafetensors(scratch_ / "ours.safetensors",
                         {{"z.matrix", {2, 3}, [=] { return values; }},
                          {"empty", {0}, [=] { return values.first(0); }},
                          {"a \"scalar\"", {}, [=] { return values.last(1); }}});
        oracle_ = askOracle("weight_files.py",
                            {{"folder", scratch_.path()}, {"ours", scratch_ / "ours.safetensors"}});
    }

    void readsWhatPyTorchSaved_data() {
        QTest::addColumn<QString>("file");
        for (const auto& item : oracle_["files"].items()) {
            QTest::newRow(item.key().c_str()) << item.key().c_str();
        }
    }

    void readsWhatPyTorchSaved() {
        QFETCH(QString, file);
        const fs::path path = scratch_ / file.toStdString();
        const auto store = fs::is_directory(path) ? openModelWeights(path) : openWeightFile(path);
        compareWithOracle(*store, oracle_["files"][file.toStdString()]);
        VERIFY_CONTAINS(inputErrorOf([&] { store->read("absent", {}); }), "tensor absent");
    }

    void safetensorsReadsWhatWeWrite() {
        const auto store = openWeightFile(scratch_ / "ours.safetensors");
        compareWithOracle(*store, oracle_["ours"]);
        QCOMPARE(valuesOf(*store, "z.matrix"), written_);
        QCOMPARE(valuesOf(*store, "a \"scalar\""), std::vector{6.0F});
        QCOMPARE(oracle_["metadata"].dump(), R"({"format":"pt"})");
    }

    void aFolderPrefersSafetensors() {
        const Scratch model;
        VERIFY_CONTAINS(inputErrorOf([&] { openModelWeights(model.path()); }), "has no weights");
        fs::copy_file(scratch_ / "legacy.bin", model / "pytorch_model.bin");
        QVERIFY(openModelWeights(model.path())->shapes().contains("permuted"));
        fs::copy_file(scratch_ / "ours.safetensors", model / "model.safetensors");
        QVERIFY(openModelWeights(model.path())->shapes().contains("z.matrix"));
    }

    void shardsMayNotLeaveTheFolder() {
        const std::string outside = scratch_ / "plain.safetensors";
        for (const Json& shard : {Json("../plain.safetensors"), Json(outside), Json(".."), Json(7)}) {
            const fs::path index = scratch_.write("leaving/model.safetensors.index.json",
                                                  toLine({{"weight_map", {{"a", shard}}}}));
            VERIFY_CONTAINS(inputErrorOf([&] { openModelWeights(index.parent_path()); }), "not a file name");
        }
    }

    void codeInAPickleIsNamedAndNotRun() {
        VERIFY_CONTAINS(errorOfOpening(scratch_ / "code.bin"), "code.bin asks to run posix.mkdir");
        VERIFY_CONTAINS(errorOfOpening(scratch_ / "legacy_code.bin"), "asks to run posix.mkdir");
        VERIFY_CONTAINS(errorOfOpening(scratch_ / "module.bin"), "torch.nn.modules.linear.Linear");
        QVERIFY(!fs::exists(scratch_ / "executed"));
    }

    void otherFilesGetTheirCause() {
        VERIFY_CONTAINS(errorOfOpening(scratch_ / "nested.bin"), "not a plain state dict");
        VERIFY_CONTAINS(errorOfOpening(scratch_ / "vast.bin"), "impossible shape");
        VERIFY_CONTAINS(errorOfOpening(scratch_ / "deflated.bin"), "compressed archive");
        VERIFY_CONTAINS(errorOfOpening(scratch_.path()), "not a file");
        VERIFY_CONTAINS(
            errorOfOpening(writeVariant("version https://git-lfs.github.com/spec/v1\noid sha256:00\n")),
            "git lfs pull");
        VERIFY_CONTAINS(errorOfOpening(writeVariant("<!DOCTYPE html><title>Not found</title>")), "neither");
    }

    void picklesAreBoundedButMayNestAndCycle() {
        const auto allowNothing = [](std::string_view) { return false; };
        const std::string deep = "N" + std::string(200'000, '\x85') + ".";
        QCOMPARE(PickleReader(deep, allowNothing).next().items.size(), 1U);
        PickleReader cyclic("]q\1h\1a.", allowNothing);
        const PickleValue& list = cyclic.next();
        QCOMPARE(&list.at(0), &list);
        const std::string endless = std::string(kMaxPickleOperations, '(') + "N.";
        QVERIFY_THROWS_EXCEPTION(PickleError, PickleReader(endless, allowNothing).next());
    }

    void everyTruncationIsFoundOnOpening_data() { addFormatRows(); }

    void everyTruncationIsFoundOnOpening() {
        QFETCH(QString, file);
        const std::string original = readFile(scratch_ / file.toStdString(), kMiB);
        const fs::path variant = writeVariant(original);
        for (int64_t size = std::ssize(original) - 1; size >= 0; size -= size % 7 + 1) {
            fs::resize_file(variant, size);
            VERIFY_CONTAINS(errorOfOpening(variant), "variant is truncated");
        }
    }

    void mutationsAreReadOrRefusedInOneLine_data() { addFormatRows(); }

    void mutationsAreReadOrRefusedInOneLine() {
        QFETCH(QString, file);
        const std::string original = readFile(scratch_ / file.toStdString(), kMiB);
        Random random(RandomKey(1));
        int refused = 0;
        constexpr int kTrials = 600;
        for (int trial = 0; trial < kTrials; ++trial) {
            std::string mutant = original;
            for (int change = 0; change <= trial % 3; ++change) {
                // The file's own bytes are likelier than random ones to pass the first checks.
                mutant[random.below(std::ssize(original))] =
                    trial % 2 == 0 ? original[random.below(std::ssize(original))]
                                   : static_cast<char>(random.next());
            }
            std::unique_ptr<WeightStore> store;
            const std::string error = inputErrorOf([&] { store = openWeightFile(writeVariant(mutant)); });
            if (!store) {
                ++refused;
                VERIFY_CONTAINS(error, "variant");
                QVERIFY2(error.find('\n') == std::string::npos, error.c_str());
                continue;
            }
            for (const auto& tensor : store->shapes()) {
                QVERIFY(elementCount(tensor.second) <= 2 * kMiB);
                inputErrorOf([&] { valuesOf(*store, tensor.first); });
            }
        }
        QVERIFY(refused > 0 && refused < kTrials);
    }
};

WAVTUNE_TEST_SUITE(WeightsTest)

}  // namespace wavtune::test

#include "weights_test.moc"
