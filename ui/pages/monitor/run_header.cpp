#include "ui/pages/monitor/run_header.h"

#include <algorithm>

#include "core/base/format.h"
#include "ui/state/run_format.h"

namespace wavtune {
namespace {

constexpr int kRunProgressTicks = 1000;
constexpr int kWidestRunName = 420;

QString describeActivity(const Progress& activity) {
    QString task = QString::fromStdString(activity.task);
    if (activity.total <= 0) {
        return task;
    }
    const double share = static_cast<double>(activity.done) / static_cast<double>(activity.total);
    return QString("%1 %2 %").arg(task, QString::number(100 * share, 'f', 0));
}

}  // namespace

RunHeader::RunHeader(OpenRun& openRun, QWidget* tabs)
    : openRun_(openRun),
      name_(headingLabel({}, 1.45)),
      state_(plainLabel("runState", "idle")),
      folder_(new ElidedLabel("runFolder", "muted")),
      status_(new ElidedLabel("runStatus")),
      problem_(paragraphLabel("runProblem", "alert")),
      outcome_(paragraphLabel("runOutcome")),
      progress_(thinBar(tr("Progress of the run"))),
      save_(namedButton("saveButton", tr("Save &now"))),
      stop_(namedButton("stopButton", tr("&Stop"))),
      resume_(namedButton("resumeButton", tr("Res&ume"), "primary")),
      review_(namedButton("reviewButton", tr("Review &predictions"))) {
    progress_->setObjectName("runProgress");
    save_->setToolTip(tr("Write a checkpoint after the current step, and go on."));
    stop_->setToolTip(tr("Save a checkpoint and stop."));
    resume_->setToolTip(tr("Go on from the newest checkpoint."));

    auto* top = new QHBoxLayout;
    top->setSpacing(10);
    top->addWidget(name_);
    top->addWidget(state_, 0, Qt::AlignVCenter);
    top->addWidget(folder_, 1);
    // Buttons come and go; the row keeps its height.
    top->addStrut(fontMetrics().height() + 16);
    for (QPushButton* button : {review_, save_, stop_, resume_}) {
        button->setFocusPolicy(Qt::TabFocus);
        top->addWidget(button);
    }
    auto* second = new QHBoxLayout;
    second->setSpacing(10);
    second->addWidget(status_, 1);
    second->addWidget(tabs);
    auto* layout = marginlessLayout<QVBoxLayout>(this, /*spacing=*/4);
    layout->addLayout(top);
    layout->addLayout(second);
    layout->addWidget(progress_);
    layout->addWidget(problem_);
    layout->addWidget(outcome_);

    connect(save_, &QPushButton::clicked, &openRun, &OpenRun::save);
    connect(stop_, &QPushButton::clicked, &openRun, &OpenRun::stop);
    connect(resume_, &QPushButton::clicked, &openRun, &OpenRun::resume);
    connect(review_, &QPushButton::clicked, this, &RunHeader::reviewRequested);
    connect(&openRun, &OpenRun::changed, this, &RunHeader::refresh);
}

void RunHeader::refresh() {
    const fs::path& root = openRun_.folder().root();
    name_->setText(
        name_->fontMetrics().elidedText(toQString(root.filename()), Qt::ElideMiddle, kWidestRunName));
    folder_->setText(shortPath(root));
    folder_->setToolTip(plainToolTip(folder_->text()));
    status_->setText(statusLine());
    showIfAny(problem_, withControlsNamed(openRun_.problem()));
    showIfAny(outcome_, outcome());
    save_->setVisible(openRun_.canSave());
    save_->setEnabled(!openRun_.isSaving());
    save_->setText(openRun_.isSaving() ? tr("Saving…") : tr("Save &now"));
    stop_->setVisible(openRun_.canStop());
    resume_->setVisible(openRun_.canResume());
    review_->setVisible(!openRun_.history().evaluations().empty());
    state_->setText(stateTitle(openRun_.state()));
    setLook(state_, stateLook(openRun_.state()));
    showProgress();
}

void RunHeader::showProgress() {
    const train::RunHistory& history = openRun_.history();
    const train::RunState state = openRun_.state();
    double share = state == train::RunState::Finished ? 1 : 0;
    if (history.start().totalSteps > 0) {
        share = static_cast<double>(history.currentStep()) / static_cast<double>(history.start().totalSteps);
    } else if (const auto& activity = history.activity(); activity && activity->total > 0) {
        share = static_cast<double>(activity->done) / static_cast<double>(activity->total);
    }
    const bool isUnmeasured = state == train::RunState::Preparing || state == train::RunState::Opening;
    progress_->setMaximum(isUnmeasured ? 0 : kRunProgressTicks);
    progress_->setValue(static_cast<int>(std::clamp(share, 0.0, 1.0) * kRunProgressTicks));
}

QString RunHeader::outcome() const {
    const train::RunHistory& history = openRun_.history();
    const train::RecordedEvaluation* best = history.bestEvaluation();
    if (openRun_.state() != train::RunState::Finished || history.start().totalSteps == 0) {
        return {};
    }
    if (best == nullptr) {
        return tr(
            "The run had no clips to be scored on. To learn how good its model is, choose Evaluate on the "
            "Review page.");
    }
    const QString clips =
        best->trainedSamples
            ? tr("On clips of which it was trained on some, so that new speech will go worse,")
            : tr("On speech that it was not trained on,");
    if (best->accuracy) {
        return tr("%1 the best model labels %2 of 100 clips right. Review shows which classes it confuses.")
            .arg(clips)
            .arg(qRound(100 * *best->accuracy));
    }
    const QString next =
        best->cer >= 0.5    ? tr("It has learnt little. See on the Review page whether the transcripts fit "
                                    "their clips, then train longer or on more speech.")
        : best->cer >= 0.15 ? tr("That makes a rough draft. More speech helps most: draft some on the "
                                 "Transcribe page, correct it, and train again.")
        : best->cer >= 0.05 ? tr("That makes a draft worth correcting. Try Tools > Build a language model, "
                                 "then draft more speech on the Transcribe page.")
                            : tr("Its drafts need little correcting. Use it on the Transcribe page, or hand "
                                 "it over with Tools > Export model.");
    return tr("%1 the best model makes %2 errors in 100 letters, and %3 in 100 words. %4")
        .arg(clips)
        .arg(qRound(100 * best->cer))
        .arg(qRound(100 * best->wer))
        .arg(next);
}

QString RunHeader::statusLine() const {
    const train::RunState state = openRun_.state();
    if (state == train::RunState::Opening) {
        return tr("Reading the run's events…");
    }
    if (state == train::RunState::Preparing) {
        const bool waits =
            openRun_.isSlurmJob() && (openRun_.lastLogLine().isEmpty() || openRun_.history().end());
        return waits                              ? tr("Waiting for Slurm to start the job…")
               : openRun_.lastLogLine().isEmpty() ? tr("Checking the inputs…")
                                                  : openRun_.lastLogLine();
    }
    const train::RunHistory& history = openRun_.history();
    if (!history.startTime()) {
        return tr("The run has not begun.");
    }
    QStringList parts;
    const bool trains = history.start().totalSteps > 0;
    parts << (trains ? tr("Step %1 of %2").arg(history.currentStep()).arg(history.start().totalSteps)
                     : tr("Evaluation only"));
    if (const auto seconds = history.secondsLeft();
        seconds && *seconds > 0 && state == train::RunState::Running) {
        parts << tr("%1 left").arg(QString::fromStdString(formatDuration(*seconds)));
    }
    if (const train::RecordedEvaluation* best = history.bestEvaluation()) {
        const QString score = headlineText(*best);
        parts << (trains ? tr("best %1 at step %2").arg(score, QString::number(best->step)) : score);
    }
    if (!history.start().model.empty()) {
        parts << QString::fromStdString(history.start().model);
    }
    if (history.activity() && (state == train::RunState::Running || state == train::RunState::Stopping)) {
        parts << describeActivity(*history.activity());
    }
    return dotted(parts);
}

}  // namespace wavtune
