#include "ui/widgets/train_again_dialog.h"

#include <QDialogButtonBox>

#include "core/launch/control/corrections.h"
#include "ui/state/run_format.h"

namespace wavtune {
namespace {

launch::NextRun planWithArchive(const eval::Archive& archive, const fs::path& run) {
    if (run.empty()) {
        launch::NextRun first;
        first.options.set("train_file", launch::keepCheckedLines(archive).native());
        return first;
    }
    SilentReporter toldInReview;
    return launch::planNextRun(run, launch::correctionsMadeIn(run, toldInReview),
                               launch::checkedLinesIn(archive));
}

}  // namespace

TrainAgainDialog::TrainAgainDialog(OpenRun& openRun, Planner planner, QWidget* parent)
    : QDialog(parent),
      openRun_(openRun),
      planner_(std::move(planner)),
      run_(new QComboBox),
      changes_(paragraphLabel("trainingChanges")),
      selfTrains_(new QCheckBox(tr("Also learn from the unchecked recordings, which takes longer"))),
      scoring_(new CommandView(toQString(openRun.trainer()))),
      start_(namedButton("startNextRun", tr("Train"), "primary")) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Train again"));
    setMinimumWidth(70 * fontMetrics().horizontalAdvance('0'));
    setNames(run_, "repeatedRun", tr("The run to repeat, with its data and settings"));
    selfTrains_->setObjectName("selfTrains");
    changes_->setMinimumHeight(3 * fontMetrics().lineSpacing());
    auto* buttons = new QDialogButtonBox;
    buttons->addButton(tr("Close"), QDialogButtonBox::RejectRole);
    buttons->addButton(start_, QDialogButtonBox::AcceptRole);
    auto* layout = new QVBoxLayout(this);
    for (QWidget* widget : std::initializer_list<QWidget*>{plainLabel({}, "muted", run_->accessibleName()),
                                                           run_, changes_, selfTrains_, scoring_, buttons}) {
        layout->addWidget(widget);
    }
    connect(run_, &QComboBox::currentIndexChanged, this, &TrainAgainDialog::plan);
    connect(buttons, &QDialogButtonBox::accepted, this, &TrainAgainDialog::start);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

TrainAgainDialog::TrainAgainDialog(OpenRun& openRun, const std::vector<train::RunSummary>& runs,
                                   const eval::Archive& archive, QWidget* parent)
    : TrainAgainDialog(openRun, Planner(std::bind_front(planWithArchive, archive)), parent) {
    archive_ = archive.root();
    for (const train::RunSummary& run : runs) {
        run_->addItem(runTitle(run), toQString(run.folder));
    }
    run_->addItem(tr("None: set up a new run"));
}

TrainAgainDialog::TrainAgainDialog(OpenRun& openRun, const eval::Corrections& corrections, QWidget* parent)
    : TrainAgainDialog(openRun, Planner([corrections](const fs::path& run) {
                           return commands::Host::of(run).call(commands::kPlanRunAfter, run, corrections);
                       }),
                       parent) {
    run_->addItem(toQString(openRun.folder().root().filename()), toQString(openRun.folder().root()));
}

void TrainAgainDialog::plan() {
    start_->setEnabled(false);
    selfTrains_->hide();
    changes_->setText(tr("Looking for what has changed…"));
    const auto show = [this](launch::NextRun next) {
        next_ = std::move(next);
        const QString since = tr("Since that run: %1.").arg(QString::fromStdString(next_.describe()));
        if (chosenRun().empty()) {
            changes_->setText(tr("The checked lines will be the training data of a new run."));
            start_->setText(tr("Set up"));
        } else if (next_.changesTraining()) {
            changes_->setText(tr("%1 The new run is scored on the same clips.").arg(since));
            start_->setText(tr("Train"));
            selfTrains_->setChecked(next_.options.has("unlabeled_file"));
            selfTrains_->setVisible(!archive_.empty() || selfTrains_->isChecked());
        } else {
            changes_->setText(
                tr("%1 The training data is the same, so the model is only scored again.").arg(since));
            start_->setText(tr("Score again"));
        }
        start_->setEnabled(true);
    };
    planning_.start([planner = planner_, run = chosenRun()] { return planner(run); }, show,
                    [this](const QString& cause) { changes_->setText(cause); });
}

void TrainAgainDialog::start() {
    config::Options& options = next_.options;
    if (chosenRun().empty()) {
        emit newRunRequested(options.text("train_file"));
    } else if (next_.changesTraining()) {
        if (selfTrains_->isChecked() != options.has("unlabeled_file")) {
            options.set("unlabeled_file", selfTrains_->isChecked() ? Json(archive_.native()) : Json());
        }
        // A run that is going still holds the devices that the new one would need.
        train::isGoing(openRun_.state()) ? openRun_.enqueue(options) : openRun_.start(options);
    } else {
        start_->setEnabled(false);
        run_->setEnabled(false);
        scoring_->run(
            {"eval", toQString(chosenRun()), "--corrections", toQString(options.text("corrections"))});
        return;
    }
    accept();
}

}  // namespace wavtune
