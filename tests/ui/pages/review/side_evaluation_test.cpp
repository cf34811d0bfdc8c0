#include "core/launch/control/side_evaluation.h"

#include <QComboBox>

#include "core/train/run/run_summary.h"
#include "tests/support/suite.h"
#include "tests/support/tiny_model.h"
#include "tests/support/wavtune_process.h"
#include "tests/ui/reviewed_run.h"
#include "ui/pages/review/review_page.h"

namespace wavtune::test {

class SideEvaluationTest : public QObject {
    Q_OBJECT

    static constexpr int kPatienceMilliseconds = 120'000;

    /// Fills in the dialog that is opening, and starts its work on the CPU.
    static bool answerDialog(WindowDriver& window, const fs::path& model) {
        if (!QTest::qWaitFor([] { return QApplication::activeModalWidget() != nullptr; })) {
            return false;
        }
        const QWidget* dialog = QApplication::activeModalWidget();
        dialog->findChild<QComboBox*>("sideModel")->setEditText(toQString(model));
        dialog->findChild<QComboBox*>("sideDevice")->setCurrentText("The CPU");
        QTest::mouseClick(dialog->findChild<QPushButton*>("sideStart"), Qt::LeftButton);
        window.activateWindow();
        return QTest::qWaitForWindowActive(&window);
    }

    static QString endOfWork(const WindowDriver& window) {
        const auto* button = window.widget<QPushButton>("dismissNews");
        const bool hasEnded =
            QTest::qWaitFor([button] { return button->text() == "Dismiss"; }, kPatienceMilliseconds);
        return hasEnded ? window.text("reviewNews") : QString();
    }

private slots:
    void init() {
        if (!fs::exists(siblingProgram("wavtune-worker"))) {
            QSKIP("this build has no worker");
        }
    }

    void anotherModelIsEvaluatedAndItsCorrectionsSurviveOverwritingAndTrain() {
        const Scratch scratch;
        writeTinyModel(scratch / "model", tinyConfig(ModelStyle::GroupNorm));
        writeTinyModel(scratch / "other", tinyConfig(ModelStyle::LayerNorm));
        const Json options = {{"model_name_or_path", scratch / "model"},
                              {"train_file", writeTinyCorpus(scratch / "corpus", 6)},
                              {"eval_holdout", 0.5},
                              {"output_dir", scratch / "run"},
                              {"overwrite_output_dir", true},
                              {"devices", "cpu"}};
        QCOMPARE(runWavtune(commandLine("eval", options)).status, 0);
        WindowDriver window(siblingProgram("wavtune"));
        window.openRun().open(scratch / "run");
        QTRY_COMPARE(window.openRun().state(), RunState::Finished);
        window.goTo("Review");
        const auto* chooser = window.widget<QComboBox>("evaluationChooser");

        window.click("evaluateButton");
        QVERIFY(answerDialog(window, scratch / "missing"));
        VERIFY_CONTAINS(endOfWork(window).toStdString(), "missing");
        QVERIFY(fs::is_empty(scratch / "run/review/evaluations"));
        window.click("evaluateButton");
        QVERIFY(answerDialog(window, scratch / "other"));
        QCOMPARE(endOfWork(window).left(5), "Done.");
        QTRY_VERIFY(chooser->currentText().startsWith("other on clips.jsonl"));
        QCOMPARE(RunCatalog().refresh().at(0).folder, scratch / "run");
        QTRY_VERIFY(window.widget("verdict_correct")->isEnabled());
        window.widget("correction")->setFocus();
        press(Qt::Key_A, Qt::ControlModifier);
        typeText("Ab ba");
        press(Qt::Key_Return);
        QTRY_COMPARE(window.text("scoreStatus"), "Saved");

        QCOMPARE(runWavtune(commandLine("eval", options)).status, 0);
        WindowDriver later(siblingProgram("wavtune"));
        later.openRun().open(scratch / "run");
        QTRY_COMPARE(later.openRun().state(), RunState::Finished);
        later.goTo("Review");
        QTRY_COMPARE(later.widget<QComboBox>("evaluationChooser")->count(), 2);
        QTRY_VERIFY(later.widget("verdict_correct")->isEnabled());
        const size_t heldOut = readPredictions(scratch / "run/predictions.jsonl").size();
        QCOMPARE(readPredictions(scratch / "run/review/evaluations/1/predictions.jsonl").size(), heldOut);
        QVERIFY(exportScores(later, scratch / "corrected.jsonl")
                    .contains(QString("Clips: %1, corrected: 1").arg(heldOut)));
        train(with(options, {{"train_file", scratch / "corrected.jsonl"},
                             {"eval_file", scratch / "corrected.jsonl"},
                             {"eval_holdout", 0},
                             {"max_steps", 1}}));
        const std::vector<Prediction> predictions = readPredictions(scratch / "run/predictions.jsonl");
        QCOMPARE(std::ranges::count(predictions, "AB BA", &Prediction::text), 1);
    }

    void anEvaluationCanBeCancelled() {
        ReviewedRun run;  // whose stand-in for wavtune is never asked, since the click comes first
        run.evaluate(10, "the cat sad");
        QVERIFY(run.open());
        run.window.click("evaluateButton");
        QTRY_VERIFY(QApplication::activeModalWidget() != nullptr);
        auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
        dialog->findChild<QComboBox*>("sideModel")->setEditText("model");
        dialog->accept();
        run.window.click("dismissNews");
        QCOMPARE(endOfWork(run.window), "Cancelled.");
        QVERIFY(fs::is_empty(run.scratch / "review/evaluations"));
    }
};

WAVTUNE_TEST_SUITE(SideEvaluationTest)

}  // namespace wavtune::test

#include "side_evaluation_test.moc"
