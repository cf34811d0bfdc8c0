#pragma once

#include <QStackedWidget>

#include "ui/monitor/curve_card.h"
#include "ui/monitor/memory_bars.h"
#include "ui/monitor/notice_card.h"
#include "ui/run/run_session.h"

namespace wavtune {

/// The live view of a run. It redraws at the session's pace, and only while it is shown.
class MonitorPage : public QStackedWidget {
    Q_OBJECT

public:
    explicit MonitorPage(RunSession& session);

signals:
    void reviewRequested();

protected:
    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void refresh();

    const RunSession& session_;
    QWidget* dashboard_;
    CurveCard* loss_;
    CurveCard* errorRates_;
    CurveCard* memory_;
    Card* memoryNow_;
    MemoryBars* bars_;
    NoticeCard* notices_;
};

}  // namespace wavtune
