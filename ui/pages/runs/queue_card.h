#pragma once

#include <functional>

#include <QTableWidget>

#include "core/launch/queue/run_queue.h"
#include "ui/state/chosen_host.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// The runs that wait for their devices. It hides while there are none.
class QueueCard : public Card {
    Q_OBJECT

public:
    /// `trainer` is the `wavtune` program.
    QueueCard(const fs::path& trainer, const ChosenHost& chosenHost);

    void setQueue(launch::RunQueue queue, bool isHalted);

signals:
    /// Runs `change` in the background. It may throw.
    void changeRequested(const std::function<void()>& change);
    void copyRequested(const launch::QueuedRun& run);

private:
    const launch::QueuedRun* chosen() const;
    void enableButtons();

    launch::RunQueue queue_;
    QTableWidget* table_;
    QPushButton* wake_;
    QPushButton* first_;
    QPushButton* clone_;
    QPushButton* remove_;
};

}  // namespace wavtune
