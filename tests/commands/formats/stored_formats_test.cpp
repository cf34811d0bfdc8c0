#include <bit>

#include "core/base/unicode.h"
#include "core/eval/review/score_store.h"
#include "core/launch/options/config_file.h"
#include "tests/commands/workbench.h"

namespace wavtune::test {

/// What users have stored must open in every later release. Each folder of tests/stored is what a release
/// wrote, and is never changed.
class StoredFormatsTest : public QObject {
    Q_OBJECT

    static constexpr std::string_view kStoredRoot = "/example";

    std::optional<Scratch> copy_;

    fs::path run() const { return *copy_ / "run"; }

    static std::vector<Json> linesOf(const fs::path& file) {
        std::vector<Json> lines;
        const std::string text = readFile(file, kMiB);
        for (const std::string_view line : cutAt(trimmed(text), '\n')) {
            lines.push_back(Json::parse(line));
        }
        return lines;
    }

    /// A tensor file is stored as its header alone, and gets made-up values here.
    static std::string tensorFileOf(const std::string& header) {
        const auto length = std::bit_cast<std::array<char, 8>>(uint64_t{header.size()});
        std::string file = std::string(length.begin(), length.end()) + header;
        int64_t end = 0;
        for (const Json& tensor : Json::parse(header)) {
            end = tensor.contains("data_offsets") ? std::max(end, tensor["data_offsets"][1].get<int64_t>())
                                                  : end;
        }
        for (int64_t index = 0; index < end / 4; ++index) {
            const auto bytes = std::bit_cast<std::array<char, 4>>(0.01F * static_cast<float>(1 + index % 23));
            file.append(bytes.begin(), bytes.end());
        }
        return file;
    }

    void raiseVersionIn(const fs::path& file) const {
        QByteArray text = QByteArray::fromStdString(readFile(file, kMiB));
        text.replace("\"format_version\": ", "\"format_version\": 9")
            .replace("\"format_version\":1", "\"format_version\":91");
        copy_->write(file, text.toStdString());
    }

private slots:
    void initTestCase_data() {
        QTest::addColumn<QString>("example");
        for (const auto& entry : fs::directory_iterator(sourceFolder() / "tests/stored")) {
            QTest::newRow(entry.path().filename().c_str()) << entry.path().c_str();
        }
    }

    void init() {
        QFETCH_GLOBAL(QString, example);
        copy_.emplace();
        for (const auto& entry : fs::recursive_directory_iterator(example.toStdString())) {
            fs::path name = entry.path().lexically_relative(example.toStdString());
            if (name.extension() == ".header") {
                copy_->write(name.replace_extension(), tensorFileOf(readFile(entry, kMiB)));
            } else if (entry.is_regular_file()) {
                copy_->write(name, QByteArray::fromStdString(readFile(entry, kMiB))
                                       .replace(kStoredRoot.data(), copy_->path().c_str())
                                       .toStdString());
            }
        }
        for (const Json& row : linesOf(*copy_ / "clips.jsonl")) {
            writeAudio(*copy_ / row["audio_filepath"].get<std::string>(),
                       speak(row["text"], std::llround(16'000 * row["duration"].get<double>())));
        }
    }

    void aConfigKeepsEveryValueAndTrains() {
        Options options;
        applyConfigFile(run() / "run.json", options);
        const Json stored = readJsonObject(run() / "run.json");
        for (const auto& [name, value] : stored.items()) {
            QVERIFY2(name == "format_version" || options.value(name) == value, name.c_str());
        }
        const Outcome outcome =
            runWavtune({"train", *copy_ / "config.json", "--output_dir", *copy_ / "again"});
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        QCOMPARE(lossesOf(*copy_ / "again").size(), 2);
    }

    void aRunFolderOpensWhole() {
        QCOMPARE(EventReader(run() / "events.jsonl").poll().size(), linesOf(run() / "events.jsonl").size());
        std::vector<float> losses;
        for (const Json& event : linesOf(run() / "events.jsonl")) {
            if (event["event"] == "step") {
                losses.push_back(event["loss"]);
            }
        }
        QCOMPARE(lossesOf(run()), losses);
        VERIFY_CONTAINS(runWavtune({"status", run()}).out, "finished");
        const std::vector<Json> stored = linesOf(run() / "predictions.jsonl");
        const std::vector<Prediction> predictions = readPredictions(run() / "predictions.jsonl");
        QCOMPARE(predictions.size(), stored.size());
        for (size_t row = 0; row < stored.size(); ++row) {
            const Json read = predictions[row];
            for (const auto& [key, value] : stored[row].items()) {
                QCOMPARE(read.at(key).dump(), value.dump());
            }
        }
        QCOMPARE(runWavtune({"report", run()}).status, 0);
    }

    void aCheckpointResumesWithItsOptimizer() {
        const Outcome outcome =
            runWavtune({"train", run() / "run.json", "--resume_from_checkpoint", "true", "--max_steps", "3"});
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        QCOMPARE(eventsOf<StartEvent>(run()).back().step, 2);
        QCOMPARE(lossesOf(run()).size(), 3);
        // Adam's second moment keeps 0.999 of itself, and gains at most 0.001 of a clipped gradient's square.
        const Tensors before = readTensors(run() / "checkpoint-2/optimizer.safetensors");
        const Tensors after = readTensors(run() / "checkpoint-3/optimizer.safetensors");
        QCOMPARE(after.size(), before.size());
        for (const auto& [name, tensor] : before) {
            if (name.ends_with(".exp_avg_sq")) {
                VERIFY_NO_FAULT(normMismatch(after.at(name).values, tensor.values, 0.02));
            }
        }
    }

    void scoresAndCorrectionsAreAllThere() {
        RecordingReporter reporter;
        const Scores scores = ScoreStore::read(run() / "review/scores.jsonl", reporter);
        QCOMPARE(reporter.warnings, "");
        const std::vector<Prediction> clips = readPredictions(run() / "predictions.jsonl");
        QCOMPARE(verdictName(scores.of(clips.at(0)).verdict), "acceptable");
        QCOMPARE(scores.of(clips.at(0)).note, "a door slams");
        QCOMPARE(scores.of(clips.at(1)).correction, "bad cab");
        QVERIFY(scores.of(clips.at(2)).isExcluded() && !scores.of(clips.at(3)).verdict);
    }

    void aRunIsKnownByItsFilesAndOnlyTrainingReplacesIt() {
        copy_->write("run/predictions/checked.jsonl", "mine");
        const std::string weights = readFile(run() / "model.safetensors", kMiB);
        const Json into = {{"output_dir", run()}, {"overwrite_output_dir", true}};
        Arguments transcribe =
            commandLine("transcribe", with(into, {{"model_name_or_path", *copy_ / "model"}}));
        transcribe.push_back(*copy_ /
                             linesOf(*copy_ / "clips.jsonl").at(0)["audio_filepath"].get<std::string>());
        VERIFY_CONTAINS(runWavtune(transcribe).err, "holds a training run");
        QCOMPARE(readFile(run() / "model.safetensors", kMiB), weights);

        Arguments again = commandLine("train", with(into, {{"max_steps", 1}}));
        again.push_back(*copy_ / "config.json");
        const Outcome outcome = runWavtune(again);
        QVERIFY2(outcome.status == 0, outcome.err.c_str());
        QCOMPARE(RunFolder(run()).checkpointSteps(), std::vector<int64_t>{1});
        QVERIFY(!fs::exists(run() / "predictions/step-2.jsonl"));
        QVERIFY(fs::exists(run() / "predictions/checked.jsonl") && fs::exists(run() / "review/scores.jsonl"));
    }

    void aNewerVersionIsRefusedAndLeftAlone() {
        const Arguments resuming = {"train", "--output_dir", run(), "--resume_from_checkpoint", "true"};
        for (const auto& [file, command] :
             {std::pair(*copy_ / "config.json", Arguments{"train", *copy_ / "config.json"}),
              {run() / "review/scores.jsonl", {"correct", run()}},
              {run() / "checkpoint-2/wavtune_state.json", resuming},
              {run() / "run.json", resuming},
              {run() / "run.json", {"errors", run()}}}) {
            raiseVersionIn(file);
            const std::string events = readFile(run() / "events.jsonl", kMiB);
            const Outcome outcome = runWavtune(command);
            QVERIFY2(outcome.status == 2, command.front().c_str());
            VERIFY_CONTAINS(outcome.err, file.string() + " has format_version 9");
            VERIFY_CONTAINS(outcome.err, "install a newer one");
            QCOMPARE(readFile(run() / "events.jsonl", kMiB), events);
        }
    }
};

WAVTUNE_TEST_SUITE(StoredFormatsTest)

}  // namespace wavtune::test

#include "stored_formats_test.moc"
