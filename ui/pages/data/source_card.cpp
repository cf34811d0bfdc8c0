#include "ui/pages/data/source_card.h"

#include <QFileDialog>
#include <QInputDialog>
#include <QMenu>

#include "core/commands/draft/chosen_path.h"
#include "core/config/tasks.h"
#include "ui/widgets/host_file_dialog.h"

namespace wavtune {

SourceCard::SourceCard(NewRun& newRun)
    : newRun_(newRun),
      trainPath_(new ElidedLabel("trainPath")),
      evalPath_(new ElidedLabel("evalPath")),
      unlabeledPath_(new ElidedLabel("unlabeledPath")),
      trainSplit_(makeChooser("train_split_name", tr("Split to train on"))),
      evalSplit_(makeChooser("eval_split_name", tr("Split to evaluate on"))),
      task_(makeChooser("task", tr("What the model is to learn"))),
      tierTitle_(headingLabel(tr("Tier"), 1)),
      tierHint_(new ElidedLabel("tierHint")),
      tier_(makeChooser("tier", tr("Tier that holds the transcripts"))),
      holdout_(new QSpinBox),
      onHost_(namedButton("chooseOnHost", tr("On the server…"))),
      trainFolder_(namedButton("chooseFolder", tr("Choose a folder…"))),
      evalChoice_(namedButton("chooseEvaluation", tr("Use other clips"))) {
    auto* grid = new QGridLayout;
    grid->setSpacing(8);
    grid->setColumnMinimumWidth(0, fontMetrics().horizontalAdvance(tr("Untranscribed")) + 20);
    grid->addWidget(headingLabel(tr("Training"), 1), 0, 0);
    grid->addLayout(makeTrainingRow(), 0, 1);
    grid->addWidget(headingLabel(tr("Evaluation"), 1), 1, 0);
    grid->addLayout(makeEvaluationRow(), 1, 1);
    grid->addWidget(headingLabel(tr("Untranscribed"), 1), 2, 0);
    grid->addLayout(makeUnlabeledRow(), 2, 1);
    grid->addWidget(tierTitle_, 3, 0);
    grid->addLayout(makeTierRow(), 3, 1);
    grid->setColumnStretch(1, 1);
    body()->addLayout(grid);
    body()->addWidget(progressView("dataProgress", newRun.data().reading(), tr("Looking for clips…")));
    setFocusProxy(trainFolder_);
    connect(&newRun, &NewRun::changed, this, &SourceCard::refresh);
    refresh();
}

QHBoxLayout* SourceCard::makeTrainingRow() {
    QPushButton* manifest = namedButton("chooseManifest", tr("Choose a file…"));
    connect(trainFolder_, &QPushButton::clicked, this, [this] { choose(launch::DataRole::Training, true); });
    connect(onHost_, &QPushButton::clicked, this, [this] {
        connect(HostFileDialog::ask(newRun_.host(), tr("Training data"), this), &HostFileDialog::chosen,
                &newRun_, &NewRun::chooseData);
    });
    connect(manifest, &QPushButton::clicked, this, [this] { choose(launch::DataRole::Training, false); });
    auto* menu = new QMenu(this);
    menu->addAction(tr("Take a dataset from the hub…"), this, &SourceCard::chooseOnHub)
        ->setObjectName("chooseHubDataset");
    adding_ << menu->addAction(tr("Add another folder…"), this, [this] { addDataset(true); })
            << menu->addAction(tr("Add another file…"), this, [this] { addDataset(false); });
    adding_.front()->setObjectName("addFolder");
    QPushButton* more = namedButton("moreData", tr("More"));
    more->setAccessibleName(tr("More ways to choose training data"));
    more->setMenu(menu);
    task_->setObjectName("taskChooser");
    for (const config::Task& task : config::tasks()) {
        task_->addItem(toQString(task.title), toQString(task.name));
    }
    auto* row = new QHBoxLayout;
    row->addWidget(trainPath_, 1);
    for (QWidget* widget :
         std::initializer_list<QWidget*>{task_, trainSplit_, onHost_, trainFolder_, manifest, more}) {
        row->addWidget(widget);
    }
    return row;
}

QHBoxLayout* SourceCard::makeEvaluationRow() {
    setNames(holdout_, "holdout", tr("Share to hold out"));
    holdout_->setPrefix(tr("Hold out "));
    holdout_->setSuffix(" %");
    holdout_->setRange(0, qRound(100 * config::requireOption("eval_holdout").max));
    holdout_->setSingleStep(5);
    holdout_->setKeyboardTracking(false);
    connect(holdout_, &QSpinBox::valueChanged, this,
            [this](int percent) { newRun_.draft().set("eval_holdout", percent / 100.0); });

    auto* menu = new QMenu(this);
    menu->addAction(tr("Choose a folder…"), this, [this] { choose(launch::DataRole::Evaluation, true); });
    menu->addAction(tr("Choose a file…"), this, [this] { choose(launch::DataRole::Evaluation, false); });
    clearEval_ = menu->addAction(tr("Take them from the training data"), this,
                                 [this] { newRun_.draft().set("eval_file", nullptr); });
    evalChoice_->setMenu(menu);
    auto* row = new QHBoxLayout;
    row->addWidget(evalPath_, 1);
    for (QWidget* widget : std::initializer_list<QWidget*>{evalSplit_, holdout_, evalChoice_}) {
        row->addWidget(widget);
    }
    return row;
}

QHBoxLayout* SourceCard::makeUnlabeledRow() {
    QPushButton* choice = namedButton("chooseUnlabeled", tr("Add recordings"));
    choice->setMenu(new QMenu(this));
    for (const bool asFolder : {true, false}) {
        choice->menu()->addAction(
            asFolder ? tr("Choose a folder…") : tr("Choose a file…"), this, [this, asFolder] {
                if (const fs::path path = askForPath(tr("Untranscribed recordings"), asFolder);
                    !path.empty()) {
                    newRun_.draft().set("unlabeled_file", path.native());
                }
            });
    }
    choice->menu()->addAction(tr("Use none"), this,
                              [this] { newRun_.draft().set("unlabeled_file", nullptr); });
    auto* row = new QHBoxLayout;
    row->addWidget(unlabeledPath_, 1);
    row->addWidget(choice);
    return row;
}

QHBoxLayout* SourceCard::makeTierRow() {
    tier_->setObjectName("tierChooser");
    tier_->setMinimumContentsLength(20);
    tierHint_->setText(tr("Which of the tiers, or of the kinds of text file, holds what is said"));
    setLook(tierHint_, "muted");
    auto* row = new QHBoxLayout;
    row->addWidget(tierHint_, 1);
    row->addWidget(tier_);
    return row;
}

QComboBox* SourceCard::makeChooser(const char* option, const QString& accessibleName) {
    auto* chooser = new QComboBox;
    setNames(chooser, QString("splitOf_") + option, accessibleName);
    chooser->setToolTip(accessibleName);
    chooser->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    chooser->setMinimumContentsLength(12);
    connect(chooser, &QComboBox::activated, this, [this, chooser, option] {
        const std::string name = chooser->currentData().toString().toStdString();
        newRun_.draft().set(option, name.empty() ? Json() : Json(name));
    });
    return chooser;
}

fs::path SourceCard::askForPath(const QString& title, bool asFolder, bool isTraining) {
    const QString kinds =
        tr("Manifests and annotations (*.csv *.tsv *.jsonl *.ndjson *.json *.xlsx *.parquet *.arrow *.list "
           "*.eaf *.TextGrid *.srt *.vtt);;All files (*)");
    // Further data comes from the machine that has the training data.
    if (const commands::Host host = newRun_.data().host();
        !isTraining && newRun_.data().isChosen() && !host.isLocal()) {
        return HostFileDialog::askAndWait(host, title, this);
    }
    return toPath(asFolder ? QFileDialog::getExistingDirectory(this, title)
                           : QFileDialog::getOpenFileName(this, title, {}, kinds));
}

void SourceCard::chooseOnHub() {
    const QStringList words =
        QInputDialog::getText(
            this, tr("Dataset from the hub"),
            tr("Its name, and any configuration after a space, as in “google/fleurs sw_ke”:"))
            .split(' ', Qt::SkipEmptyParts);
    if (!words.isEmpty()) {
        newRun_.draft().edit(
            tr("choice of data"),
            commands::optionsToTrainOnHub(words.front().toStdString(), words.value(1).toStdString()));
    }
}

void SourceCard::addDataset(bool asFolder) {
    if (const fs::path path = askForPath(tr("More training data"), asFolder); !path.empty()) {
        newRun_.draft().edit(tr("choice of data"), commands::optionsToAlsoTrainOn(path, newRun_.options()));
    }
}

void SourceCard::choose(launch::DataRole role, bool asFolder) {
    const fs::path path =
        askForPath(role == launch::DataRole::Training ? tr("Training data") : tr("Evaluation data"), asFolder,
                   role == launch::DataRole::Training);
    if (path.empty()) {
        return;
    }
    if (role == launch::DataRole::Training) {
        newRun_.chooseData(path);
    } else {
        newRun_.draft().set("eval_file", path.native());
    }
}

void SourceCard::refresh() {
    const config::Options& options = newRun_.options();
    const DataWatch& watch = newRun_.data();
    const QString path = shortPath(options.text(options.has("train_file") ? "train_file" : "dataset_name"));
    const bool isSent = !path.isEmpty() && watch.host() != newRun_.host() && watch.host().isLocal();
    trainPath_->setText(path.isEmpty() ? tr("None yet")
                        : isSent       ? tr("%1, to be sent to %2").arg(path, newRun_.host().name().c_str())
                                       : path);
    onHost_->setVisible(!newRun_.host().isLocal());
    trainPath_->setToolTip(plainToolTip(trainPath_->text()));
    setLook(trainPath_, path.isEmpty() ? "muted" : "");
    setLook(trainFolder_, path.isEmpty() ? "primary" : "");
    evalPath_->setText(describeEvaluation());
    evalPath_->setToolTip(plainToolTip(evalPath_->text()));
    setLook(evalPath_, path.isEmpty() ? "muted" : "");
    const QString unlabeled = shortPath(options.text("unlabeled_file"));
    unlabeledPath_->setText(unlabeled.isEmpty() ? tr("None. The model can learn from such recordings too")
                                                : unlabeled);
    setLook(unlabeledPath_, unlabeled.isEmpty() ? "muted" : "");
    clearEval_->setEnabled(options.has("eval_file"));

    for (QAction* action : adding_) {
        action->setEnabled(!path.isEmpty());
    }

    task_->setCurrentIndex(task_->findData(options.text("task").c_str()));
    listTiers();
    offer(trainSplit_, "train_split_name", watch.onDisk().splits);
    offer(evalSplit_, "eval_split_name", watch.onDisk().splits);
    trainSplit_->setVisible(!watch.onDisk().splits.empty());
    evalSplit_->setVisible(!watch.onDisk().splits.empty() && !options.has("eval_file"));
    holdout_->setVisible(!options.has("eval_file") && !watch.onDisk().evalSplit);
    if (const int percent = qRound(100 * options.number("eval_holdout")); percent != holdout_->value()) {
        const QSignalBlocker quiet(holdout_);
        holdout_->setValue(percent);
    }
}

void SourceCard::listTiers() {
    const std::vector<std::string>& tiers = newRun_.data().onDisk().tiers;
    offer(tier_, "tier", tiers);
    for (QWidget* widget : std::initializer_list<QWidget*>{tierTitle_, tierHint_, tier_}) {
        widget->setVisible(tiers.size() > 1 || newRun_.options().has("tier"));
    }
}

void SourceCard::offer(QComboBox* chooser, const char* option, const std::vector<std::string>& names) {
    const QString chosen = QString::fromStdString(newRun_.options().text(option));
    QStringList items;
    if (config::requireOption(option).fallback.is_null()) {
        items << QString();
    }
    for (const std::string& name : names) {
        items << QString::fromStdString(name);
    }
    items << chosen;
    items.removeDuplicates();
    if (chooser->property("items") != items) {  // Refilling would make an open list jump.
        chooser->setProperty("items", items);
        chooser->clear();
        for (const QString& item : items) {
            chooser->addItem(item.isEmpty() ? tr("automatic") : item, item);
        }
    }
    chooser->setCurrentIndex(static_cast<int>(items.indexOf(chosen)));
}

QString SourceCard::describeEvaluation() const {
    const DataWatch& watch = newRun_.data();
    if (newRun_.options().has("eval_file")) {
        return shortPath(newRun_.options().text("eval_file"));
    }
    if (const std::optional<std::string>& split = watch.onDisk().evalSplit) {
        return tr("The corpus's split “%1”").arg(split->c_str());
    }
    if (!watch.preview()) {
        return tr("The corpus's own split, or else a part of the training clips");
    }
    if (!watch.preview()->isHeldOut) {
        return tr("None, so the run will have no scores and nothing to review");
    }
    return watch.preview()->heldOutSpeakers > 0
               ? tr("Whole speakers, held out from training")
               : tr("Single clips, held out from training: the speakers are unknown or too few");
}

}  // namespace wavtune
