#include "ui/pages/start/recent_runs.h"

#include <QHeaderView>
#include <QShortcut>

#include "ui/state/run_format.h"
#include "ui/widgets/text_table.h"

namespace wavtune {
namespace {

constexpr size_t kMostRecentRuns = 12;
/// Long logs are read over several polls, so that the names show at once.
constexpr double kSecondsPerRecentPoll = 0.2;

}  // namespace

RecentRuns::RecentRuns()
    : Card(tr("Recent runs")),
      rows_(new QStandardItemModel(this)),
      table_(textTable("recentRuns", tr("Recent runs"))),
      hint_(paragraphLabel("noRecentRuns", "muted")) {
    rows_->setHorizontalHeaderLabels({tr("Run"), tr("State"), tr("Best score")});
    table_->setModel(rows_);
    table_->setTextElideMode(Qt::ElideMiddle);
    table_->viewport()->setCursor(Qt::PointingHandCursor);
    table_->horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance('0') * 12);
    table_->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
    table_->hide();
    hint_->setAlignment(Qt::AlignCenter);
    body()->addWidget(table_, 1);
    body()->addWidget(hint_, 1);

    const auto choose = [this] {
        if (const QModelIndex index = table_->currentIndex(); index.isValid()) {
            emit chosen(index.data(Qt::UserRole).toString());
        }
    };
    connect(table_, &QTableView::clicked, this, choose);
    for (const Qt::Key key : {Qt::Key_Return, Qt::Key_Enter}) {
        new QShortcut(key, table_, this, choose, Qt::WidgetShortcut);
    }
    pause_.setSingleShot(true);
    pause_.setInterval(std::chrono::seconds(1));
    connect(&pause_, &QTimer::timeout, this, &RecentRuns::poll);
}

void RecentRuns::showEvent(QShowEvent* /*event*/) {
    poll();
}

void RecentRuns::poll() {
    if (!isVisible() || polling_.isRunning()) {
        return;
    }
    polling_.start([catalog = catalog_] { return catalog->refresh(kSecondsPerRecentPoll); },
                   [this](const std::vector<RunSummary>& runs) {
                       display(runs, tr("The runs that you start or open are listed here."));
                   },
                   [this](const QString& cause) { display({}, cause); });
}

void RecentRuns::display(const std::vector<RunSummary>& runs, const QString& ifEmpty) {
    pause_.start();
    rows_->setRowCount(static_cast<int>(std::min(runs.size(), kMostRecentRuns)));
    for (int row = 0; row < rows_->rowCount(); ++row) {
        const RunSummary& run = runs[row];
        int column = 0;
        for (const QString& text : {toQString(run.folder.filename()), stateTitle(run.state),
                                    run.best ? headlineText(*run.best) : percentText(NAN)}) {
            rows_->setItemData(rows_->index(row, column++),
                               {{Qt::DisplayRole, text},
                                {Qt::ToolTipRole, plainToolTip(toQString(run.folder))},
                                {Qt::UserRole, toQString(run.folder)}});
        }
    }
    hint_->setText(ifEmpty);
    hint_->setVisible(runs.empty());
    table_->setVisible(!runs.empty());
}

}  // namespace wavtune
