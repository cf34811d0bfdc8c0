#include "ui/pages/runs/queue_card.h"

#include <algorithm>

#include <QHeaderView>

#include "core/commands/host/run_calls.h"
#include "ui/base/theme.h"
#include "ui/widgets/text_table.h"

namespace wavtune {

QueueCard::QueueCard(const fs::path& trainer, const ChosenHost& chosenHost)
    : table_(new QTableWidget(0, 3)),
      wake_(namedButton("wakeQueueButton", tr("Start the queue"), "primary")),
      first_(namedButton("queueFirstButton", tr("Move to front"))),
      clone_(namedButton("queueCloneButton", tr("Clone"))),
      remove_(namedButton("queueRemoveButton", tr("Remove"))) {
    setNames(this, "queueCard", tr("Queue"));
    hide();
    styleAsPathTable(table_, "queuedRuns", tr("Queued runs"));
    table_->horizontalHeader()->hide();
    table_->horizontalHeader()->resizeSection(0, 24 * fontMetrics().horizontalAdvance('0'));
    table_->horizontalHeader()->resizeSection(1, 20 * fontMetrics().horizontalAdvance('0'));
    clone_->setToolTip(tr("Set up a new run with these settings."));
    auto* explanation = new ElidedLabel({}, "muted");
    explanation->setText(tr("Each starts when its devices are free, also after this window is closed."));
    auto* top = new QHBoxLayout;
    top->setSpacing(8);
    top->addWidget(headingLabel(tr("Queue"), 1));
    top->addWidget(explanation, 1);
    for (QPushButton* button : {wake_, first_, clone_, remove_}) {
        top->addWidget(button);
    }
    body()->addLayout(top);
    body()->addWidget(table_);

    connect(table_, &QTableWidget::currentCellChanged, this, &QueueCard::enableButtons);
    connect(wake_, &QPushButton::clicked, this, [this, trainer, &chosenHost] {
        emit changeRequested([trainer, host = chosenHost.host()] {
            host.call(commands::kWakeQueue, commands::Trainer{trainer});
        });
    });
    connect(first_, &QPushButton::clicked, this, [this, &chosenHost] {
        emit changeRequested(
            [id = chosen()->id, host = chosenHost.host()] { host.call(commands::kMoveToFrontOfQueue, id); });
    });
    connect(clone_, &QPushButton::clicked, this, [this] { emit copyRequested(*chosen()); });
    connect(remove_, &QPushButton::clicked, this, [this, &chosenHost] {
        emit changeRequested(
            [id = chosen()->id, host = chosenHost.host()] { host.call(commands::kRemoveFromQueue, id); });
    });
}

void QueueCard::setQueue(launch::RunQueue queue, bool isHalted) {
    constexpr int kMostRowsShown = 3;
    const int64_t chosenId = chosen() != nullptr ? chosen()->id : 0;
    queue_ = std::move(queue);
    const auto rows = static_cast<int>(queue_.runs.size());
    const Theme theme = Theme::current();
    table_->setRowCount(rows);
    table_->setFixedHeight(std::min(rows, kMostRowsShown) * table_->verticalHeader()->defaultSectionSize());
    int chosenRow = 0;
    for (int row = 0; row < rows; ++row) {
        const launch::QueuedRun& run = queue_.runs[row];
        const fs::path folder = run.setting("output_dir");
        const QString state =
            !run.failure.empty()
                ? tr("Could not begin: %1").arg(withControlsNamed(QString::fromStdString(run.failure)))
            : isHalted        ? tr("The queue has halted, as it does at a reboot.")
            : run.isWaiting() ? tr("Waiting for its devices")
                              : tr("Checking its inputs");
        const QStringList cells = {toQString(folder.filename()),
                                   tr("devices: %1").arg(QString::fromStdString(run.setting("devices"))),
                                   state};
        for (int column = 0; column < cells.size(); ++column) {
            auto* cell = new QTableWidgetItem(cells[column]);
            cell->setToolTip(plainToolTip(column == 0 ? toQString(folder) : cells[column]));
            cell->setForeground(column == 0                           ? theme.text
                                : column == 2 && !run.failure.empty() ? theme.error
                                                                      : theme.muted);
            table_->setItem(row, column, cell);
        }
        chosenRow = run.id == chosenId ? row : chosenRow;
    }
    if (chosenRow != table_->currentRow()) {
        table_->selectRow(chosenRow);
    }
    wake_->setVisible(isHalted);
    enableButtons();
    setVisible(rows > 0);
}

const launch::QueuedRun* QueueCard::chosen() const {
    const int row = table_->currentRow();
    return row >= 0 && row < std::ssize(queue_.runs) ? &queue_.runs[row] : nullptr;
}

void QueueCard::enableButtons() {
    const launch::QueuedRun* run = chosen();
    first_->setEnabled(run != nullptr && run->isWaiting() && table_->currentRow() > 0);
    clone_->setEnabled(run != nullptr);
    remove_->setEnabled(run != nullptr);
}

}  // namespace wavtune
