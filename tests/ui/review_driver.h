#pragma once

#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>
#include <QTableView>

#include "tests/support/fixtures.h"
#include "tests/ui/window_driver.h"

namespace wavtune::test {

/// While it lives, the sound devices "default" and "headset" are files, which take samples as fast as they
/// come. Make it before a window shows its first clip.
class SoundRecorder {
public:
    SoundRecorder() : before_(qgetenv("ALSA_CONFIG_PATH")) {
        std::string config;
        for (const char* device : {"default", "headset"}) {
            config += fmt::format(R"(pcm.{} {{ type file slave.pcm {{ type null }} file "{}" }} )", device,
                                  (folder_ / device).string());
        }
        // ALSA reads its configuration anew when this variable names another file.
        qputenv("ALSA_CONFIG_PATH", folder_.write("alsa.conf", config).c_str());
    }
    SoundRecorder(const SoundRecorder&) = delete;
    SoundRecorder& operator=(const SoundRecorder&) = delete;
    ~SoundRecorder() { qputenv("ALSA_CONFIG_PATH", before_); }

    /// What PortAudio delivered the last time that it played, less the exact zeros at both ends.
    std::vector<float> samples(const char* device = "default") const {
        const std::string bytes = fs::exists(folder_ / device) ? readFile(folder_ / device, 64 * kMiB) : "";
        std::vector<float> samples(bytes.size() / sizeof(float));
        std::copy_n(bytes.data(), samples.size() * sizeof(float), reinterpret_cast<char*>(samples.data()));
        return withoutSilentEnds(std::move(samples));
    }

    static std::vector<float> withoutSilentEnds(std::vector<float> samples) {
        const auto isSound = [](float sample) { return sample != 0; };
        samples.erase(std::find_if(samples.rbegin(), samples.rend(), isSound).base(), samples.end());
        samples.erase(samples.begin(), std::ranges::find_if(samples, isSound));
        return samples;
    }

private:
    Scratch folder_;
    QByteArray before_;
};

/// The audio file of the clip that is chosen on the Review page, without its folder.
inline QString chosenClipName(const WindowDriver& window) {
    return window.widget<QTableView>("predictions")->currentIndex().siblingAtColumn(0).data().toString();
}

/// Presses Space in the table once the clip can play, and waits for its end. False if it did not play.
[[nodiscard]] inline bool playChosenClip(const WindowDriver& window) {
    const auto* play = window.widget<QPushButton>("playButton");
    if (!QTest::qWaitFor([play] { return play->isEnabled(); })) {
        return false;
    }
    window.widget("predictions")->setFocus();
    QTest::keyClick(window.widget("predictions"), Qt::Key_Space);
    return play->text() == "Pause" && QTest::qWaitFor([play] { return play->text() == "Play"; });
}

/// Presses a verdict's key, Qt::Key_1 to Qt::Key_5, in the table. False if the clips scored stay as many.
[[nodiscard]] inline bool scoreChosenClip(const WindowDriver& window, Qt::Key key) {
    if (!QTest::qWaitFor([&] {
            return window.widget("verdict_correct")->isEnabled() && !window.text("scoreTally").isEmpty();
        })) {
        return false;
    }
    const QString tally = window.text("scoreTally");
    window.widget("predictions")->setFocus();
    QTest::keyClick(window.widget("predictions"), key);
    return QTest::qWaitFor([&] { return window.text("scoreTally") != tally; });
}

/// Exports the scores as CSV, a report, or else a corrected manifest, and returns what the page says of that.
inline QString exportScores(WindowDriver& window, const fs::path& file) {
    auto* button = window.widget<QPushButton>("exportScores");
    button->menu()
        ->actions()
        .at(file.extension() == ".csv"    ? 0
            : file.extension() == ".html" ? 2
                                          : 1)
        ->trigger();
    auto* dialog = button->findChildren<QFileDialog*>().back();
    dialog->setOption(QFileDialog::DontConfirmOverwrite);
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(QString::fromStdString(file));
    static_cast<QDialog*>(dialog)->accept();
    window.activateWindow();
    const bool isDone = QTest::qWaitFor([&] { return !window.text("reviewNews").startsWith("Writing"); });
    return isDone ? window.text("reviewNews") : QString();
}

}  // namespace wavtune::test
