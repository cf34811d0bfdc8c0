// For `./run bench inference window`, which names the audio and the model, and takes the time.

#include <QCheckBox>

#include "core/train/run/known_runs.h"
#include "tests/support/suite.h"
#include "tests/ui/setup_driver.h"

namespace wavtune::test {

class TranscriptionBench : public QObject {
    Q_OBJECT

private slots:
    void aFolderIsDroppedAndTranscribed() {
        constexpr int kPatience = 3'000'000;
        WindowDriver window(siblingProgram("wavtune"));
        window.goTo("Transcribe");
        drop(window, environmentValue("BENCH_AUDIO"));
        window.widget<QComboBox>("transcribingModel")->setEditText(qEnvironmentVariable("BENCH_MODEL"));
        window.widget<QCheckBox>("transcribeInInt8")->setChecked(true);
        QTRY_VERIFY_WITH_TIMEOUT(window.widget("startTranscribing")->isEnabled(), kPatience);
        window.click("startTranscribing");
        const int last = window.widget<QTableView>("recordings")->model()->rowCount() - 1;
        QTRY_VERIFY_WITH_TIMEOUT(cellText(window, "recordings", last, 2) == "Transcribed" &&
                                     !knownRunIn(ownArchiveFolder()).process.isAlive(),
                                 kPatience);
        QTRY_VERIFY_WITH_TIMEOUT(window.widget<QTableView>("utterances")->model()->rowCount() > 0, kPatience);
    }
};

WAVTUNE_TEST_SUITE(TranscriptionBench)

}  // namespace wavtune::test

#include "transcription_bench.moc"
