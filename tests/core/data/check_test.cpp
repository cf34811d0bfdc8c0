#include <algorithm>

#include "core/data/check/clean_manifest.h"
#include "core/data/sources/read_dataset.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class CheckTest : public QObject {
    Q_OBJECT

    /// "kind file:row;" for each warning.
    static std::string warningsOf(const CheckReport& report) {
        std::string text;
        for (const auto& [index, problem] : report.warnings) {
            text += fmt::format("{} {}:{};", Json(problem.kind).get<std::string>(),
                                fs::path(problem.file).stem().string(), problem.row);
        }
        return text;
    }

    std::string textsIn(const fs::path& manifest) {
        std::string texts;
        for (const Clip& clip : readDataset({manifest}, log_).clips) {
            texts += clip.text + ';';
        }
        return texts;
    }

    Scratch scratch_;
    RecordingReporter log_;

private slots:
    void initTestCase() {
        for (int number = 1; number <= 9; ++number) {
            writeAudio(scratch_ / fmt::format("{}.wav", number),
                       tone(100 + 37 * number, number == 9 ? 8 : 1));
        }
        fs::copy_file(scratch_ / "1.wav", scratch_ / "copy of 1.wav");
        fs::copy_file(scratch_ / "2.wav", scratch_ / "copy of 2.wav");
        for (const auto& [name, level] : {std::pair("loud.wav", 1.0F), {"turned down.wav", 0.5F}}) {
            std::vector<float> samples = tone(200, 1);
            for (float& sample : samples) {
                sample = level * std::clamp(20 * sample, -0.999F, 0.999F);
            }
            writeAudio(scratch_ / name, samples);
        }
        scratch_.write("corpus/train.csv",
                       "path,text,speaker,mood\n1.wav,\"-one, two\",ama,glad\ncopy of 1.wav,one "
                       "two,ama,\n2.wav,then,ama,\n"
                       "3.wav,room 101,kofi,\nloud.wav,shout,ama,\nturned down.wav,shout too,ama,\n"
                       "4.wav,so much more than one mouth ever utters "
                       "here,ama,\n9.wav,oh,ama,\n5.wav,too,esi,\ngone.wav,x,,\n");
        scratch_.write("corpus/test.csv",
                       "path,text,speaker\ncopy of 2.wav,then,esi\n6.wav,Søren,kofi\n5.wav,too,esi\n");
    }

    void everyKindIsFoundAndGrouped() {
        const CheckReport report = checkDataset({scratch_ / "corpus"}, log_);
        QCOMPARE(
            warningsOf(report),
            "duplicate_audio train:3;shared_clip test:4;shared_clip train:4;shared_speaker "
            "test:2;shared_speaker test:3;"
            "unseen_characters test:3;digits train:5;clipping train:6;clipping train:7;speech_rate train:8;"
            "speech_rate train:9;");
        const Json json = toJson(report, false);
        QVERIFY(json["kinds"]["clipping"] == 2 && json["kinds"]["missing_audio"] == 1);
        QVERIFY(json["problems"].size() == 1 && json["splits"]["test"]["clips"] == 3);
        const std::string text = describe(report, false);
        VERIFY_CONTAINS(text, "Missing audio (1 unusable row)\n  ");
        VERIFY_CONTAINS(text, "Clipping (2 warnings)\n  ");
        VERIFY_CONTAINS(text, "no training clip has ø;");
        VERIFY_CONTAINS(text, "1 row cannot be used; 11 warnings.\n");
    }

    void aSeparateEvaluationFileAndTheRulesForTextCount() {
        const CheckSettings settings{DataSource{scratch_ / "corpus/test.csv"},
                                     {.replacements = {"ø=o", "101=one"}}};
        const std::string warnings =
            warningsOf(checkDataset({scratch_ / "corpus/train.csv"}, log_, settings));
        VERIFY_CONTAINS(
            warnings,
            "shared_clip train:4;shared_clip train:10;shared_speaker test:2;shared_speaker test:3;clipping");
        const fs::path sound = scratch_.write("sound.csv", "path,text\n1.wav,one\n2.wav,two\n");
        VERIFY_CONTAINS(describe(checkDataset({sound}, log_), false), "No problems.\n");
    }

    void aCleanManifestReadsBackWithoutTheFaults() {
        const CheckReport report = checkDataset({.path = scratch_ / "corpus", .keepsColumns = true}, log_);
        for (const std::string extension : {".csv", ".jsonl"}) {
            writeCleanManifests(report, scratch_ / ("clean" + extension), log_);
            const fs::path train = scratch_ / ("clean_train" + extension);
            QCOMPARE(textsIn(train), "-one, two;room 101;shout;shout too;");
            QCOMPARE(textsIn(scratch_ / ("clean_test" + extension)), "then;Søren;too;");
            const Clip first = readDataset({.path = train, .keepsColumns = true}, log_).clips.at(0);
            QVERIFY(first.speaker == "ama" && first.columns == (std::vector<ColumnValue>{{"mood", "glad"}}));
            VERIFY_CONTAINS(
                inputErrorOf([&] { writeCleanManifests(report, scratch_ / ("clean" + extension), log_); }),
                "exists");
        }
        VERIFY_CONTAINS(inputErrorOf([&] { requireCleanManifestName(scratch_ / "clean.xls"); }),
                        "must end in .csv");
    }

    void classesAreCounted() {
        scratch_.write("moods/train.csv", "path,label\n1.wav,sad\n2.wav,glad\n3.wav,sad\n4.wav,\n");
        scratch_.write("moods/dev.csv", "path,label\n5.wav,sad\n6.wav,Glad\n");
        const CheckReport report = checkDataset({.path = scratch_ / "moods", .target = Target::Label}, log_);
        QVERIFY(toJson(report, false)["classes"] == Json({{"Glad", 1}, {"glad", 1}, {"sad", 3}}));
        QCOMPARE(warningsOf(report), "unseen_class dev:3;");
        VERIFY_CONTAINS(report.dataset.problems.at(0).reason, "4.wav has no label");
        VERIFY_CONTAINS(describe(report, false), " 3  (1 in evaluation)\n");
    }
};

WAVTUNE_TEST_SUITE(CheckTest)

}  // namespace wavtune::test

#include "check_test.moc"
