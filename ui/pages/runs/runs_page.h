#pragma once

#include <functional>
#include <memory>

#include <QLabel>
#include <QPushButton>
#include <QSortFilterProxyModel>
#include <QStackedWidget>
#include <QTableView>

#include "core/train/run/run_summary.h"
#include "ui/state/chosen_host.h"
#include "ui/state/open_run.h"

namespace wavtune {

class Comparison;
class QueueCard;
class RunList;
class RunUpkeep;

/// Every known run, the queue, and a comparison. It reads the disk only while it is shown.
class RunsPage : public QWidget {
    Q_OBJECT

public:
    RunsPage(OpenRun& openRun, const ChosenHost& host);

signals:
    /// Asks to set up a new run with these options, without starting it.
    void draftRequested(const wavtune::config::Options& options);
    /// Asks to open `run` on the Review page, compared with `baseline`.
    void comparisonRequested(const std::filesystem::path& baseline, const std::filesystem::path& run);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeListCard();
    void connectButtons();
    const train::RunSummary* chosen() const;
    void showChosen();
    void offerModels();
    void askHowMuchLonger();
    void draft(const std::function<config::Options()>& read);
    void change(const std::function<void()>& work);
    void complain(const QString& cause);
    void poll();
    void showRuns(std::vector<train::RunSummary> runs);

    OpenRun& openRun_;
    RunList* list_;
    QSortFilterProxyModel* sorted_;
    QTableView* table_;
    QPushButton* open_;
    QPushButton* resume_;
    QPushButton* clone_;
    QPushButton* branch_;
    RunUpkeep* upkeep_;
    QLabel* failure_;
    QLabel* problem_;
    QLabel* hint_;
    QStackedWidget* listOrHint_;
    QueueCard* queue_;
    Comparison* comparison_;
    std::shared_ptr<commands::RunLister> lister_;
    bool hasPollFailed_ = false;
    QTimer pollTimer_;
    BackgroundJob polling_;
    BackgroundJob drafting_;
    BackgroundJob changing_;
};

}  // namespace wavtune
