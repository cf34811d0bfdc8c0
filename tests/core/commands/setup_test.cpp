#include "core/commands/draft/chosen_path.h"
#include "core/commands/draft/data_preview.h"
#include "core/commands/draft/draft_plan.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class SetupTest : public QObject {
    Q_OBJECT

private slots:
    void aPathIsKnownByItsContent() {
        const Scratch scratch;
        const std::vector<std::pair<fs::path, PathKind>> cases = {
            {scratch.write("run/events.jsonl", "").parent_path(), PathKind::Run},
            {scratch.write("run/model.safetensors", "").parent_path(), PathKind::Run},
            {scratch.write("run/run.json", R"({"max_steps": 1})"), PathKind::Run},
            {scratch.write("run.json", R"({"max_steps": 1})"), PathKind::Config},
            {scratch.write("torn.JSON", R"({"train_file": )"), PathKind::Config},
            {scratch.write("nemo.json", R"({"audio_filepath": "a.wav", "text": "seed"})"), PathKind::Data},
            {scratch.write("model/pytorch_model.bin", "").parent_path(), PathKind::Model},
            {scratch.write("a.MP3", ""), PathKind::Audio},
            {scratch.write("a.wav.csv", ""), PathKind::Data},
            {scratch.path(), PathKind::Data}};
        for (const auto& [path, kind] : cases) {
            QVERIFY2(kindOfPath(path) == kind, path.c_str());
        }
    }

    void everyTrainingSplitOfACorpusIsUsed() {
        const Scratch scratch;
        for (const char* split : {"train-clean-100", "train-other-500", "dev-clean"}) {
            scratch.write(fs::path(split) / "1/2/1-2.trans.txt", "1-2-0 A");
        }
        QCOMPARE(optionsToTrainOn(scratch.path()).value("train_split_name", ""),
                 "train-clean-100+train-other-500");
        QVERIFY(optionsToTrainOn(scratch / "dev-clean")["dataset_name"].is_null());
    }

    void noChangeOfDevicesChangesTheNumberOfUpdates() {
        const std::vector<double> durations(840, 2.5);
        for (int before = 1; before <= 4; ++before) {
            for (int after = 1; after <= 8; ++after) {
                Options options;
                options.set("per_device_train_batch_size", 5);
                options.set("gradient_accumulation_steps", 2);
                const Json changes = keepUpdateSize(options, before, after, durations);
                for (const auto& [name, value] : changes.items()) {
                    options.set(name, value);
                }
                const UpdateSize size = updateSizeOf(options, after, durations);
                QCOMPARE(size.clips, 10.0 * before);
                QCOMPARE(size.updates, 3 * 84 / before);
            }
        }
    }

    void aCharacterComesBackFromAnyEntry() {
        Options options;
        options.set("chars_to_ignore", {", Ç .", "ç", "x"});
        const AlphabetEntry ignored{.text = "ç", .use = AlphabetEntry::Use::Ignored};
        QCOMPARE(toLine(changesThatToggle(ignored, options, {})), R"({"chars_to_ignore":[",  .","x"]})");
        QCOMPARE(toLine(changesThatToggle(ignored, {}, {.charsToIgnore = {"ç "}})),
                 R"({"chars_to_ignore":[""]})");
    }
};

WAVTUNE_TEST_SUITE(SetupTest)

}  // namespace wavtune::test

#include "core/commands/draft/alphabet.h"

#include "setup_test.moc"
