#pragma once

#include <QCoreApplication>

#include "ui/base/widgets.h"
#include "ui/run/run_session.h"

namespace wavtune {

/// WER and CER before and after training, and for the demo its credit. It shows once a run that was
/// evaluated at step 0 has finished.
class OutcomeCard : public Card {
    Q_DECLARE_TR_FUNCTIONS(OutcomeCard)

public:
    explicit OutcomeCard(const RunSession& session);

private:
    void refresh(const RunSession& session);

    QLabel* wer_;
    QLabel* cer_;
    QLabel* credit_;
};

}  // namespace wavtune
