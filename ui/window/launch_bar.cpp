#include "ui/window/launch_bar.h"

#include <fmt/format.h>

#include <QApplication>
#include <QClipboard>
#include <QFontDatabase>
#include <QGuiApplication>
#include <QLineEdit>

#include "core/base/format.h"
#include "core/commands/host/sending.h"
#include "core/launch/options/config_file.h"
#include "core/train/memory/run_time.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/option_field.h"
#include "ui/window/libtorch_dialog.h"
#include "ui/window/sweep_dialog.h"

namespace wavtune {
namespace {

QString commandFor(const fs::path& file, const config::Options& options) {
    std::string command = "wavtune train " + shellWord(file.native());
    // These options apply to one launch only, so a config file never holds them.
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (!spec.saved && spec.group == config::OptionGroup::Output &&
            options.value(spec.name) != spec.fallback) {
            command += fmt::format(" --{} {}", spec.name,
                                   shellWord(spellingOf(options.value(spec.name)).toStdString()));
        }
    }
    return QString::fromStdString(command);
}

/// A longer message is shown in full in the tooltip, and on its page.
constexpr int kLongestObstacle = 170;

}  // namespace

ExportDialog::ExportDialog(const fs::path& file, const config::Options& options, QWidget* parent)
    : QDialog(parent) {
    setObjectName("exportDialog");
    setWindowTitle(tr("Config exported"));
    setAttribute(Qt::WA_DeleteOnClose);
    setMinimumWidth(fontMetrics().averageCharWidth() * 96);

    auto* command = new QLineEdit(commandFor(file, options));
    setNames(command, "exportCommand", tr("Command"));
    command->setReadOnly(true);
    command->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    command->setCursorPosition(0);
    QPushButton* copy = namedButton("copyCommand", tr("Copy"), "primary");
    QPushButton* close = namedButton("closeExport", tr("Close"));
    QLabel* remarks = paragraphLabel(
        "exportRemarks", "muted",
        tr("The run goes to %1; add --output_dir to choose another folder. Paths near the file are relative "
           "to it, so move them along with it.")
                .arg(shortPath(options.text("output_dir"))) +
            (options.has("token") ? " " + tr("The token is not in the file: set HF_TOKEN where it runs.")
                                  : ""));

    auto* row = new QHBoxLayout;
    row->addWidget(command, 1);
    row->addWidget(copy);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(18, 16, 18, 14);
    layout->setSpacing(10);
    layout->addWidget(headingLabel(tr("This command runs it without the window"), 1.15));
    layout->addLayout(row);
    layout->addWidget(remarks);
    layout->addWidget(close, 0, Qt::AlignTrailing);
    connect(close, &QPushButton::clicked, this, &QDialog::accept);
    connect(copy, &QPushButton::clicked, this, [command, copy] {
        QGuiApplication::clipboard()->setText(command->text());
        copy->setText(tr("Copied"));
    });
}

LaunchBar::LaunchBar(NewRun& newRun, OpenRun& openRun)
    : newRun_(newRun),
      openRun_(openRun),
      status_(paragraphLabel("launchStatus", "muted")),
      time_(plainLabel("launchTime")),
      export_(namedButton("exportButton", tr("Export config…"))),
      sweep_(namedButton("sweepButton", tr("Try several…"))),
      queue_(namedButton("queueButton", tr("Add to queue"))),
      start_(namedButton("startButton", tr("Start training"), "primary")),
      cancel_(namedButton("cancelLaunch", tr("Cancel"))) {
    sweep_->setToolTip(tr("Train with several values of a setting, and rank the results"));
    setObjectName("launchBar");
    setLook(this, "footer");
    export_->setToolTip(tr("Save these settings as one file that runs without the window"));
    queue_->setToolTip(tr("Start as soon as the devices are free, even if the window is closed by then"));
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(16, 8, 16, 8);
    layout->addWidget(status_, 1);
    layout->addWidget(progressView("launchProgress", launching_, tr("Starting…")), 1);
    layout->addWidget(cancel_);
    layout->addWidget(time_);
    connect(cancel_, &QPushButton::clicked, &launching_, &ReportingJob::cancel);
    connect(&launching_, &ReportingJob::progressed, this, [this] {
        status_->setVisible(!launching_.isRunning());
        cancel_->setVisible(launching_.isRunning() && !launching_.progress().task.empty());
    });
    cancel_->hide();
    for (const auto& [button, action] : {std::pair(export_, Action::Export),
                                         {sweep_, Action::Sweep},
                                         {queue_, Action::Queue},
                                         {start_, Action::Start}}) {
        layout->addWidget(button);
        connect(button, &QPushButton::clicked, this, [this, wanted = action] { request(wanted); });
    }
    connect(&newRun, &NewRun::changed, this, &LaunchBar::refresh);
    connect(&newRun, &NewRun::changed, this, &LaunchBar::estimateTime);
    connect(&newRun.draft().undoStack(), &QUndoStack::indexChanged, this, [this] { refusal_.clear(); });
    refresh();
}

void LaunchBar::request(Action action) {
    if (auto* typing = qobject_cast<QLineEdit*>(QApplication::focusWidget())) {
        typing->clearFocus();  // Losing the focus commits the typed value.
    }
    waiting_ = acting_.isRunning() || launching_.isRunning() ? Action::None : action;
    refusal_.clear();
    refresh();
}

void LaunchBar::showEvent(QShowEvent* /*event*/) {
    newRun_.devices().setWatching(true);
}

void LaunchBar::hideEvent(QHideEvent* event) {
    if (!event->spontaneous()) {  // Minimising the window does not cancel a request.
        waiting_ = Action::None;
        newRun_.devices().setWatching(false);
    }
}

void LaunchBar::refresh() {
    const bool hasData = newRun_.data().isChosen();
    const bool hasFaults = !newRun_.draft().faults().empty();
    const QString obstacle = newRun_.obstacle();
    // A config may be meant for another machine, with data and GPUs that this one lacks.
    export_->setEnabled(hasData && !hasFaults);
    sweep_->setEnabled(hasData && obstacle.isEmpty());
    queue_->setEnabled(hasData && obstacle.isEmpty());
    start_->setEnabled(hasData && obstacle.isEmpty());

    if (const Action action = newRun_.isBusy() ? Action::None : std::exchange(waiting_, Action::None);
        action == Action::Export && export_->isEnabled()) {
        askWhereToExport();
    } else if (action == Action::Sweep && sweep_->isEnabled()) {
        askWhatToTry();
    } else if ((action == Action::Start || action == Action::Queue) && start_->isEnabled()) {
        launch(action);
    }

    const QString trouble = withControlsNamed(obstacle.isEmpty() ? refusal_ : obstacle);
    setLook(status_, trouble.isEmpty() ? "muted" : "error");
    status_->setToolTip(trouble.isEmpty() ? QString() : plainToolTip(trouble));
    status_->setText(trouble.size() > kLongestObstacle ? trouble.left(kLongestObstacle) + "…"
                     : !trouble.isEmpty()              ? trouble
                     : waiting_ != Action::None        ? tr("Going on as soon as the data has been read…")
                     : hasData                         ? summary()
                               : tr("Choose the recordings to train on. The rest has defaults."));
}

void LaunchBar::estimateTime() {
    if (newRun_.isBusy() || !newRun_.updateSize() || !newRun_.planner() ||
        launch::goesToSlurm(newRun_.options())) {
        estimating_.cancel();
        time_->clear();
        return;
    }
    estimating_.start(
        [plan = newRun_.planner()] { return plan().time; },
        [this](const std::optional<train::RunTime>& time) {
            time_->setText(time ? tr("Takes %1").arg(train::summarise(*time).c_str()) : QString());
            time_->setToolTip(
                time ? plainToolTip(fmt::to_string(fmt::join(train::describe(*time), " ")).c_str())
                     : QString());
        },
        [this](const QString& /*causeThatThePlanShows*/) { time_->clear(); });
}

QString LaunchBar::summary() const {
    const std::optional<commands::UpdateSize> size = newRun_.updateSize();
    if (!size || newRun_.data().reading().isRunning()) {
        return tr("Reading the data…");
    }
    const std::string model = newRun_.options().text("model_name_or_path");
    const config::ListedModel* listed = config::startingPoints().findModel(model);
    const std::vector<platform::Device>& devices = newRun_.devices().chosen();
    return dotted(
        {tr("%1 of speech").arg(formatDuration(newRun_.data().preview()->train.seconds).c_str()),
         listed != nullptr ? QString::fromStdString(listed->title) : toQString(fs::path(model).filename()),
         tr("%L1 updates").arg(size->updates),
         launch::goesToSlurm(newRun_.options()) ? tr("a Slurm job")
         : newRun_.devices().findsAllBusy()     ? tr("every GPU is busy")
         : devices.size() == 1                  ? QString::fromStdString(devices.front().label)
         : devices.front().isGpu()              ? tr("%1 GPUs").arg(devices.size())
                                                : tr("%1 CPU processes").arg(devices.size())});
}

void LaunchBar::askWhatToTry() {
    auto* dialog = new SweepDialog(newRun_.options(), window());
    connect(dialog, &QDialog::accepted, this, [this, dialog] { launch(Action::Sweep, dialog->entries()); });
    dialog->open();
}

void LaunchBar::launch(Action action, const std::vector<std::string>& varied) {
    if (action == Action::Start && newRun_.devices().findsAllBusy()) {
        refusal_ =
            tr("Every GPU is busy. Add the run to the queue, or choose its devices on the Devices page.");
        return;
    }
    if (newRun_.host().isLocal() && !hasLibTorch_) {
        LibTorchDialog::require(window(), [this, action, varied] {
            hasLibTorch_ = true;
            launch(action, varied);
        });
        return;
    }
    launching_.start(
        [action, varied, trainer = openRun_.trainer(), host = newRun_.host(),
         draft = newRun_.completed()](Reporter& reporter) {
            if (action != Action::Sweep) {
                host.call(commands::kCheckRoomForRun, draft);
            }
            config::Options options = commands::withInputsSent(draft, host, reporter);
            if (action == Action::Sweep) {
                host.call(commands::kStartSweep, commands::Trainer{trainer}, options,
                          commands::withVariedSent(varied, host, reporter), reporter);
            }
            return options;
        },
        [this, action](const config::Options& options) {
            if (action == Action::Start) {
                openRun_.start(options);
            } else if (action == Action::Queue) {
                openRun_.enqueue(options);
            } else {
                emit sweepStarted();
            }
        },
        [this](const QString& cause) { refuse(cause); });
}

void LaunchBar::askWhereToExport() {
    connect(saveFileDialog(this, tr("Export config"), tr("Configs (*.json)"),
                           newRun_.automaticFolderStem().filename() += ".json"),
            &QFileDialog::fileSelected, this, [this](const QString& file) { exportConfig(toPath(file)); });
}

void LaunchBar::exportConfig(const fs::path& file) {
    acting_.start(
        [file, options = newRun_.completed()] {
            launch::exportConfigFile(file, options);
            return options;
        },
        [this, file](const config::Options& options) { (new ExportDialog(file, options, window()))->open(); },
        [this](const QString& cause) { refuse(cause); });
}

void LaunchBar::refuse(const QString& cause) {
    refusal_ = cause;
    refresh();
}

}  // namespace wavtune
