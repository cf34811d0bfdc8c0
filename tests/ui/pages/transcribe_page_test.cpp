#include <fcntl.h>
#include <sys/stat.h>

#include <QAccessible>
#include <QComboBox>
#include <QTextEdit>

#include "core/eval/archive/archive.h"
#include "core/speech/audio/audio.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"
#include "tests/support/tiny_model.h"
#include "tests/ui/reviewed_run.h"
#include "tests/ui/setup_driver.h"
#include "ui/pages/transcribe/timeline_view.h"

namespace wavtune::test {

class TranscribePageTest : public QObject {
    Q_OBJECT

    /// A state folder of its own, and in it the transcript of a 3 s recording.
    struct Desk : Scratch {
        Desk() {
            environment.set("WAVTUNE_STATE", path() / "state");
            std::vector<float> noise(size_t{3} * kSampleRate);
            Random random(RandomKey(1));
            std::ranges::generate(noise,
                                  [&random] { return static_cast<float>(0.1 + 0.5 * random.uniform()); });
            writeAudio(audio, noise);
        }

        Recording keep() const {
            SilentReporter silent;
            const Archive archive = openOwnArchive();
            Recording recording = archive.add(findRecordings({audio}, {}, silent).recordings).front();
            archive.save(
                recording,
                Draft{.model = "earlier",
                      .utterances = {{0.25, 1, {{"the", 0.3, 0.5}, {"cat", 0.6, 0.9}}, "", Author::Model},
                                     {2, 2.5, {{"<b>sad", 2.1, 2.4}}, "", Author::Model}}});
            return recording;
        }

        ScopedEnvironment environment;
        fs::path audio = path() / "talk.wav";
    };

    static void answerFileDialog(WindowDriver& window, const fs::path& file) {
        auto* dialog = window.widget("transcribePage")->findChildren<QFileDialog*>().back();
        dialog->findChild<QLineEdit*>("fileNameEdit")->setText(QString::fromStdString(file));
        static_cast<QDialog*>(dialog)->accept();
        window.activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&window));
    }

    static QString typedText(const WindowDriver& window) {
        return window.widget<QTextEdit>("utteranceText")->toPlainText();
    }

    static QString linesShown(const WindowDriver& window) {
        QString text;
        for (const Utterance& line : window.findChild<UtteranceTable*>()->utterances()) {
            text += fmt::format("[{:.1f} {}{}{} {:.1f}]", line.start, line.speaker, line.text(),
                                line.isChecked() ? "!" : "", line.end)
                        .c_str();
        }
        return text;
    }

private slots:
    void playingGoesOnFromOneUtteranceToTheNext() {
        const SoundRecorder sound;
        const Desk desk;
        desk.keep();
        WindowDriver window;
        window.goTo("Transcribe");
        QTRY_COMPARE(window.text("utterance_playTime"), "0.0 / 1.5 s");
        QVERIFY(window.minimumSizeHint().height() <= 680 && window.minimumSizeHint().width() <= 1280);
        for (QWidget* widget : window.widget("transcribePage")->findChildren<QWidget*>()) {
            if (widget->isVisible() && (widget->focusPolicy() & Qt::TabFocus) != 0 &&
                widget->focusProxy() == nullptr) {
                QVERIFY(!QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty());
            }
        }
        window.click("utterance_playButton");
        QTRY_COMPARE(typedText(window), "<b>sad");
        QTRY_VERIFY(sound.samples() == decodeAudio(desk.audio, 1.5));
    }

    void correctionsAreExportedAndOutliveTheWindow() {
        Desk desk;
        desk.keep();
        {
            WindowDriver window;
            window.goTo("Transcribe");
            QTRY_COMPARE(typedText(window), "the cat");
            press(Qt::Key_Return);
            typeText(" naps");
            press(Qt::Key_Return);
            QCOMPARE(typedText(window), "<b>sad");
            press(Qt::Key_A, Qt::ControlModifier);
            typeText("sat");
            QCOMPARE(cellText(window, "utterances", 1, UtteranceTable::State), "Corrected");
            window.widget<QPushButton>("exportTranscript")->menu()->actions().at(1)->trigger();
            answerFileDialog(window, desk / "subtitles");
            QTRY_VERIFY(window.text("transcribeNews").startsWith("Wrote"));
            QCOMPARE(readFile(desk / "subtitles.srt", kMiB),
                     "1\n00:00:00,250 --> 00:00:01,000\nthe cat naps\n\n2\n00:00:02,000 --> "
                     "00:00:02,500\nsat\n\n");
            window.widget("utteranceText")->setFocus();
            typeText(" down");  // The window goes before this is due to be saved.
        }
        desk.keep();  // A new draft changes no correction.
        WindowDriver later;
        later.goTo("Transcribe");
        QTRY_COMPARE(typedText(later), "the cat naps");
        QCOMPARE(cellText(later, "recordings", 0, 2), "0:02 checked");
        clickCell(later.widget<QTableView>("utterances"), 1);
        QCOMPARE(typedText(later), "sat down");
        later.click("restoreUtterance");
        QCOMPARE(linesShown(later), "[0.2 the cat naps! 1.0][2.0 <b>sad 2.5]");
    }

    void linesAreEditedFromTheKeyboardAndEveryEditIsUndone() {
        const Desk desk;
        desk.keep();
        WindowDriver window;
        window.goTo("Transcribe");
        QTRY_COMPARE(window.text("utterance_playTime"), "0.0 / 1.5 s");
        const QString before = linesShown(window);
        typeText("......s");
        QCOMPARE(linesShown(window), "[0.2 the 0.6][0.6 cat 1.0][2.0 <b>sad 2.5]");
        press(Qt::Key_Down);
        typeText("j");
        QCOMPARE(linesShown(window), "[0.2 the 0.6][0.6 cat <b>sad 2.5]");

        auto* timeline = window.widget<TimelineView>("timeline");
        QTest::mousePress(timeline->viewport(), Qt::LeftButton, {}, {qRound(timeline->xOf(2.5)), 9});
        QTest::mouseRelease(timeline->viewport(), Qt::LeftButton, {}, {qRound(timeline->xOf(2.8)), 9});
        typeText("n");
        QTRY_VERIFY(window.findChild<QInputDialog*>() != nullptr);
        window.findChild<QInputDialog*>()->setTextValue("Ama:");
        window.findChild<QInputDialog*>()->accept();
        press(window, "Ctrl+H");
        for (const char* keys : {"t\t", "T\r"}) {  // The focus moves between them.
            typeText(keys);
        }
        QCOMPARE(linesShown(window), "[0.2 The 0.6][0.6 Ama:caT <b>sad 2.8]");
        press(Qt::Key_Escape);
        typeText("c");
        press(Qt::Key_Delete);
        QCOMPARE(linesShown(window), "[0.2 The! 0.6]");

        for (int step = 0; step < 7; ++step) {
            press(Qt::Key_Z, Qt::ControlModifier);
        }
        QCOMPARE(linesShown(window), before);
        press(Qt::Key_Y, Qt::ControlModifier);
        QTRY_COMPARE(window.text("utteranceSaving"), "Saved");
        const Archive archive = openOwnArchive();
        QCOMPARE(archive.open(archive.recordings().front()).transcript.utterances.at(1).text(), "cat");
    }

    void correctionsThatCannotBeSavedAreHeldAndTriedAgain() {
        const Desk desk;
        const Recording recording = desk.keep();
        WindowDriver window;
        window.goTo("Transcribe");
        QTRY_COMPARE(typedText(window), "the cat");
        const fs::path obstacle = desk.write("state/archive/review", "");
        press(Qt::Key_F2);
        typeText("s");
        QTRY_VERIFY(window.text("transcribeNews").contains("not saved"));
        fs::remove(obstacle);
        QTRY_COMPARE(window.text("utteranceSaving"), "Saved");
        QCOMPARE(window.text("transcribeNews"), "");
        QCOMPARE(openOwnArchive().checkedLinesOf(recording).at(0).text(), "the cats");
    }

    void whatIsNotAudioIsNamed() {
        const Desk desk;
        WindowDriver window;
        drop(window, desk.write("notes.wav", "not audio"));
        QTRY_VERIFY(window.text("transcribeNews").contains("notes.wav"));
        drop(window, desk.audio);
        QTRY_VERIFY(window.text("transcriptHint").contains("no transcript yet"));
        QVERIFY2(!window.widget("startTranscribing")->isEnabled(), "no model");
    }

    void theMicrophonesSamplesReachTheRecording() {
        Desk desk;
        // ALSA's null device keeps no time. A pipe holds it back once it has given what there is.
        const fs::path pipe = desk / "microphone";
        QCOMPARE(mkfifo(pipe.c_str(), 0600), 0);
        const std::string config = fmt::format(
            R"(pcm.default {{ type file slave.pcm {{ type null }} file "/dev/null" infile "{}" }})",
            pipe.string());
        desk.environment.set("ALSA_CONFIG_PATH", desk.write("alsa.conf", config));
        const std::vector<float> samples = decodeAudio(desk.audio, 0, 2);
        WindowDriver window;
        {
            const FileDescriptor air = openFile(pipe, O_RDWR);
            QVERIFY(fcntl(air.get(), F_SETPIPE_SZ, 256 * 1024) > 0);
            writeAll(air, {reinterpret_cast<const char*>(samples.data()), samples.size() * sizeof(float)},
                     pipe);
            window.goTo("Transcribe");
            QTRY_COMPARE(window.widget<QComboBox>("inputDevice")->currentText(), "Default microphone");
            window.click("recordButton");
            QTRY_VERIFY(window.text("recordTime") >= "0:01");
            const fs::path growing = fs::directory_iterator(recordingsFolder())->path();
            QTRY_VERIFY(probeAudio(growing).seconds >= 1);
            window.click("recordButton");
        }
        QTRY_VERIFY(window.text("recordingTitle").endsWith(".wav"));
        QCOMPARE(window.text("transcribeNews"), "");
        const fs::path file = recordingsFolder() / window.text("recordingTitle").toStdString();
        VERIFY_NO_FAULT(normMismatch(decodeAudio(file, 0, 1), std::span(samples).first(kSampleRate)));
    }

    void withoutAMicrophoneRecordingSaysSo() {
        const Desk desk;
        WindowDriver window;
        window.goTo("Transcribe");
        press(window, "Ctrl+R");
        QTRY_VERIFY(window.text("transcribeNews").startsWith("Nothing was recorded"));
        QVERIFY(!fs::exists(recordingsFolder()));
    }
};

WAVTUNE_TEST_SUITE(TranscribePageTest)

}  // namespace wavtune::test

#include "transcribe_page_test.moc"
