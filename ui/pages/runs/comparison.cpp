#include "ui/pages/runs/comparison.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <QHeaderView>

#include "core/commands/host/mirror.h"
#include "core/config/option_table.h"
#include "core/eval/analysis/evaluation_change.h"
#include "ui/base/theme.h"
#include "ui/state/run_format.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text_table.h"

namespace wavtune {
namespace {

/// The order is that of the combo box.
enum class ComparedMeasure { Wer, Cer, Accuracy, F1, EvaluationLoss, TrainingLoss, CerByMinutes };

/// NaN if the evaluation has no such score.
double comparedScore(const train::EvalEvent& scores, ComparedMeasure measure) {
    const std::array values = {100 * scores.wer, 100 * scores.cer, 100 * scores.accuracy.value_or(NAN),
                               100 * scores.f1.value_or(NAN), scores.loss};
    return values.at(static_cast<size_t>(measure));
}

/// The best score on the set that chooses the best model. Empty if the run has no such score.
train::Series scoresByStep(const train::RunSummary& run, ComparedMeasure measure) {
    train::Series series;
    for (const train::RecordedEvaluation& scores : run.evaluations) {
        if (const double value = comparedScore(scores, measure); !std::isnan(value)) {
            series.add(static_cast<double>(scores.step), value);
        }
    }
    return series;
}

/// A run's scores on these sets all come from the same model.
double bestScore(const train::RunSummary& run, ComparedMeasure measure) {
    return run.best ? comparedScore(*run.best, measure) : NAN;
}

QString comparedLossText(double loss) {
    return std::isfinite(loss) ? QString::number(loss, 'g', 4) : "–";
}

QString comparedSettingText(const train::RunSummary& run, const std::string& name) {
    return QString::fromStdString(eval::settingText(
        run.options.is_object() ? run.options.value(name, config::findOption(name)->fallback) : Json()));
}

}  // namespace

Comparison::Comparison()
    : measure_(new QComboBox),
      plot_(new CurveCard("comparisonPlot", tr("Compare"),
                          tr("Tick runs that have this curve to overlay them."))),
      table_(new QTableWidget),
      clips_(namedButton("compareClips", tr("Compare clip by clip"))),
      caveat_(paragraphLabel("comparisonCaveat", "warning")) {
    setNames(measure_, "comparedMeasure", tr("Curve to compare"));
    measure_->addItems({tr("WER, %"), tr("CER, %"), tr("Accuracy, %"), tr("Macro F1, %"),
                        tr("Evaluation loss"), tr("Training loss"), tr("CER by time transcribed, %")});
    plot_->setTimeName(tr("Transcribed audio"));
    QHBoxLayout* header = plot_->header();
    header->insertWidget(1, measure_);
    header->insertSpacing(1, 8);
    for (int i = 0; i < header->count(); ++i) {
        header->itemAt(i)->setAlignment(Qt::AlignVCenter);
    }
    styleAsPathTable(table_, "comparisonTable", tr("Scores and differing settings of the ticked runs"));
    table_->horizontalHeader()->setStretchLastSection(false);
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    table_->horizontalHeader()->setMinimumSectionSize(12 * fontMetrics().horizontalAdvance('0'));
    table_->horizontalHeader()->setTextElideMode(Qt::ElideMiddle);
    auto* scores = new Card(tr("Scores, and settings that differ"));
    scores->body()->addWidget(caveat_);
    scores->body()->addWidget(table_, 1);
    clips_->setToolTip(
        tr("With two evaluated runs ticked: which clips got better or worse, and whether the "
           "difference is significant."));
    clips_->setEnabled(false);
    scores->header()->addWidget(clips_);

    auto* layout = marginlessLayout<QHBoxLayout>(this, /*spacing=*/10);
    for (Card* card : std::initializer_list<Card*>{plot_, scores}) {
        card->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        card->setMinimumSize(300, 150);
        layout->addWidget(card, 1);
    }
    connect(measure_, &QComboBox::currentIndexChanged, this, &Comparison::plot);
    connect(clips_, &QPushButton::clicked, this, [this] {
        const bool isInOrder = runs_[0].startTime <= runs_[1].startTime;
        emit clipsRequested(runs_[isInOrder ? 0 : 1].folder, runs_[isInOrder ? 1 : 0].folder);
    });
}

void Comparison::setRuns(const std::vector<const train::RunSummary*>& runs) {
    runs_.clear();
    for (const train::RunSummary* run : runs) {
        runs_.push_back(*run);
    }
    const auto hasScores = [](const train::RunSummary& run) { return !run.evaluations.empty(); };
    const auto classifies = [&](const train::RunSummary& run) {
        return hasScores(run) && run.evaluations.back().accuracy;
    };
    clips_->setEnabled(runs_.size() == 2 && std::ranges::all_of(runs_, hasScores));
    // Switch from a metric that none of the runs has to the one that they all have.
    using enum ComparedMeasure;
    const auto measure = static_cast<ComparedMeasure>(measure_->currentIndex());
    if (const auto count = std::ranges::count_if(runs_, classifies);
        count == 0 && measure >= Accuracy && measure <= F1) {
        measure_->setCurrentIndex(static_cast<int>(Wer));
    } else if (count > 0 && count == std::ranges::count_if(runs_, hasScores) && measure <= Cer) {
        measure_->setCurrentIndex(static_cast<int>(Accuracy));
    }
    settings_ = train::differingOptions(runs);
    findSharedClips();
    plot();
    tabulate();
}

void Comparison::findSharedClips() {
    std::vector<const train::RunSummary*> scored;
    for (const train::RunSummary& run : runs_) {
        if (run.best) {
            scored.push_back(&run);
        }
    }
    std::ranges::sort(scored, {}, &train::RunSummary::startTime);
    std::vector<fs::path> files(scored.size());
    std::ranges::transform(scored, files.begin(),
                           [](const auto* run) { return run->folder / run->best->predictions; });
    if (std::exchange(predictions_, files) == files) {
        return;
    }
    shared_ = {};
    caveat_->hide();
    sharing_.cancel();
    const auto show = [this](eval::SharedScores scores) {
        shared_ = std::move(scores);
        showIfAny(
            caveat_,
            !shared_.setsDiffer ? QString()
            : shared_.clips == 0
                ? tr("These runs were scored on different clips, so their scores do not compare.")
                : tr("These runs were scored on different clips or references. Go by the shared clips: %L1.")
                      .arg(shared_.clips));
        plot();
        tabulate();
    };
    if (!files.empty()) {
        sharing_.start(
            [files] {
                std::ranges::for_each(files, commands::fetchPredictions);
                return eval::scoreOnSharedClips(files);
            },
            show, [this](const QString& cause) { showIfAny(caveat_, cause); });
    }
}

eval::SharedScores::Entry Comparison::sharedScoresOf(const train::RunSummary& run) const {
    const auto found =
        run.best ? std::ranges::find(predictions_, run.folder / run.best->predictions) : predictions_.end();
    return found == predictions_.end() || shared_.entries.empty()
               ? eval::SharedScores::Entry()
               : shared_.entries.at(found - predictions_.begin());
}

Curve Comparison::learningCurve() const {
    std::map<double, double> lowest;
    for (const train::RunSummary& run : runs_) {
        if (const double cer = sharedScoresOf(run).cer.value;
            run.start.trainSeconds > 0 && !std::isnan(cer)) {
            double& known = lowest.try_emplace(run.start.trainSeconds, cer).first->second;
            known = std::min(known, cer);
        }
    }
    Curve curve{tr("On the shared clips"), Theme::current().accent, Curve::Stroke::Dotted};
    for (const auto& [seconds, cer] : lowest) {
        curve.points.add(seconds, 100 * cer);
    }
    return curve;
}

QString Comparison::nameOf(const train::RunSummary& run) const {
    if (!run.label.name.empty()) {
        return QString::fromStdString(run.label.name);
    }
    const fs::path name = run.folder.filename();
    const auto namesakes = std::ranges::count(
        runs_, name, [](const train::RunSummary& other) { return other.folder.filename(); });
    return toQString(namesakes > 1 ? run.folder.parent_path().filename() / name : name);
}

void Comparison::plot() {
    const auto measure = static_cast<ComparedMeasure>(measure_->currentIndex());
    CurveSet set{.isOverTime = measure == ComparedMeasure::CerByMinutes};
    if (set.isOverTime) {
        set.curves = {learningCurve()};
    }
    for (const train::RunSummary& run : runs_) {
        if (set.isOverTime) {
            set.end = std::max(set.end, run.start.trainSeconds);
            continue;
        }
        Curve curve{nameOf(run), Theme::current().curve(set.curves.size())};
        if (measure == ComparedMeasure::TrainingLoss) {
            curve.points = run.loss;
        } else {
            curve.stroke = Curve::Stroke::Dotted;
            curve.points = scoresByStep(run, measure);
        }
        set.end = std::max(set.end, static_cast<double>(run.step));
        set.curves.push_back(std::move(curve));
    }
    plot_->setValueName(measure_->currentText());
    plot_->setCurves(std::move(set));
}

void Comparison::tabulate() {
    const Theme theme = Theme::current();
    const auto columns = static_cast<int>(runs_.size());
    table_->setColumnCount(columns + 1);
    table_->horizontalHeader()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    table_->setHorizontalHeaderItem(0, new QTableWidgetItem(QString()));
    for (int column = 0; column < columns; ++column) {
        auto* heading = new QTableWidgetItem(nameOf(runs_[column]));
        QPixmap swatch(8, 8);
        swatch.fill(theme.curve(column));
        heading->setData(Qt::DecorationRole, swatch);
        heading->setToolTip(plainToolTip(toQString(runs_[column].folder)));
        table_->setHorizontalHeaderItem(column + 1, heading);
    }
    int rows = 0;
    const auto addRow = [&](const QString& title,
                            const std::function<QString(const train::RunSummary&)>& textOf) {
        table_->setRowCount(std::max(table_->rowCount(), rows + 1));
        table_->setItem(rows, 0, new QTableWidgetItem(title));
        table_->item(rows, 0)->setForeground(theme.muted);
        for (int column = 0; column < columns; ++column) {
            auto* cell = new QTableWidgetItem(textOf(runs_[column]));
            cell->setToolTip(plainToolTip(cell->text()));
            table_->setItem(rows, column + 1, cell);
        }
        ++rows;
    };
    for (const auto& rate : {std::pair(tr("WER on shared clips"), &eval::SharedScores::Entry::wer),
                             std::pair(tr("CER on shared clips"), &eval::SharedScores::Entry::cer)}) {
        if (shared_.setsDiffer && shared_.clips > 0 && shared_.target == config::Target::Transcript) {
            addRow(rate.first, [&](const train::RunSummary& run) {
                return percentText((sharedScoresOf(run).*rate.second).value);
            });
        }
    }
    using enum ComparedMeasure;
    for (const auto& rate : {std::pair(tr("Best WER"), Wer), std::pair(tr("Best CER"), Cer),
                             std::pair(tr("Best accuracy"), Accuracy), std::pair(tr("Best macro F1"), F1)}) {
        const auto best = [&rate](const train::RunSummary& run) { return bestScore(run, rate.second) / 100; };
        if (std::ranges::any_of(runs_,
                                [&best](const train::RunSummary& run) { return !std::isnan(best(run)); })) {
            addRow(rate.first, [&best](const train::RunSummary& run) {
                return percentText(best(run)) + (run.best ? caveatText(*run.best) : QString());
            });
        }
    }
    if (shared_.entries.size() > 1) {
        const bool classifies = shared_.target == config::Target::Label;
        addRow(
            classifies ? tr("Accuracy, 95 % interval") : tr("WER, 95 % interval"),
            [&](const train::RunSummary& run) {
                const eval::Estimate rate =
                    classifies ? sharedScoresOf(run).wer.complement() : sharedScoresOf(run).wer;
                return rate.hasInterval()
                           ? tr("%L1 to %L2").arg(100 * rate.low, 0, 'f', 1).arg(100 * rate.high, 0, 'f', 1)
                           : "–";
            });
        addRow(tr("Rank"), [this](const train::RunSummary& run) {
            const size_t rank = sharedScoresOf(run).rank;
            return rank == 0 ? "–" : QString::number(rank);
        });
        addRow(tr("Behind the first"), [this](const train::RunSummary& run) {
            const eval::RateChange change{.pValue = sharedScoresOf(run).pValue};
            return std::isnan(change.pValue) ? QString()
                   : change.isSignificant()  ? tr("clearly")
                                             : tr("by chance?");
        });
    }
    addRow(tr("Best evaluation loss"),
           [](const train::RunSummary& run) { return comparedLossText(bestScore(run, EvaluationLoss)); });
    if (std::ranges::any_of(runs_, [](const train::RunSummary& run) { return run.start.trainSeconds > 0; })) {
        addRow(tr("Transcribed audio"), [](const train::RunSummary& run) {
            return run.start.trainSeconds > 0 ? clockText(run.start.trainSeconds) : "–";
        });
    }
    for (const std::string& name : settings_) {
        addRow(QString::fromStdString(name),
               [&name](const train::RunSummary& run) { return comparedSettingText(run, name); });
    }
    table_->setRowCount(rows);
}

}  // namespace wavtune
