#include "ui/pages/review/analysis/compare_panel.h"

#include "core/commands/host/mirror.h"
#include "core/commands/host/review_calls.h"
#include "core/eval/analysis/evaluation.h"
#include "core/eval/analysis/evaluation_change.h"
#include "core/launch/control/next_run.h"
#include "core/train/run/known_runs.h"
#include "ui/state/target_view.h"

namespace wavtune {
namespace {

constexpr std::array kClipGroups = {&eval::EvaluationChange::better, &eval::EvaluationChange::worse,
                                    &eval::EvaluationChange::same};

QString clipGroupTitle(int row) {
    return QStringList{ComparePanel::tr("Better"), ComparePanel::tr("Worse"), ComparePanel::tr("As good")}.at(
        row);
}

Lines linesOfText(const QStringList& columns, const QList<QStringList>& rows, int textColumns) {
    return {columns, static_cast<int>(rows.size()),
            [rows](int row, int column) { return LineCell{rows[row].value(column)}; }, textColumns};
}

Lines linesOfRates(const eval::EvaluationChange& change, config::Target target) {
    QList<QStringList> rows = {{ComparePanel::tr("Baseline")},
                               {ComparePanel::tr("This one")},
                               {ComparePanel::tr("Change")},
                               {ComparePanel::tr("p")}};
    const auto addColumn = [&rows](const eval::RateChange& rate) {
        const auto points = [](double share) { return QString::asprintf("%+.1f", 100 * share); };
        rows[0] << estimateText(rate.before);
        rows[1] << estimateText(rate.after);
        rows[2] << (rate.change.hasInterval() ? ComparePanel::tr("%1 (%2 to %3)")
                                                    .arg(points(rate.change.value), points(rate.change.low),
                                                         points(rate.change.high))
                                              : points(rate.change.value));
        rows[3] << QString::number(rate.pValue, 'f', 3);
    };
    const QString corner = change.trainedClips > 0 ? ComparePanel::tr("Has training data") : QString();
    if (!viewOf(target).hasWords) {
        addColumn(change.wer.complement());
        return linesOfText({corner, ComparePanel::tr("Accuracy")}, rows, 1);
    }
    addColumn(change.wer);
    addColumn(change.cer);
    return linesOfText({corner, ComparePanel::tr("WER"), ComparePanel::tr("CER")}, rows, 1);
}

QString verdictOnChange(const eval::RateChange& rate) {
    if (!rate.isSignificant()) {
        return ComparePanel::tr("The difference in errors may be chance.");
    }
    return rate.change.value < 0 ? ComparePanel::tr("This one makes significantly fewer errors.")
                                 : ComparePanel::tr("This one makes significantly more errors.");
}

QString remarkOnChange(const eval::EvaluationChange& change) {
    QStringList parts = {
        ComparePanel::tr("Paired bootstrap, 95 % intervals. Clips in both: %1.").arg(change.clips())};
    if (const int64_t unshared = change.onlyBefore + change.onlyAfter; unshared > 0) {
        parts << ComparePanel::tr("In only one: %1.").arg(unshared);
    }
    if (change.changedReferences > 0) {
        parts << ComparePanel::tr("References that differ: %1; this one's count for both.")
                     .arg(change.changedReferences);
    }
    return parts.join(' ');
}

}  // namespace

struct ComparePanel::Outcome {
    eval::EvaluationChange change;
    std::vector<eval::SettingChange> settings;
    std::map<int, std::string> baselineTexts;
};

ComparePanel::ComparePanel(const EvaluationChooser& chooser)
    : chooser_(chooser),
      baseline_(new QComboBox),
      verdict_(paragraphLabel("compareVerdict")),
      scores_(new LineView("comparedScores", tr("Scores of both"))),
      remark_(paragraphLabel("compareRemark", "muted")),
      groups_(new LineView("changedClips", tr("Clips that got better or worse"))),
      settings_(new LineView("changedSettings", tr("Settings that differ"))) {
    setAccessibleName(tr("Compare with a baseline"));
    setNames(baseline_, "baseline", tr("Baseline"));
    baseline_->setPlaceholderText(tr("Choose a baseline"));
    baseline_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    body()->addWidget(headingLabel(accessibleName(), 1));
    for (QWidget* part : std::initializer_list<QWidget*>{baseline_, verdict_, scores_, remark_, groups_}) {
        body()->addWidget(part);
    }
    body()->addWidget(settings_, 1);
    connect(baseline_, &QComboBox::activated, this, &ComparePanel::choose);
    connect(groups_, &LineView::opened, this, &ComparePanel::openGroup);
}

void ComparePanel::setClips(SharedClips set, const ListedEvaluation& evaluation) {
    set_ = std::move(set);
    evaluation_ = evaluation;
    setBaseline(wanted_);
}

void ComparePanel::setBaseline(const fs::path& path) {
    wanted_ = path;
    isStale_ = set_ != nullptr;
    working_.cancel();
    showOutcome(nullptr, {});
    findBaselines();
}

const std::string* ComparePanel::baselineTextOf(int clip) const {
    return outcome_ && outcome_->baselineTexts.contains(clip) ? &outcome_->baselineTexts.at(clip) : nullptr;
}

void ComparePanel::showEvent(QShowEvent* /*event*/) {
    findBaselines();
}

void ComparePanel::findBaselines() {
    if (!isVisible() || !std::exchange(isStale_, false)) {
        return;
    }
    const auto find = [own = chooser_.runFolder()] {
        return commands::Host::of(own).call(commands::kFindBaselines, own);
    };
    working_.start(
        find, [this](const auto& found) { offerBaselines(found.first, found.second); },
        [this](const QString& /*cause*/) { offerBaselines({}, {}); });  // The Runs page reports that error.
}

void ComparePanel::offerBaselines(const fs::path& correctedRun, const std::vector<fs::path>& otherRuns) {
    baseline_->clear();
    const auto offer = [this](const QString& title, const fs::path& path) {
        if (!path.empty() && path != evaluation_.predictions && baseline_->findData(toQString(path)) < 0) {
            baseline_->addItem(title, toQString(path));
            baseline_->setItemData(baseline_->count() - 1, plainToolTip(toQString(path)), Qt::ToolTipRole);
        }
    };
    // The most likely baseline comes first.
    offer(tr("%1, before the corrections").arg(toQString(correctedRun.filename())), correctedRun);
    for (const auto& evaluations : {chooser_.history(), chooser_.listed()}) {
        for (const ListedEvaluation& evaluation : evaluations) {
            offer(evaluation.title, evaluation.predictions);
        }
    }
    for (const fs::path& run : otherRuns) {
        offer(tr("The run %1").arg(shortPath(run)), run);
    }
    offer(shortPath(wanted_), wanted_);
    baseline_->setCurrentIndex(
        std::max(baseline_->findData(toQString(wanted_)), baseline_->count() > 0 ? 0 : -1));
    baseline_->addItem(tr("Another run or checkpoint…"));
    compare();
}

void ComparePanel::choose(int row) {
    if (row < baseline_->count() - 1) {
        wanted_ = toPath(baseline_->itemData(row).toString());
        compare();
        return;
    }
    auto* dialog = openFileDialog(this, tr("Choose a run or a checkpoint"), QFileDialog::Directory);
    connect(dialog, &QDialog::finished, this, [this, dialog](int result) {
        setBaseline(result == QDialog::Accepted ? toPath(dialog->selectedFiles().value(0)) : wanted_);
    });
}

void ComparePanel::compare() {
    const fs::path baseline = toPath(baseline_->currentData().toString());
    if (baseline.empty() || !set_) {
        showOutcome(nullptr, tr("There is nothing to compare with yet. Evaluate another model on the same "
                                "data, or choose another run's folder above."));
        return;
    }
    showOutcome(nullptr, tr("Comparing…"));
    const auto work = [baseline, set = set_, own = eval::EvaluationFiles{evaluation_.runFolder}] {
        const eval::EvaluationFiles other = commands::fetchEvaluation(baseline);
        Outcome outcome{eval::compareEvaluations(eval::loadClipSet(other.predictions), *set),
                        eval::compareSettings(other.options(), own.options())};
        for (const auto group : kClipGroups) {
            for (const eval::ClipChange& clip : outcome.change.*group) {
                outcome.baselineTexts[clip.clip] = clip.before;
            }
        }
        return std::make_shared<const Outcome>(std::move(outcome));
    };
    working_.start(
        work,
        [this](const std::shared_ptr<const Outcome>& outcome) {
            showOutcome(outcome, verdictOnChange(outcome->change.wer));
        },
        [this](const QString& cause) { showOutcome(nullptr, cause); });
}

void ComparePanel::showOutcome(std::shared_ptr<const Outcome> outcome, const QString& message) {
    outcome_ = std::move(outcome);
    verdict_->setText(message);
    for (QWidget* part : std::initializer_list<QWidget*>{scores_, remark_, groups_}) {
        part->setVisible(outcome_ != nullptr);
    }
    if (outcome_) {
        const eval::EvaluationChange& change = outcome_->change;
        scores_->setLines(linesOfRates(change, set_->target));
        scores_->fitHeightToRows();
        remark_->setText(remarkOnChange(change));
        QList<QStringList> groups;
        for (int row = 0; row < std::ssize(kClipGroups); ++row) {
            groups.append({clipGroupTitle(row), QString::number((change.*kClipGroups.at(row)).size())});
        }
        groups_->setLines(linesOfText({tr("Click to hear those that are now"), tr("Clips")}, groups, 1));
        groups_->fitHeightToRows();
    }
    QList<QStringList> settings;
    for (const eval::SettingChange& setting :
         outcome_ ? outcome_->settings : std::vector<eval::SettingChange>()) {
        settings.append({QString::fromStdString(setting.name),
                         QString::fromStdString(eval::settingText(setting.before)),
                         QString::fromStdString(eval::settingText(setting.after))});
    }
    settings_->setLines(settings.isEmpty()
                            ? Lines()
                            : linesOfText({tr("Setting"), tr("Baseline"), tr("This one")}, settings, 3));
    settings_->setTextElideMode(Qt::ElideMiddle);
    emit compared();
}

void ComparePanel::openGroup(int row) {
    auto spots = std::make_shared<std::vector<eval::Spot>>();
    for (const eval::ClipChange& clip : outcome_->change.*kClipGroups.at(row)) {
        spots->push_back({clip.clip});
    }
    emit focused({clipGroupTitle(row), spots});
}

}  // namespace wavtune
