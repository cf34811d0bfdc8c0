#include "ui/pages/review/labels_button.h"

#include <QMenu>

#include "core/launch/control/corrections.h"
#include "ui/widgets/controls.h"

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
    preparing_.start(
        [run = openRun_.folder().root(), scores = keeper_.scores()] {
            return optionsWithCorrections(run, scores->corrections());
        },
        [this](const Options& options) {
            // This run still holds the devices that the new one would need.
            isGoing(openRun_.state()) ? openRun_.enqueue(options) : openRun_.start(options);
        },
        [this](const QString& cause) { emit reported(tr("No run was started: %1").arg(cause), true); });
}

}  // namespace wavtune
