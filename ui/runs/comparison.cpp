#include "ui/runs/comparison.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <QHeaderView>

#include "core/options/option_table.h"
#include "ui/base/theme.h"
#include "ui/runs/run_list.h"

namespace wavtune {
namespace {

double lowestScore(const RunSummary& run, double EvalEvent::*score) {
    double lowest = NAN;
    for (const RecordedEvaluation& evaluation : run.evaluations) {
        lowest = std::fmin(lowest, evaluation.*score);
    }
    return lowest;
}

QString comparedLossText(double loss) {
    return std::isfinite(loss) ? QString::number(loss, 'g', 4) : "–";
}

QString comparedSettingText(const RunSummary& run, const std::string& name) {
    const Json value = run.options.is_object() ? run.options.value(name, findOption(name)->fallback) : Json();
    return value.is_null()
               ? "–"
               : QString::fromStdString(value.is_string() ? value.get<std::string>() : toLine(value));
}

}  // namespace

Comparison::Comparison()
    : measure_(new QComboBox),
      plot_(new CurveCard("comparisonPlot", tr("Compare"),
                          tr("Tick runs that have this curve to overlay them."))),
      table_(new QTableWidget) {
    measure_->setObjectName("comparedMeasure");
    measure_->setAccessibleName(tr("Curve to compare"));
    measure_->addItems({tr("WER, %"), tr("CER, %"), tr("Evaluation loss"), tr("Training loss")});
    QHBoxLayout* header = plot_->header();
    header->insertWidget(1, measure_);
    header->insertSpacing(1, 8);
    for (int i = 0; i < header->count(); ++i) {
        header->itemAt(i)->setAlignment(Qt::AlignVCenter);
    }
    styleAsRowList(table_, "comparisonTable", tr("Scores and differing settings of the ticked runs"));
    table_->horizontalHeader()->setStretchLastSection(false);
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    table_->horizontalHeader()->setMinimumSectionSize(12 * fontMetrics().horizontalAdvance('0'));
    table_->horizontalHeader()->setTextElideMode(Qt::ElideMiddle);
    auto* scores = new Card(tr("Scores, and settings that differ"));
    scores->body()->addWidget(table_, 1);

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(10);
    for (Card* card : std::initializer_list<Card*>{plot_, scores}) {
        card->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        card->setMinimumSize(300, 150);
        layout->addWidget(card, 1);
    }
    connect(measure_, &QComboBox::currentIndexChanged, this, &Comparison::plot);
}

void Comparison::setRuns(const std::vector<const RunSummary*>& runs) {
    runs_.clear();
    for (const RunSummary* run : runs) {
        runs_.push_back(*run);
    }
    plot();
    tabulate(differingOptions(runs));
}

QString Comparison::nameOf(const RunSummary& run) const {
    const fs::path name = run.folder.filename();
    const auto namesakes =
        std::ranges::count(runs_, name, [](const RunSummary& other) { return other.folder.filename(); });
    return toQString(namesakes > 1 ? run.folder.parent_path().filename() / name : name);
}

void Comparison::plot() {
    const int measure = measure_->currentIndex();
    CurveSet set;
    for (const RunSummary& run : runs_) {
        Curve curve{nameOf(run), Theme::current().curve(set.curves.size())};
        if (measure == TrainingLoss) {
            curve.points = run.loss;
        } else {
            curve.stroke = Curve::Stroke::Dotted;
            for (const RecordedEvaluation& scores : run.evaluations) {
                curve.points.add(static_cast<double>(scores.step), measure == Wer   ? 100 * scores.wer
                                                                   : measure == Cer ? 100 * scores.cer
                                                                                    : scores.loss);
            }
        }
        set.end = std::max(set.end, static_cast<double>(run.step));
        set.curves.push_back(std::move(curve));
    }
    plot_->setValueName(measure_->currentText());
    plot_->setCurves(std::move(set));
}

void Comparison::tabulate(const std::vector<std::string>& settings) {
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
    const auto addRow = [&](const QString& title, const std::function<QString(const RunSummary&)>& textOf) {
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
    addRow(tr("Best WER"),
           [](const RunSummary& run) { return percentText(lowestScore(run, &EvalEvent::wer)); });
    addRow(tr("Best CER"),
           [](const RunSummary& run) { return percentText(lowestScore(run, &EvalEvent::cer)); });
    addRow(tr("Best evaluation loss"),
           [](const RunSummary& run) { return comparedLossText(lowestScore(run, &EvalEvent::loss)); });
    for (const std::string& name : settings) {
        addRow(QString::fromStdString(name),
               [&name](const RunSummary& run) { return comparedSettingText(run, name); });
    }
    table_->setRowCount(rows);
}

}  // namespace wavtune
