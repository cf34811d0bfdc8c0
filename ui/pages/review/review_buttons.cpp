#include "ui/pages/review/review_buttons.h"

#include <QMenu>

#include "core/base/reporter.h"
#include "core/commands/host/review_calls.h"
#include "core/eval/report/run_report.h"
#include "core/eval/review/review_export.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/train_again_dialog.h"

namespace wavtune {

LabelsButton::LabelsButton(OpenRun& openRun, const ScoreKeeper& keeper)
    : QPushButton(tr("Labels")),
      openRun_(openRun),
      keeper_(keeper),
      train_(namedButton("trainAgain", {}, "primary")) {
    setObjectName("labelsButton");
    setToolTip(tr("Find the clips whose transcript or label is likely wrong"));
    setMenu(new QMenu(this));
    menu()->addAction(tr("Find bad labels in these clips"), this, &LabelsButton::shownClipsAsked);
    rankTraining_ = menu()->addAction(tr("Find bad labels in the training data…"), this,
                                      [this] { emit datasetAsked(true); });
    menu()->addAction(tr("Find bad labels in other data…"), this, [this] { emit datasetAsked(false); });
    menu()->addSeparator();
    trainAction_ = menu()->addAction(tr("Train again with corrections"), this, &LabelsButton::trainAgain);
    train_->setToolTip(
        tr("Start a new run beside this one, with the same settings. Corrected clips get their new "
           "text. Bad audio, and bad references without a correction, are left out."));
    train_->setFocusPolicy(Qt::TabFocus);
    train_->setStyleSheet("QPushButton { padding: 2px 10px; }");
    connect(train_, &QPushButton::clicked, this, &LabelsButton::trainAgain);
    connect(&keeper, &ScoreKeeper::changed, this, &LabelsButton::showCount);
    connect(&openRun, &OpenRun::changed, this, &LabelsButton::showCount);
    showCount();
}

void LabelsButton::showCount() {
    const bool trains = openRun_.history().start().totalSteps > 0;
    const size_t count = trains ? keeper_.scores()->corrections().size() : 0;
    rankTraining_->setEnabled(trains);
    trainAction_->setEnabled(count > 0);
    train_->setText(tr("Train again with corrections (%1)").arg(count));
    train_->setHidden(count == 0);
}

void LabelsButton::trainAgain() {
    emit aboutToTrain();
    auto* dialog = new TrainAgainDialog(openRun_, keeper_.scores()->corrections(), this);
    connect(dialog, &QDialog::finished, this, &LabelsButton::dialogClosed);
    dialog->open();
}

ExportButton::ExportButton(const TableCard& table, const ScoreKeeper& keeper)
    : QPushButton(tr("Export")), table_(table), keeper_(keeper) {
    setObjectName("exportScores");
    setMenu(new QMenu(this));
    menu()->addAction(tr("Listed clips and their scores, as CSV…"), this, &ExportButton::exportCsv);
    menu()->addAction(tr("All clips, as a corrected manifest…"), this, &ExportButton::exportManifest);
    menu()->addAction(tr("A report with curves and the worst clips, as a web page…"), this,
                      &ExportButton::exportReport);
    setEnabled(false);
    connect(&table, &TableCard::chosenChanged, this,
            [this] { setEnabled(table_.listed().set() != nullptr); });
}

void ExportButton::setFolders(fs::path home, eval::EvaluationFiles evaluated) {
    home_ = std::move(home);
    evaluated_ = std::move(evaluated);
}

void ExportButton::exportCsv() {
    askWhere(tr("Export scores"), "scores.csv", tr("CSV (*.csv)"),
             [set = table_.listed().set(), rows = table_.listed().rows(), scores = keeper_.scores(),
              run = evaluated_.runFolder](const fs::path& file) {
                 eval::exportScoresAsCsv(file, *set, rows, *scores, run);
                 return tr("Wrote %1. Clips: %2.").arg(toQString(file), QString::number(rows.size()));
             });
}

void ExportButton::exportManifest() {
    askWhere(tr("Export a corrected manifest"), "corrected.jsonl", tr("JSON lines (*.jsonl)"),
             [set = table_.listed().set(), scores = keeper_.scores(),
              run = evaluated_.runFolder](const fs::path& file) {
                 const eval::ManifestCounts counts = eval::exportCorrectedManifest(file, *set, *scores, run);
                 return tr("Wrote %1. Clips: %2, corrected: %3, left out for bad audio or no good text: %4.")
                     .arg(toQString(file), QString::number(counts.written), QString::number(counts.corrected),
                          QString::number(counts.leftOut));
             });
}

void ExportButton::exportReport() {
    askWhere(tr("Export a report"), "report.html", tr("Web page (*.html)"),
             [evaluation = evaluated_](const fs::path& file) {
                 SilentReporter silent;
                 if (const commands::Host host = commands::Host::of(evaluation.runFolder); host.isLocal()) {
                     eval::writeRunReport({evaluation}, file, silent);
                 } else {
                     writeFileAtomically(
                         file,
                         host.call(commands::kRenderReport, eval::ReportRequest{evaluation}, silent).data);
                 }
                 return tr("Wrote %1. It holds the sound of the worst clips.").arg(toQString(file));
             });
}

void ExportButton::askWhere(const QString& title, const QString& fileName, const QString& filter,
                            const Writer& writer) {
    auto* dialog = saveFileDialog(this, title, filter, toPath(fileName));
    connect(dialog, &QFileDialog::fileSelected, this,
            [this, writer, runs = std::array{home_, evaluated_.runFolder}](const QString& name) {
                emit reported(tr("Writing %1…").arg(name), false);
                writing_.add(
                    [writer, runs, file = toPath(name)] {
                        for (const fs::path& run : runs) {
                            eval::requireNotPartOfRun(file, run);
                        }
                        return writer(file);
                    },
                    [this](const QString& summary) { emit reported(summary, false); },
                    [this](const QString& cause) {
                        emit reported(tr("Nothing was exported: %1").arg(cause), true);
                    });
            });
}

}  // namespace wavtune
