#include "ui/monitor/monitor_page.h"

#include <algorithm>

#include <QEvent>

#include "ui/monitor/run_curves.h"
#include "ui/monitor/run_header.h"

namespace wavtune {

MonitorPage::MonitorPage(RunSession& session)
    : session_(session),
      dashboard_(new QWidget),
      loss_(new CurveCard("lossPlot", tr("Loss by step"), tr("The loss appears with the first step."))),
      errorRates_(new CurveCard("errorPlot", tr("Error rates, %"),
                                tr("Word and character errors appear with the first evaluation."))),
      memory_(new CurveCard("memoryPlot", tr("Peak memory, GiB"),
                            tr("Each device gets a line with the first step."))),
      memoryNow_(new Card(tr("Memory now"))),
      bars_(new MemoryBars),
      notices_(new NoticeCard) {
    setObjectName("monitorPage");
    QLabel* hint = paragraphLabel("monitorHint", "muted");
    hint->setText(tr("No run is open.\nTry the demo, run a config or open a run folder from Start."));
    addWidget(emptyState(glyphIcon(Glyph::Curve, &Theme::muted), hint));
    addWidget(dashboard_);

    auto* header = new RunHeader(session);
    memoryNow_->body()->addWidget(bars_, 1);
    auto* grid = new QGridLayout(dashboard_);
    grid->setContentsMargins({});
    grid->setSpacing(10);
    grid->addWidget(header, 0, 0, 1, 2);
    grid->addWidget(loss_, 1, 0);
    grid->addWidget(errorRates_, 1, 1);
    grid->addWidget(memory_, 2, 0);
    grid->addWidget(memoryNow_, 2, 1);
    grid->addWidget(notices_, 3, 0, 1, 2);
    grid->setRowStretch(1, 9);
    grid->setRowStretch(2, 7);
    grid->setRowStretch(3, 5);
    // The stretches alone share out the room, so that a growing legend moves nothing.
    for (Card* card : std::initializer_list<Card*>{loss_, errorRates_, memory_, memoryNow_, notices_}) {
        card->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        card->setMinimumSize(280, 100);
    }

    connect(header, &RunHeader::reviewRequested, this, &MonitorPage::reviewRequested);
    connect(&session, &RunSession::opened, notices_, &NoticeCard::clear);
    connect(&session, &RunSession::changed, this, &MonitorPage::refresh);
}

void MonitorPage::showEvent(QShowEvent* event) {
    QStackedWidget::showEvent(event);
    refresh();
}

void MonitorPage::changeEvent(QEvent* event) {
    QStackedWidget::changeEvent(event);
    if (event->type() == QEvent::StyleChange) {
        notices_->clear();
        refresh();
    }
}

void MonitorPage::refresh() {
    if (!isVisible() || session_.state() == RunState::None) {
        return;
    }
    setCurrentWidget(dashboard_);
    const RunHistory& history = session_.history();
    const RunCurves curves(history);
    const auto lastStep = static_cast<double>(std::max(history.start().totalSteps, history.currentStep()));
    loss_->setCurves(curves.loss(), lastStep);
    errorRates_->setCurves(curves.errorRates(), lastStep);
    memory_->setCurves(curves.memory(), lastStep);
    bars_->setHistory(history);
    memoryNow_->setLegend(bars_->legend());
    notices_->showNotices(history.notices());
}

}  // namespace wavtune
