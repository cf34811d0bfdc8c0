// What must not reach a page that is passed on, a package, or the terminal.

#include <QProcess>

#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/commands/cli/help.h"
#include "core/eval/report/run_report.h"
#include "core/train/run/event_log.h"
#include "core/train/run/predictions.h"
#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"
#include "tests/support/wavtune_process.h"

namespace wavtune::test {

class LeaksTest : public QObject {
    Q_OBJECT

private slots:
    void nobodyIsAdvisedToUploadRunFolder() {
        QCOMPARE(optionsAsMarkdown().find("hf upload"), std::string::npos);
    }

    void theReportHoldsNoPathOrSpeaker_data() {
        QTest::addColumn<bool>("classifies");
        QTest::newRow("transcripts") << false;
        QTest::newRow("speakers as classes") << true;
    }
    void theReportHoldsNoPathOrSpeaker() {
        QFETCH(bool, classifies);
        const Scratch scratch;
        const fs::path home = scratch / "home/secret";
        const fs::path run = home / "run";
        const std::string first = scratch.write("home/secret/a.csv", "");
        const std::string second = scratch.write("home/secret/b.csv", "");
        fs::create_directories(run);
        writeJson(run / "run.json", {{"train_file", first + "+" + second},
                                     {"eval_sets", {"noisy=" + first}},
                                     {"output_dir", run},
                                     {"model_name_or_path", home / "start"},
                                     {"dataset_name", "org/corpus"},
                                     {"tier", "tx@Akosua"}});
        EventWriter(run / "events.jsonl").write(StartEvent{0, 2, home / "start", {"CPU"}});
        std::vector<Prediction> clips;
        for (const std::string speaker : {"Akosua", "Kwabena"}) {
            clips.push_back({.audio = home / (speaker + "_1.wav"),
                             .duration = 1,
                             .speaker = speaker,
                             .text = classifies ? "" : "a",
                             .predictedText = classifies ? "" : "b",
                             .label = classifies ? speaker : "",
                             .predictedLabel = classifies ? "Kwabena" : "",
                             .columns = {{"accent", clips.empty() ? "Asante" : "Fante"},
                                         {"session", speaker + "-2"},
                                         {"client_id", fmt::format("secret{}", clips.size())},
                                         {"source", home / std::to_string(clips.size())}}});
            writeAudio(clips.back().audio, tone(440, 1));
        }
        writePredictions(run / "predictions.jsonl", clips);
        RecordingReporter reporter;
        writeRunReport({findEvaluation(run)}, scratch / "report.html", reporter);
        const std::string page = readFile(scratch / "report.html", kMiB);
        for (const char* secret : {"secret", "Akosua", "Kwabena"}) {
            QVERIFY2(page.find(secret) == std::string::npos, secret);
        }
        for (const char* told :
             {"a.csv+b.csv", "noisy=a.csv", "org/corpus", "Model: start.", "speaker 2", "Asante", "<audio"}) {
            VERIFY_CONTAINS(page, told);
        }
    }

    void aPackageDoesNotKnowItsBuildersIndex() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("PIP_INDEX_URL", "https://mirror.invalid/simple");
        environment.set("PIP_CONFIG_FILE",
                        scratch.write("pip.conf", "[global]\nindex-url = https://mirror.invalid/simple\n"));
        const fs::path python = underTorchLauncher("", 1).front();
        const fs::path script = scratch.write(
            "ask.cmake",
            fmt::format(
                "set(WAVTUNE_PYTHON_ENV \"{}\")\ninclude(\"{}\")\nmessage(\"${{WAVTUNE_PUBLIC_INDEX}}\")\n",
                python.parent_path().parent_path().string(),
                (sourceFolder() / "packaging/cmake/PackageIndex.cmake").string()));
        QProcess cmake;
        cmake.start("cmake", {"-P", script.c_str()});
        QVERIFY(cmake.waitForFinished(-1));
        const QByteArray index = cmake.readAllStandardError();
        QVERIFY2(index.startsWith("https://") && !index.contains("invalid"), index.constData());
    }

    void noControlReachesTheTerminal() {
        // CSI, the next-line control, an override, an isolate, two marks and the line separator.
        const std::string hostile = toUtf8(std::u32string{'a', 0x9B, '2', 'J', 0x85, 'b', 0x202E, 'c', 0x2067,
                                                          'd', 0x200F, 0x61C, 'e', 0x2028, 0x7F});
        QCOMPARE(printable(hostile), "a 2J bcde  ");
        QCOMPARE(printable("caf\xE9\x9B"), "caf\xE9 ");  // A file name in Latin-1.
        const std::string letters =
            "Ɛte sɛn ě می\u200Cروم 😀";  // Some of their bytes are those of C1 controls.
        QCOMPARE(printable(letters), letters);
        const std::string line = toLine(hostile);
        QVERIFY(std::ranges::all_of(line, [](char byte) { return byte >= ' ' && byte <= '~'; }));
        QCOMPARE(parseJson(line, "line").get<std::string>(), hostile);
    }
};

WAVTUNE_TEST_SUITE(LeaksTest)

}  // namespace wavtune::test

#include "leaks_test.moc"
