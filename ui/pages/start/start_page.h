#pragma once

#include <QLabel>
#include <QStandardItemModel>
#include <QTableView>
#include <QTimer>

#include "core/commands/host/mirror.h"
#include "core/train/run/run_summary.h"
#include "ui/base/background_job.h"
#include "ui/state/chosen_host.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// The newest known runs, with their state and best score. It reads the disk only while it is shown.
class RecentRuns : public Card {
    Q_OBJECT

public:
    explicit RecentRuns(const ChosenHost& host);

signals:
    void chosen(const QString& folder);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void poll();
    void display(const std::vector<train::RunSummary>& runs, const QString& ifEmpty);

    QStandardItemModel* rows_;
    QTableView* table_;
    QLabel* hint_;
    std::shared_ptr<commands::RunLister> lister_;
    QTimer pause_;
    BackgroundJob polling_;
};

/// Starts, imports or opens a run, and shows why if that is refused.
class StartPage : public QWidget {
    Q_OBJECT

public:
    explicit StartPage(const ChosenHost& host);

    /// An empty cause clears the message.
    void showRefusal(const QString& cause);

signals:
    void newRunRequested();
    void demoRequested();
    void openRequested();
    void importRequested();
    void runChosen(const QString& folder);

private:
    QLabel* refusal_;
};

}  // namespace wavtune
