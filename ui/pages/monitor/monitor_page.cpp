#include "ui/pages/monitor/monitor_page.h"

#include <algorithm>

#include <QEvent>

#include "ui/base/icons.h"
#include "ui/pages/monitor/run_bars.h"
#include "ui/pages/monitor/run_header.h"
#include "ui/widgets/controls.h"

namespace wavtune {
namespace {

/// While a long log is read, its parts come faster than is worth drawing.
constexpr int kOpeningRedrawMilliseconds = 400;
/// A longer run has its plots drawn one by one, with keys and clicks handled in between.
constexpr size_t kMostStepsDrawnAtOnce = 20'000;
constexpr int kPlotPauseMilliseconds = 15;

/// Only the stretch factors divide the space, so that a growing legend moves nothing.
void leaveSizeToStretches(QWidget* card) {
    card->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    card->setMinimumSize(240, 100);
}

}  // namespace

MonitorPage::MonitorPage(OpenRun& openRun)
    : openRun_(openRun),
      dashboard_(new QWidget),
      tabs_(new QTabBar),
      views_(new QStackedWidget),
      samples_(new SampleCard),
      memoryBars_(
          new BarCard("memoryBars", tr("Memory now"), tr("Each device gets a bar as the run begins."))),
      memoryParts_(new BarCard("memoryParts", tr("Where the memory goes"),
                               tr("Each device gets a bar as the run begins."))),
      timeBars_(new BarCard("timeBars", tr("Time"), tr("No device has reported its timing."))),
      profileBars_(new BarCard("profileBars", tr("Where an update's time goes"),
                               tr("Appears with the first step of a run that has the option profile."))),
      notices_(new NoticeCard) {
    setObjectName("monitorPage");
    QLabel* hint = paragraphLabel("monitorHint", "muted",
                                  tr("No run is open.\nBegin one from Start, or open one from Runs."));
    addWidget(emptyState(glyphIcon(Glyph::Curve, &Theme::muted), hint));
    addWidget(dashboard_);

    auto* header = new RunHeader(openRun, tabs_);
    setNames(tabs_, "monitorViews", tr("Plots to show"));
    tabs_->setDrawBase(false);
    auto* layout = marginlessLayout<QVBoxLayout>(dashboard_, /*spacing=*/10);
    layout->addWidget(header);
    layout->addWidget(views_, 16);
    layout->addWidget(notices_, 4);
    leaveSizeToStretches(notices_);

    const QString soon = tr("Appears with the first step.");
    addView(tr("Overview"),
            {{makePlot("lossPlot", tr("Loss"), soon, &RunCurves::loss),
              makePlot("errorPlot", tr("Error rates, %"), tr("Errors appear with the first evaluation."),
                       &RunCurves::errorRates)},
             {samples_,
              makePlot("memoryPlot", tr("Memory, GiB"), tr("Each device gets a line as the run begins."),
                       &RunCurves::memory),
              memoryBars_}});
    addView(
        tr("Details"),
        {{makePlot("learningRatePlot", tr("Learning rate"), soon, &RunCurves::learningRate),
          makePlot("gradientNormPlot", tr("Gradient norm"), soon, &RunCurves::gradientNorm),
          makePlot("blankPlot", tr("Blank frames, %"),
                   tr("Appears with the first step of a model that transcribes."), &RunCurves::blankShare)},
         {makePlot("speedPlot", tr("Audio s per s"), soon, &RunCurves::speed),
          makePlot("loadPlot", tr("Device load, %"), tr("No device has told its load."), &RunCurves::load),
          timeBars_}});
    addView(tr("Profile"), {{memoryParts_, profileBars_}});

    connect(header, &RunHeader::reviewRequested, this, &MonitorPage::reviewRequested);
    nextPlot_.setSingleShot(true);
    nextPlot_.setInterval(kPlotPauseMilliseconds);
    connect(&nextPlot_, &QTimer::timeout, this, &MonitorPage::drawStalePlots);
    connect(tabs_, &QTabBar::currentChanged, views_, &QStackedWidget::setCurrentIndex);
    connect(views_, &QStackedWidget::currentChanged, this, &MonitorPage::refresh);
    connect(&openRun, &OpenRun::opened, this, &MonitorPage::forgetRun);
    connect(&openRun, &OpenRun::changed, this, [this] {
        if (openRun_.state() != train::RunState::Opening || !sinceDrawn_.isValid() ||
            sinceDrawn_.hasExpired(kOpeningRedrawMilliseconds)) {
            refresh();
        }
    });
}

CurveCard* MonitorPage::makePlot(const QString& objectName, const QString& title, const QString& emptyHint,
                                 Tracer tracer) {
    return plots_.emplace_back(new CurveCard(objectName, title, emptyHint), tracer).first;
}

void MonitorPage::addView(const QString& title, const std::vector<std::vector<Card*>>& rows) {
    auto* view = new QWidget;
    auto* column = marginlessLayout<QVBoxLayout>(view, /*spacing=*/10);
    for (const std::vector<Card*>& cards : rows) {
        auto* row = new QHBoxLayout;
        column->addLayout(row, column->count() == 0 ? 9 : 8);
        for (Card* card : cards) {
            leaveSizeToStretches(card);
            row->addWidget(card, card == samples_ ? 2 : 1);
        }
    }
    views_->addWidget(view);
    tabs_->addTab(title);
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

void MonitorPage::forgetRun() {
    notices_->clear();
    sinceDrawn_.invalidate();
    for (const auto& [card, tracer] : plots_) {
        card->resetZoom();
    }
}

void MonitorPage::refresh() {
    if (!isVisible() || openRun_.state() == train::RunState::None) {
        return;
    }
    setCurrentWidget(dashboard_);
    const train::RunHistory& history = openRun_.history();
    for (size_t i = 0; i < plots_.size(); ++i) {
        if (plots_[i].first->parentWidget() == views_->currentWidget() &&
            std::ranges::count(stalePlots_, i) == 0) {
            stalePlots_.push_back(i);
        }
    }
    drawStalePlots();
    samples_->follow(openRun_);
    memoryBars_->setVisible(history.start().devices.size() > 1);
    memoryBars_->setBars(RunBars(history).memory());
    memoryParts_->setBars(RunBars(history).memory());
    timeBars_->setBars(RunBars(history).time());
    profileBars_->setBars(RunBars(history).profile());
    notices_->showNotices(history.notices());
    if (history.startTime()) {
        sinceDrawn_.start();
    }
}

void MonitorPage::drawStalePlots() {
    const train::RunHistory& history = openRun_.history();
    while (!stalePlots_.empty()) {
        const auto& [card, tracer] = plots_[stalePlots_.front()];
        stalePlots_.pop_front();
        card->setCurves((RunCurves(history).*tracer)());
        if (history.steps().size() > kMostStepsDrawnAtOnce) {
            nextPlot_.start();
            return;
        }
    }
}

}  // namespace wavtune
