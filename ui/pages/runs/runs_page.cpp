#include "ui/pages/runs/runs_page.h"

#include <algorithm>

#include <QHeaderView>
#include <QInputDialog>
#include <QMenu>
#include <QShortcut>

#include "ui/base/icons.h"
#include "ui/base/theme.h"
#include "ui/pages/runs/comparison.h"
#include "ui/pages/runs/queue_card.h"
#include "ui/pages/runs/run_list.h"
#include "ui/pages/runs/run_upkeep.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text_table.h"

namespace wavtune {
namespace {

constexpr int kRunsPollMilliseconds = 1000;
/// The list is shown after reading for this long, and filled in as the rest is read.
constexpr double kSecondsPerReading = 0.25;

}  // namespace

RunsPage::RunsPage(OpenRun& openRun, const ChosenHost& host)
    : openRun_(openRun),
      list_(new RunList(this)),
      sorted_(new QSortFilterProxyModel(this)),
      table_(new QTableView),
      open_(namedButton("openRunButton", tr("&Open"), "primary")),
      resume_(namedButton("resumeRunButton", tr("Res&ume"))),
      clone_(namedButton("cloneRunButton", tr("&Clone"))),
      branch_(namedButton("branchRunButton", tr("&New run from…"))),
      upkeep_(new RunUpkeep),
      failure_(new ElidedLabel("listedRunFailure", "warning")),
      problem_(paragraphLabel("runsProblem", "alert")),
      hint_(paragraphLabel("runsHint", "muted")),
      listOrHint_(new QStackedWidget),
      queue_(new QueueCard(openRun.trainer(), host)),
      comparison_(new Comparison),
      lister_(std::make_shared<commands::RunLister>(host.host())) {
    setObjectName("runsPage");
    problem_->hide();
    hint_->setText(tr("Reading the list of runs…"));
    listOrHint_->addWidget(emptyState(glyphIcon(Glyph::Folder, &Theme::muted), hint_));
    listOrHint_->addWidget(makeListCard());
    listOrHint_->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Ignored);
    listOrHint_->setMinimumHeight(150);
    comparison_->hide();
    auto* layout = marginlessLayout<QVBoxLayout>(this, /*spacing=*/10);
    layout->addWidget(problem_);
    layout->addWidget(listOrHint_, 1);
    layout->addWidget(queue_);
    layout->addWidget(comparison_, 1);

    connectButtons();
    connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &RunsPage::showChosen);
    const auto compare = [this] { comparison_->setRuns(list_->ticked()); };
    connect(list_, &RunList::dataChanged, this, compare);
    connect(list_, &RunList::modelReset, this, compare);
    connect(comparison_, &Comparison::clipsRequested, this, &RunsPage::comparisonRequested);
    connect(queue_, &QueueCard::changeRequested, this, &RunsPage::change);
    connect(queue_, &QueueCard::copyRequested, this, [this](const launch::QueuedRun& run) {
        draft([machine = lister_->host(), id = run.id] {
            return machine.call(commands::kOptionsOfQueuedRun, id);
        });
    });
    connect(upkeep_, &RunUpkeep::changeRequested, this, &RunsPage::change);
    connect(upkeep_, &RunUpkeep::siblingsRequested, list_, &RunList::tickAllIn);
    connect(&host, &ChosenHost::changed, this, [this, &host] {
        lister_ = std::make_shared<commands::RunLister>(host.host());
        polling_.cancel();
        problem_->hide();
        queue_->setQueue({}, false);
        showRuns({});
        hint_->setText(tr("Reading the list of runs…"));
        poll();
    });
    connect(&openRun, &OpenRun::queued, this, &RunsPage::poll);
    pollTimer_.setSingleShot(true);
    connect(&pollTimer_, &QTimer::timeout, this, &RunsPage::poll);
}

QWidget* RunsPage::makeListCard() {
    sorted_->setSourceModel(list_);
    sorted_->setSortRole(RunList::kSortRole);
    table_->setModel(sorted_);
    styleAsPathTable(table_, "knownRuns", tr("Known runs"));
    table_->setAccessibleDescription(tr("Enter opens a run, and Space ticks it for the comparison."));
    QHeaderView* header = table_->horizontalHeader();
    int column = 0;
    for (const int digits : {20, 22, 15, 11, 24, 16}) {
        header->resizeSection(column++, digits * fontMetrics().horizontalAdvance('0'));
    }
    header->setSortIndicator(-1, Qt::AscendingOrder);
    table_->setSortingEnabled(true);
    resume_->setToolTip(tr("Go on from the run's newest checkpoint."));
    clone_->setToolTip(tr("Set up a new run with this one's settings."));
    branch_->setToolTip(tr("Set up a new run that starts from one of this run's models."));

    auto* top = new QHBoxLayout;
    top->setSpacing(8);
    top->addWidget(headingLabel(tr("Runs"), 1.45));
    top->addStretch();
    for (QPushButton* button : {static_cast<QPushButton*>(upkeep_), branch_, clone_, resume_, open_}) {
        top->addWidget(button);
    }
    auto* card = new Card;
    card->body()->addLayout(top);
    card->body()->addWidget(table_, 1);
    // One row that is always there, so that the table does not shift as the choice changes.
    auto* details = new QHBoxLayout;
    details->addWidget(upkeep_->details(), 1);
    details->addWidget(failure_, 2);
    card->body()->addLayout(details);
    return card;
}

void RunsPage::connectButtons() {
    // Each is disabled unless a run is chosen.
    connect(open_, &QPushButton::clicked, this, [this] { openRun_.open(chosen()->folder); });
    connect(resume_, &QPushButton::clicked, this,
            [this] { chosen()->canResume() ? openRun_.resumeRunIn(chosen()->folder) : askHowMuchLonger(); });
    connect(clone_, &QPushButton::clicked, this, [this] {
        draft([folder = chosen()->folder] {
            return commands::Host::of(folder).call(commands::kOptionsLikeRun, folder, fs::path());
        });
    });
    connect(branch_, &QPushButton::clicked, this, &RunsPage::offerModels);
    connect(table_, &QTableView::doubleClicked, open_, &QPushButton::click);
    new QShortcut(Qt::Key_Return, table_, open_, &QPushButton::click, Qt::WidgetShortcut);
    const auto toggleTick = [this] {
        if (chosen() != nullptr) {
            list_->toggleTick(sorted_->mapToSource(table_->currentIndex()).row());
        }
    };
    new QShortcut(Qt::Key_Space, table_, this, toggleTick, Qt::WidgetShortcut);
}

const train::RunSummary* RunsPage::chosen() const {
    const QModelIndex index = sorted_->mapToSource(table_->currentIndex());
    return index.isValid() ? &list_->runs()[index.row()] : nullptr;
}

void RunsPage::showChosen() {
    const train::RunSummary* run = chosen();
    const bool hasOptions = run != nullptr && !run->options.is_null() && !config::transcribes(run->options);
    open_->setEnabled(run != nullptr);
    // The rounds of self-training have a length that cannot change.
    const bool isComplete = hasOptions && run->state == train::RunState::Finished && run->step > 0 &&
                            run->options.value("unlabeled_file", Json()).is_null();
    resume_->setText(isComplete ? tr("Train &longer…") : tr("Res&ume"));
    resume_->setEnabled(isComplete || (run != nullptr && run->canResume()));
    clone_->setEnabled(hasOptions);
    branch_->setEnabled(hasOptions && !run->models.empty());
    upkeep_->setRun(run);
    failure_->setText(run != nullptr ? withControlsNamed(QString::fromStdString(run->failure)) : QString());
    failure_->setToolTip(plainToolTip(failure_->text()));
    failure_->setVisible(!failure_->text().isEmpty());
}

void RunsPage::offerModels() {
    const train::RunFolder folder(chosen()->folder);
    auto* menu = new QMenu(this);
    menu->setObjectName("startingModels");
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const fs::path& model : chosen()->models) {
        const QString title = model == folder.best()   ? tr("The best model")
                              : model == folder.root() ? tr("The final model")
                                                       : toQString(model.filename());
        menu->addAction(title, this, [this, folder, model] {
            draft([folder, model] {
                return commands::Host::of(model).call(commands::kOptionsLikeRun, folder.root(), model);
            });
        });
    }
    menu->popup(branch_->mapToGlobal(branch_->rect().bottomLeft()));
}

void RunsPage::askHowMuchLonger() {
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Train longer"));
    dialog->setLabelText(tr("Updates to add to the run's %L1:").arg(chosen()->step));
    dialog->setIntRange(1, INT_MAX);
    dialog->setIntValue(static_cast<int>(std::min<int64_t>(chosen()->step, INT_MAX)));
    connect(dialog, &QInputDialog::intValueSelected, this,
            [this, folder = chosen()->folder, done = chosen()->step](int more) {
                openRun_.resumeRunIn(folder, done + more);
            });
    dialog->open();
}

void RunsPage::draft(const std::function<config::Options()>& read) {
    problem_->hide();
    drafting_.start(
        read, [this](const config::Options& options) { emit draftRequested(options); },
        [this](const QString& cause) { complain(cause); });
}

void RunsPage::change(const std::function<void()>& work) {
    problem_->hide();
    changing_.add(
        work, [this] { poll(); }, [this](const QString& cause) { complain(cause); });
}

void RunsPage::complain(const QString& cause) {
    problem_->setText(withControlsNamed(cause));
    problem_->show();
}

void RunsPage::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    problem_->hide();
    poll();
}

void RunsPage::poll() {
    if (!isVisible() || polling_.isRunning()) {
        return;
    }
    const auto read = [lister = lister_] { return lister->refresh(kSecondsPerReading); };
    const auto show = [this](commands::RunListing news) {
        if (std::exchange(hasPollFailed_, false)) {
            problem_->hide();
        }
        const bool hasUnread =
            std::ranges::count(news.runs, train::RunState::Opening, &train::RunSummary::state) > 0;
        pollTimer_.start(hasUnread ? 0 : kRunsPollMilliseconds);
        queue_->setQueue(std::move(news.queue), news.isHalted);
        showRuns(std::move(news.runs));
    };
    polling_.start(read, show, [this](const QString& cause) {
        pollTimer_.start(kRunsPollMilliseconds);
        hasPollFailed_ = true;
        complain(cause);
    });
}

void RunsPage::showRuns(std::vector<train::RunSummary> runs) {
    const fs::path wasChosen = chosen() != nullptr ? chosen()->folder : fs::path();
    list_->setRuns(std::move(runs));
    const std::vector<train::RunSummary>& listed = list_->runs();
    if (chosen() == nullptr && !listed.empty()) {
        const auto found = std::ranges::find(listed, wasChosen, &train::RunSummary::folder);
        const int row = found == listed.end() ? 0 : static_cast<int>(found - listed.begin());
        table_->setCurrentIndex(sorted_->mapFromSource(list_->index(row, 0)));
    }
    showChosen();
    hint_->setText(
        tr("No run is known yet.\nEvery run that you start or open, here or in a terminal, is listed."));
    listOrHint_->setCurrentIndex(listed.empty() ? 0 : 1);
    comparison_->setVisible(!listed.empty());
}

}  // namespace wavtune
