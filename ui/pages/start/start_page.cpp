#include "ui/pages/start/start_page.h"

#include <QHeaderView>
#include <QShortcut>

#include "ui/base/icons.h"
#include "ui/base/theme.h"
#include "ui/state/run_format.h"
#include "ui/widgets/choice_button.h"
#include "ui/widgets/text_table.h"

namespace wavtune {
namespace {

constexpr size_t kMostRecentRuns = 12;
/// Long logs are read over several polls, so that the names show at once.
constexpr double kSecondsPerRecentPoll = 0.2;

}  // namespace

RecentRuns::RecentRuns(const ChosenHost& host)
    : Card(tr("Recent runs")),
      rows_(new QStandardItemModel(this)),
      table_(textTable("recentRuns", tr("Recent runs"))),
      hint_(paragraphLabel("noRecentRuns", "muted")),
      lister_(std::make_shared<commands::RunLister>(host.host())) {
    connect(&host, &ChosenHost::changed, this, [this, &host] {
        lister_ = std::make_shared<commands::RunLister>(host.host());
        polling_.cancel();
        display({}, {});
        poll();
    });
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
    polling_.start([lister = lister_] { return lister->refresh(kSecondsPerRecentPoll).runs; },
                   [this](const std::vector<train::RunSummary>& runs) {
                       display(runs, tr("The runs that you start or open are listed here."));
                   },
                   [this](const QString& cause) { display({}, cause); });
}

void RecentRuns::display(const std::vector<train::RunSummary>& runs, const QString& ifEmpty) {
    pause_.start();
    rows_->setRowCount(static_cast<int>(std::min(runs.size(), kMostRecentRuns)));
    for (int row = 0; row < rows_->rowCount(); ++row) {
        const train::RunSummary& run = runs[row];
        int column = 0;
        for (const QString& text : {toQString(run.name()), stateTitle(run.state),
                                    run.best ? headlineText(*run.best) : percentText(NAN)}) {
            rows_->setItemData(rows_->index(row, column++),
                               {{Qt::DisplayRole, text},
                                {Qt::ToolTipRole, plainToolTip(toQString(shownPath(run.folder)))},
                                {Qt::UserRole, toQString(run.folder)}});
        }
    }
    hint_->setText(ifEmpty);
    hint_->setVisible(runs.empty());
    table_->setVisible(!runs.empty());
}

StartPage::StartPage(const ChosenHost& host) : refusal_(paragraphLabel("refusal", "alert")) {
    setObjectName("startPage");
    auto* choices = new QVBoxLayout;
    const auto offer = [&](const char* name, Glyph glyph, const QString& title, const QString& explanation,
                           void (StartPage::*signal)()) {
        auto* button = new ChoiceButton(name, glyphIcon(glyph, &Theme::accent), title, explanation);
        choices->addWidget(button);
        connect(button, &QPushButton::clicked, this, signal);
        return button;
    };
    setFocusProxy(offer("newRunButton", Glyph::Plus, tr("New run"),
                        tr("Fine-tune a model on your own recordings."), &StartPage::newRunRequested));
    offer("demoButton", Glyph::Play, tr("Try the demo"),
          tr("Teach an English model Italian. Downloads 0.4 GB."), &StartPage::demoRequested);
    offer("folderButton", Glyph::Folder, tr("Open a run…"),
          tr("Watch one that is going, or review one that has ended."), &StartPage::openRequested);
    offer("configButton", Glyph::Document, tr("Import a config…"),
          tr("Look over a JSON file of options, then run it."), &StartPage::importRequested);

    auto* recent = new RecentRuns(host);
    recent->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    connect(recent, &RecentRuns::chosen, this, &StartPage::runChosen);
    auto* columns = new QHBoxLayout;
    columns->addLayout(choices, 1);
    columns->addWidget(recent, 1);

    QLabel* purpose =
        plainLabel({}, "muted", tr("Fine-tune wav2vec2 on your own speech, and hear where it is wrong."));
    QLabel* dropHint = plainLabel(
        {}, "muted", tr("Or drop recordings, a manifest, a config or a run folder on this window."));
    refusal_->hide();

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(48, 0, 48, 0);
    layout->setSpacing(10);
    layout->addStretch(2);
    layout->addWidget(iconView(applicationIcon(), 76), 0, Qt::AlignCenter);
    layout->addWidget(headingLabel("wavtune", 2.4), 0, Qt::AlignCenter);
    layout->addWidget(purpose, 0, Qt::AlignCenter);
    layout->addSpacing(18);
    layout->addLayout(columns);
    layout->addSpacing(8);
    layout->addWidget(dropHint, 0, Qt::AlignCenter);
    layout->addWidget(refusal_);
    layout->addStretch(3);
}

void StartPage::showRefusal(const QString& cause) {
    showIfAny(refusal_, cause);
}

}  // namespace wavtune
