#include <cmath>
#include <cstring>

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QHeaderView>
#include <QTableView>
#include <QTextDocument>

#include "core/audio/audio.h"
#include "core/base/random.h"
#include "core/run/event_log.h"
#include "core/run/predictions.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/ui/window_driver.h"
#include "ui/audio/sound_output.h"
#include "ui/review/prediction_table.h"

namespace wavtune::test {

/// A run whose evaluations the test writes, open on the Review page.
class ReviewedRun {
public:
    ReviewedRun() {
        std::vector<float> noise(size_t{2} * kSampleRate);
        Random random(RandomKey(1));
        for (float& sample : noise) {
            sample = static_cast<float>(0.1 + 0.5 * random.uniform());  // Never zero, unlike the padding.
        }
        writeAudio(scratch / "a.wav", noise);
        events_.write(StartEvent{0, 30, "base", {"CPU"}});
    }

    /// Three clips: all of a.wav, a part of it, and a file that is gone.
    void evaluate(int64_t step, const std::string& firstPrediction) {
        const std::string file = fmt::format("{}.jsonl", step);
        writePredictions(
            scratch / file,
            {{.audio = scratch / "a.wav",
              .duration = 2,
              .text = "the cat sat",
              .predictedText = firstPrediction},
             {.audio = scratch / "a.wav",
              .offset = 0.5,
              .duration = 1,
              .text = "<b>x</b>",
              .predictedText = "y"},
             {.audio = scratch / "gone.wav", .duration = 10, .text = "on it", .predictedText = "on it"}});
        events_.write(EvalEvent{.step = step, .predictions = file});
    }

    bool open() {
        window.session().open(scratch.path());
        if (!QTest::qWaitFor([this] { return window.shows("reviewButton"); })) {
            return false;
        }
        window.click("reviewButton");
        return QTest::qWaitFor([this] { return table()->model()->rowCount() == 3; });
    }

    QTableView* table() const { return window.widget<QTableView>("predictions"); }

    void clickHeading(int number) const {
        const QHeaderView* header = table()->horizontalHeader();
        const int x = header->sectionViewportPosition(number) + header->sectionSize(number) / 2;
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {}, {x, header->height() / 2});
    }

    QStringList column(int number) const {
        QStringList cells;
        for (int row = 0; row < table()->model()->rowCount(); ++row) {
            cells << table()->model()->index(row, number).data().toString();
        }
        return cells;
    }

    Scratch scratch;
    WindowDriver window;

private:
    EventWriter events_{scratch / "events.jsonl"};
};

class ReviewTest : public QObject {
    Q_OBJECT

    /// Makes the default sound device a file, which takes samples as fast as they come.
    static void recordSound(const Scratch& scratch) {
        const std::string config =
            fmt::format(R"(pcm.default {{ type file slave.pcm {{ type null }} file "{}" }})",
                        (scratch / "sound.raw").string());
        // ALSA reads its configuration anew when this variable names another file.
        qputenv("ALSA_CONFIG_PATH", scratch.write("alsa.conf", config).c_str());
    }

    static std::vector<float> recordedSound(const Scratch& scratch) {
        const fs::path file = scratch / "sound.raw";
        const std::string bytes = fs::exists(file) ? readFile(file, 64 * kMiB) : "";
        std::vector<float> samples(bytes.size() / sizeof(float));
        std::copy_n(bytes.data(), samples.size() * sizeof(float), reinterpret_cast<char*>(samples.data()));
        const auto isSound = [](float sample) { return sample != 0; };
        samples.erase(std::find_if(samples.rbegin(), samples.rend(), isSound).base(), samples.end());
        samples.erase(samples.begin(), std::ranges::find_if(samples, isSound));
        return samples;
    }

private slots:
    void init() { alsaConfig_ = qgetenv("ALSA_CONFIG_PATH"); }
    void cleanup() { qputenv("ALSA_CONFIG_PATH", alsaConfig_); }

    void clipsAreScoredAndSortable() {
        ReviewedRun run;
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        const QAbstractItemModelTester tester(run.table()->model());
        QCOMPARE(run.column(PredictionTable::Wer), (QStringList{"100.0 %", "33.3 %", "0.0 %"}));
        QCOMPARE(run.column(PredictionTable::Cer), (QStringList{"100.0 %", "9.1 %", "0.0 %"}));
        // 2 of 6 words and 9 of 24 characters.
        QVERIFY(run.window.text("totals").startsWith("3 clips  ·  WER 33.3 %  ·  CER 37.5 %"));

        QTest::keyClick(run.table(), Qt::Key_Down);
        QCOMPARE(run.window.text("predictedText"), "the cat sad");
        run.clickHeading(PredictionTable::Seconds);
        QCOMPARE(run.column(PredictionTable::Seconds), (QStringList{"1.0", "2.0", "10.0"}));
        run.clickHeading(PredictionTable::Seconds);
        QCOMPARE(run.column(PredictionTable::Seconds), (QStringList{"10.0", "2.0", "1.0"}));
        run.clickHeading(PredictionTable::Reference);
        QCOMPARE(run.table()->currentIndex().row(), 2);
        QCOMPARE(run.window.text("predictedText"), "the cat sad");
        QVERIFY(run.window.minimumSizeHint().width() <= 1280 && run.window.minimumSizeHint().height() <= 680);
    }

    void markupInATranscriptStaysText() {
        ReviewedRun run;
        run.evaluate(10, "the cat sat");
        QVERIFY(run.open());
        QCOMPARE(run.window.text("referenceText"), "<b>x</b>");
        for (const QLabel* label : run.window.findChildren<QLabel*>()) {
            QVERIFY(label->textFormat() == Qt::PlainText || label->objectName() == "legend");
        }
        QTextDocument tip;
        tip.setHtml(
            run.table()->model()->index(0, PredictionTable::Reference).data(Qt::ToolTipRole).toString());
        QCOMPARE(tip.toPlainText(), "<b>x</b>");
    }

    void theNewestEvaluationIsFollowedUntilAnOlderOneIsChosen() {
        ReviewedRun run;
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        run.table()->selectRow(1);
        run.evaluate(20, "the cat sat");
        QTRY_COMPARE(run.window.text("predictedText"), "the cat sat");

        auto* chooser = run.window.widget<QComboBox>("evaluationChooser");
        QTest::keyClick(chooser, Qt::Key_Down);
        QTRY_COMPARE(run.window.text("predictedText"), "the cat sad");
        run.evaluate(30, "a cat");
        QTRY_COMPARE(chooser->count(), 3);
        QVERIFY(chooser->currentText().startsWith("Step 10"));

        fs::remove(run.scratch / "30.jsonl");
        chooser->setCurrentIndex(0);
        QTRY_VERIFY(run.window.text("reviewProblem").contains("30.jsonl"));
        QCOMPARE(run.table()->model()->rowCount(), 0);
    }

    void portAudioDeliversTheClipsSamples() {
        ReviewedRun run;
        recordSound(run.scratch);
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        const std::vector<float> whole = decodeAudio(run.scratch / "a.wav");
        const auto* play = run.window.widget<QPushButton>("playButton");

        QTRY_COMPARE(run.window.text("playTime"), "0.0 / 1.0 s");
        QTest::keyClick(run.table(), Qt::Key_Space);
        QCOMPARE(play->text(), "Pause");
        QTRY_COMPARE(play->text(), "Play");
        QTRY_VERIFY(recordedSound(run.scratch) == std::vector(whole.begin() + 8000, whole.begin() + 24000));

        run.table()->selectRow(1);
        QTRY_COMPARE(run.window.text("playTime"), "0.0 / 2.0 s");
        auto* waveform = run.window.widget<QAbstractScrollArea>("waveform");
        for (int press = 0; press < 3; ++press) {
            QTest::keyClick(waveform, Qt::Key_Right);
        }
        run.window.click("playButton");
        QTRY_VERIFY(recordedSound(run.scratch) == std::vector(whole.begin() + 24000, whole.end()));
    }

    void withoutASoundDeviceTheRestWorks() {
        ReviewedRun run;
        if (SoundOutput().hasDevice()) {
            QSKIP("this machine has a sound device outside ALSA, which the test cannot hide");
        }
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        QTRY_VERIFY(run.window.text("soundProblem").startsWith("No sound device"));
        QVERIFY(!run.window.widget("playButton")->isEnabled());
        QWidget* wave = run.window.widget<QAbstractScrollArea>("waveform")->viewport();
        QTest::mouseClick(wave, Qt::LeftButton, {}, wave->rect().center());
        QCOMPARE(run.window.text("playTime"), "0.5 / 1.0 s");

        run.table()->selectRow(2);
        QTRY_VERIFY(run.window.widget("waveform")->toolTip().contains("gone.wav"));
        QCOMPARE(run.window.text("referenceText"), "on it");
    }

    void aDeviceWithout16KilohertzGetsTheSameTone() {
        const auto format = chooseSoundFormat(
            48000, [](SoundFormat tried) { return tried.sampleRate > 40000 && tried.channels == 2; });
        QCOMPARE(format.value().sampleRate, 48000);
        const std::vector<float> stereo = convertForDevice(tone(440, 0.5), format.value());
        const std::vector<float> expected = tone(440, 0.5, 48000);
        QCOMPARE(stereo.size(), 2 * expected.size());
        for (size_t i = 1000; i < expected.size() - 1000; ++i) {  // The filter rings at the ends.
            QVERIFY(std::abs(stereo[2 * i] - expected[i]) < 1e-3 && stereo[2 * i + 1] == stereo[2 * i]);
        }
    }

private:
    QByteArray alsaConfig_;
};

WAVTUNE_TEST_SUITE(ReviewTest)

}  // namespace wavtune::test

#include "review_test.moc"
