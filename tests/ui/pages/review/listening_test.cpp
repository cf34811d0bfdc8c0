#include <cmath>

#include <QCheckBox>
#include <QComboBox>

#include "tests/support/suite.h"
#include "tests/ui/reviewed_run.h"
#include "ui/audio/player.h"
#include "ui/pages/review/clip/alignment_view.h"

namespace wavtune::test {

class ListeningTest : public QObject {
    Q_OBJECT

    static std::vector<float> partOf(const ReviewedRun& run, double start, double end) {
        const std::vector<float> whole = decodeAudio(run.scratch / "a.wav");
        return {whole.begin() + std::lround(start * kSampleRate),
                whole.begin() + std::lround(end * kSampleRate)};
    }

private slots:
    void portAudioDeliversTheClipsSamples() {
        const SoundRecorder sound;
        ReviewedRun run;
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        QVERIFY(playChosenClip(run.window));
        QTRY_VERIFY(sound.samples() == partOf(run, 0.5, 1.5));

        press(Qt::Key_Down);
        QTRY_COMPARE(run.window.text("playTime"), "0.0 / 2.0 s");
        for (int presses = 0; presses < 3; ++presses) {
            QTest::keyClick(run.window.widget("waveform"), Qt::Key_Right);
        }
        run.window.click("playButton");
        QTRY_VERIFY(sound.samples() == partOf(run, 1.5, 2));
    }

    void aClickOnAWordPlaysItAndTheSpokenWordIsHighlighted() {
        const SoundRecorder sound;
        ReviewedRun run;
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        press(Qt::Key_Down);
        QTRY_COMPARE(run.window.text("playTime"), "0.0 / 2.0 s");
        auto* words = run.window.widget<AlignmentView>("alignment");
        QTRY_COMPARE(words->columns().size(), size_t{3});
        QWidget* wave = run.window.widget<QAbstractScrollArea>("waveform")->viewport();
        QTest::mouseClick(wave, Qt::LeftButton, {}, {wave->width() * 5 / 8, 5});
        QCOMPARE(words->current(), size_t{2});

        QTest::mouseClick(words->viewport(), Qt::LeftButton, {}, words->boxOf(1).center().toPoint());
        QCOMPARE(words->current(), size_t{1});
        QTRY_VERIFY(sound.samples() == partOf(run, 0.5, 1));
        QTest::keyClick(words, Qt::Key_Right);
        QTRY_VERIFY(sound.samples() == partOf(run, 1, 1.62));
        const int labelRow = wave->height() - 3 * wave->fontMetrics().height();
        QTest::mouseClick(wave, Qt::LeftButton, {}, {wave->width() * 3 / 16, labelRow});
        QTRY_VERIFY(sound.samples() == partOf(run, 0.13, 0.5));

        QTest::mousePress(wave, Qt::LeftButton, {}, {wave->width() / 4, 5});
        QTest::mouseMove(wave, {wave->width(), 5});
        QTest::mouseRelease(wave, Qt::LeftButton, {}, {wave->width(), 5});
        QTRY_VERIFY(std::abs(std::ssize(sound.samples()) - 24000) < 100);
    }

    void theKeysLoopAndSlowDownOnTheChosenDevice() {
        const SoundRecorder sound;
        ReviewedRun run;
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        auto* device = run.window.widget<QComboBox>("soundDevice");
        QTRY_COMPARE(device->itemText(2), "headset");
        QTest::keyClicks(device, "h");
        press(Qt::Key_S);
        press(Qt::Key_S);
        QVERIFY(playChosenClip(run.window));
        QTRY_VERIFY(std::abs(std::ssize(sound.samples("headset")) - int64_t{2} * kSampleRate) <
                    kSampleRate / 10);
        QVERIFY(sound.samples().empty());
        QTest::keyClick(device, Qt::Key_Home);

        const Player* player = run.window.widget("reviewPage")->findChild<Player*>();
        int starts = 0;
        const QObject scope;
        connect(player, &Player::changed, &scope, [&, was = false]() mutable {
            starts += !std::exchange(was, player->isPlaying()) && player->isPlaying() ? 1 : 0;
        });
        press(Qt::Key_L);
        press(Qt::Key_R);
        QTRY_VERIFY(starts >= 3);
        press(Qt::Key_Space);
        QTRY_VERIFY(!player->isPlaying());
        const int paused = starts;
        press(Qt::Key_Space);
        QTRY_VERIFY(starts > paused + 1);
        press(Qt::Key_L);
        QTRY_VERIFY(!player->isPlaying());
    }

    void slowerSpeechKeepsItsPitch() {
        const std::vector<float> slow = changeSpeed(tone(200, 1.5), 0.5);
        QVERIFY(std::abs(std::ssize(slow) - int64_t{3} * kSampleRate) < 100);
        int cycles = 0;
        for (int i = kSampleRate; i < 2 * kSampleRate; ++i) {
            cycles += slow[i - 1] < 0 && slow[i] >= 0 ? 1 : 0;
        }
        QVERIFY(std::abs(cycles - 200) <= 2);
    }

    void withoutASoundDeviceTheRestWorks() {
        ReviewedRun run;
        if (!SoundOutput().deviceNames(/*looksAgain=*/false).empty()) {
            QSKIP("this machine has a sound device outside ALSA, which the test cannot hide");
        }
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        QTRY_VERIFY(run.window.text("soundProblem").startsWith("No sound device"));
        QVERIFY(!run.window.widget("playButton")->isEnabled());
        QWidget* wave = run.window.widget<QAbstractScrollArea>("waveform")->viewport();
        QTest::mouseClick(wave, Qt::LeftButton, {}, {wave->width() / 2, 5});
        QCOMPARE(run.window.text("playTime"), "0.5 / 1.0 s");

        run.table()->selectRow(2);
        QTRY_VERIFY(run.window.widget("waveform")->toolTip().contains("gone.wav"));
        QTRY_COMPARE(run.aligned(), "on it");
        QVERIFY(scoreChosenClip(run.window, Qt::Key_5));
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
};

WAVTUNE_TEST_SUITE(ListeningTest)

}  // namespace wavtune::test

#include "listening_test.moc"
