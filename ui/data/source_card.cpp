#include "ui/data/source_card.h"

#include <QFileDialog>
#include <QMenu>

#include "ui/base/theme.h"

namespace wavtune {

SourceCard::SourceCard(RunSetup& setup)
    : setup_(setup),
      trainPath_(new ElidedLabel("trainPath")),
      evalPath_(new ElidedLabel("evalPath")),
      trainSplit_(makeSplitChooser("train_split_name", tr("Split to train on"))),
      evalSplit_(makeSplitChooser("eval_split_name", tr("Split to evaluate on"))),
      holdout_(new QSpinBox),
      trainFolder_(namedButton("chooseFolder", tr("Choose a folder…"))),
      evalChoice_(namedButton("chooseEvaluation", tr("Use other clips"))) {
    auto* grid = new QGridLayout;
    grid->setSpacing(8);
    grid->setColumnMinimumWidth(0, fontMetrics().horizontalAdvance(tr("Evaluation")) + 20);
    grid->addWidget(headingLabel(tr("Training"), 1), 0, 0);
    grid->addLayout(makeTrainingRow(), 0, 1);
    grid->addWidget(headingLabel(tr("Evaluation"), 1), 1, 0);
    grid->addLayout(makeEvaluationRow(), 1, 1);
    grid->setColumnStretch(1, 1);
    body()->addLayout(grid);
    body()->addWidget(progressView("dataProgress", setup.data().reading(), tr("Looking for clips…")));
    setFocusProxy(trainFolder_);
    connect(&setup, &RunSetup::changed, this, &SourceCard::refresh);
    refresh();
}

QHBoxLayout* SourceCard::makeTrainingRow() {
    QPushButton* manifest = namedButton("chooseManifest", tr("Choose a manifest…"));
    connect(trainFolder_, &QPushButton::clicked, this, [this] { choose(DataRole::Training, true); });
    connect(manifest, &QPushButton::clicked, this, [this] { choose(DataRole::Training, false); });
    auto* row = new QHBoxLayout;
    row->addWidget(trainPath_, 1);
    for (QWidget* widget : std::initializer_list<QWidget*>{trainSplit_, trainFolder_, manifest}) {
        row->addWidget(widget);
    }
    return row;
}

QHBoxLayout* SourceCard::makeEvaluationRow() {
    holdout_->setObjectName("holdout");
    holdout_->setAccessibleName(tr("Share to hold out"));
    holdout_->setPrefix(tr("Hold out "));
    holdout_->setSuffix(" %");
    holdout_->setRange(0, qRound(100 * requireOption("eval_holdout").max));
    holdout_->setSingleStep(5);
    holdout_->setKeyboardTracking(false);
    connect(holdout_, &QSpinBox::valueChanged, this,
            [this](int percent) { setup_.draft().set("eval_holdout", percent / 100.0); });

    auto* menu = new QMenu(this);
    menu->addAction(tr("Choose a folder…"), this, [this] { choose(DataRole::Evaluation, true); });
    menu->addAction(tr("Choose a manifest…"), this, [this] { choose(DataRole::Evaluation, false); });
    clearEval_ = menu->addAction(tr("Take them from the training data"), this,
                                 [this] { setup_.draft().set("eval_file", nullptr); });
    evalChoice_->setMenu(menu);
    auto* row = new QHBoxLayout;
    row->addWidget(evalPath_, 1);
    for (QWidget* widget : std::initializer_list<QWidget*>{evalSplit_, holdout_, evalChoice_}) {
        row->addWidget(widget);
    }
    return row;
}

QComboBox* SourceCard::makeSplitChooser(const char* option, const QString& accessibleName) {
    auto* chooser = new QComboBox;
    chooser->setObjectName(QString("splitOf_") + option);
    chooser->setAccessibleName(accessibleName);
    chooser->setToolTip(accessibleName);
    chooser->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    chooser->setMinimumContentsLength(12);
    connect(chooser, &QComboBox::activated, this, [this, chooser, option] {
        const std::string split = chooser->currentData().toString().toStdString();
        setup_.draft().set(option, split.empty() ? Json() : Json(split));
    });
    return chooser;
}

void SourceCard::choose(DataRole role, bool asFolder) {
    const QString title = role == DataRole::Training ? tr("Training data") : tr("Evaluation data");
    const fs::path path =
        toPath(asFolder ? QFileDialog::getExistingDirectory(this, title)
                        : QFileDialog::getOpenFileName(
                              this, title, {},
                              tr("Manifests (*.csv *.tsv *.jsonl *.ndjson *.json);;All files (*)")));
    if (path.empty()) {
        return;
    }
    if (role == DataRole::Training) {
        setup_.chooseData(path);
    } else {
        setup_.draft().set("eval_file", path.native());
    }
}

void SourceCard::refresh() {
    const Options& options = setup_.options();
    const DataWatch& watch = setup_.data();
    const QString path = shortPath(options.text(options.has("train_file") ? "train_file" : "dataset_name"));
    trainPath_->setText(path.isEmpty() ? tr("None yet") : path);
    trainPath_->setToolTip(plainToolTip(trainPath_->text()));
    setLook(trainPath_, path.isEmpty() ? "muted" : "");
    setLook(trainFolder_, path.isEmpty() ? "primary" : "");
    evalPath_->setText(describeEvaluation());
    evalPath_->setToolTip(plainToolTip(evalPath_->text()));
    setLook(evalPath_, path.isEmpty() ? "muted" : "");
    clearEval_->setEnabled(options.has("eval_file"));

    listSplits(trainSplit_, "train_split_name");
    listSplits(evalSplit_, "eval_split_name");
    trainSplit_->setVisible(!watch.onDisk().splits.empty());
    evalSplit_->setVisible(!watch.onDisk().splits.empty() && !options.has("eval_file"));
    holdout_->setVisible(!options.has("eval_file") &&
                         !(watch.onDisk().clips && watch.onDisk().clips->sources.eval));
    if (const int percent = qRound(100 * options.number("eval_holdout")); percent != holdout_->value()) {
        const QSignalBlocker quiet(holdout_);
        holdout_->setValue(percent);
    }
}

void SourceCard::listSplits(QComboBox* chooser, const char* option) {
    const QString chosen = QString::fromStdString(setup_.options().text(option));
    QStringList splits;
    if (requireOption(option).fallback.is_null()) {
        splits << QString();
    }
    for (const std::string& split : setup_.data().onDisk().splits) {
        splits << QString::fromStdString(split);
    }
    splits << chosen;
    splits.removeDuplicates();
    if (chooser->property("splits") != splits) {  // Else an open list would jump whenever the GPUs are asked.
        chooser->setProperty("splits", splits);
        chooser->clear();
        for (const QString& split : splits) {
            chooser->addItem(split.isEmpty() ? tr("automatic") : split, split);
        }
    }
    chooser->setCurrentIndex(static_cast<int>(splits.indexOf(chosen)));
}

QString SourceCard::describeEvaluation() const {
    const DataWatch& watch = setup_.data();
    if (setup_.options().has("eval_file")) {
        return shortPath(setup_.options().text("eval_file"));
    }
    if (const auto& clips = watch.onDisk().clips; clips && clips->sources.eval) {
        return tr("The corpus's split “%1”").arg(clips->sources.eval->split.c_str());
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
