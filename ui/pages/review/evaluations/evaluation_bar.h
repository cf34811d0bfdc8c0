#pragma once

#include <array>

#include <QCoreApplication>

#include "ui/pages/review/evaluations/evaluation_chooser.h"
#include "ui/pages/review/evaluations/side_dialog.h"
#include "ui/state/open_run.h"
#include "ui/state/side_job.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// WER and CER, or accuracy and macro F1, before and after training, and for the demo its credit. It is blank
/// until a run that was evaluated at step 0 has finished.
class OutcomeStrip : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(OutcomeStrip)

public:
    explicit OutcomeStrip(const OpenRun& openRun);

private:
    void refresh(const OpenRun& openRun);

    QWidget* content_;
    std::array<QLabel*, 2> captions_{};
    QLabel* wer_;
    QLabel* cer_;
    QLabel* credit_;
};

/// The top of the page: the choice of evaluation, buttons that start more of them, and a status line.
class EvaluationBar : public QWidget {
    Q_OBJECT

public:
    /// `extras` go after the buttons.
    EvaluationBar(const OpenRun& openRun, const QList<QWidget*>& extras);

    EvaluationChooser& chooser() const { return *chooser_; }
    /// Asks for a model, and has it evaluate the run's training data or other data, to find bad labels.
    void rank(bool takesTrainingData);
    void report(const QString& message, bool isProblem);

signals:
    /// The evaluation in `folder`, which `rank` asked for, is about to be chosen.
    void ranked(const std::filesystem::path& folder);

private:
    /// Fills in the offer's models in the background, because that reads the disk, and then asks.
    void prepareOffer(SideDialog::Offer offer);
    void ask(const SideDialog::Offer& offer);

    const OpenRun& openRun_;
    EvaluationChooser* chooser_;
    QWidget* newsRow_;
    QLabel* news_;
    QPushButton* dismiss_;
    SideJob* job_;
    launch::SideRequest lastRequest_;

    BackgroundJob offering_;
};

}  // namespace wavtune
