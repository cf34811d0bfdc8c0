#pragma once

#include <array>

#include <QCoreApplication>

#include "ui/state/open_run.h"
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

}  // namespace wavtune
