#pragma once

#include <deque>
#include <vector>

#include <QElapsedTimer>
#include <QStackedWidget>
#include <QTabBar>

#include "ui/pages/monitor/notice_card.h"
#include "ui/pages/monitor/run_curves.h"
#include "ui/pages/monitor/sample_card.h"
#include "ui/state/open_run.h"
#include "ui/widgets/bar_card.h"
#include "ui/widgets/curve_card.h"

namespace wavtune {

/// The live view of a run. It redraws whenever the run is polled, and only the visible plots.
class MonitorPage : public QStackedWidget {
    Q_OBJECT

public:
    explicit MonitorPage(OpenRun& openRun);

signals:
    void reviewRequested();

protected:
    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    using Tracer = CurveSet (RunCurves::*)() const;

    CurveCard* makePlot(const QString& objectName, const QString& title, const QString& emptyHint,
                        Tracer tracer);
    void addView(const QString& title, const std::vector<std::vector<Card*>>& rows);
    void forgetRun();
    void refresh();
    void drawStalePlots();

    const OpenRun& openRun_;
    QWidget* dashboard_;
    QTabBar* tabs_;
    QStackedWidget* views_;
    std::vector<std::pair<CurveCard*, Tracer>> plots_;
    std::deque<size_t> stalePlots_;  ///< indices of `plots_`
    QTimer nextPlot_;
    SampleCard* samples_;
    BarCard* memoryBars_;  ///< in the overview only with several devices
    BarCard* memoryParts_;
    BarCard* timeBars_;
    BarCard* profileBars_;
    NoticeCard* notices_;
    QElapsedTimer sinceDrawn_;
};

}  // namespace wavtune
