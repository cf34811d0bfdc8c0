#include "ui/pages/monitor/sample_card.h"

#include <QHeaderView>
#include <QShortcut>

#include "ui/base/icons.h"
#include "ui/state/run_format.h"
#include "ui/widgets/text_table.h"

namespace wavtune {
namespace {

constexpr size_t kSampleClips = 6;
constexpr int kRowsPerSample = 2;

/// The same clips at each evaluation: spread over the set, and short enough for a line where that can be.
std::vector<train::Prediction> samplesIn(const fs::path& file) {
    constexpr double kLongestSeconds = 6;
    commands::fetchPredictions(file);
    std::vector<train::Prediction> all = train::readPredictions(file);
    if (!std::ranges::all_of(all, &train::Prediction::isTrainedOn)) {
        std::erase_if(all, [](const train::Prediction& clip) { return clip.isTrainedOn; });
    }
    const auto isLong = [](const train::Prediction& clip) { return clip.duration > kLongestSeconds; };
    if (all.size() - std::ranges::count_if(all, isLong) >= kSampleClips) {
        std::erase_if(all, isLong);
    }
    std::vector<train::Prediction> samples(std::min(kSampleClips, all.size()));
    for (size_t index = 0; index < samples.size(); ++index) {
        samples[index] = std::move(all[index * all.size() / samples.size()]);
    }
    return samples;
}

}  // namespace

SampleCard::SampleCard()
    : Card(tr("Held-out clips")),
      rows_(new QStandardItemModel(0, 2, this)),
      table_(textTable("sampleClips", tr("Held-out clips. Click, or press Space, to play one"))),
      hint_(paragraphLabel("sampleHint", "muted")) {
    table_->setModel(rows_);
    table_->setAlternatingRowColors(false);
    table_->setIconSize({14, 14});
    table_->horizontalHeader()->hide();
    table_->horizontalHeader()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    table_->horizontalHeader()->setStretchLastSection(true);
    table_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
    table_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    table_->viewport()->setCursor(Qt::PointingHandCursor);
    hint_->setAlignment(Qt::AlignCenter);
    body()->addWidget(table_, 1);
    body()->addWidget(hint_);
    connect(table_, &QTableView::clicked, this,
            [this](const QModelIndex& index) { toggle(index.row() / kRowsPerSample); });
    new QShortcut(
        Qt::Key_Space, table_, this,
        [this] { toggle(std::max(0, table_->currentIndex().row()) / kRowsPerSample); }, Qt::WidgetShortcut);
    display({});
}

void SampleCard::follow(const OpenRun& run) {
    const std::vector<train::RecordedEvaluation>& evaluations = run.history().evaluations();
    if (std::exchange(runFolder_, run.folder().root()) != runFolder_ ||
        (evaluations.empty() && !shown_.first.empty())) {
        shown_ = {};
        loading_.cancel();
        display({});
    }
    if (evaluations.empty() || run.state() == train::RunState::Opening) {
        return;
    }
    const train::RecordedEvaluation& newest = evaluations.back();
    if (const std::pair wanted(runFolder_ / newest.predictions, newest.time);
        wanted != shown_ && !loading_.isRunning()) {
        shown_ = wanted;
        loading_.start(
            [file = wanted.first] { return samplesIn(file); },
            [this, &run, step = newest.step](std::vector<train::Prediction> clips) {
                display(std::move(clips));
                setLegend({{Theme::current().accent,
                            tr("predicted at step %1").arg(step) +
                                caveatText(std::ranges::count_if(clips_, &train::Prediction::isTrainedOn),
                                           std::ssize(clips_))}});
                follow(run);
            },
            [this](const QString& cause) { say(cause); });
    }
}

void SampleCard::display(std::vector<train::Prediction> clips) {
    const Theme theme = Theme::current();
    clips_ = std::move(clips);
    rows_->setRowCount(kRowsPerSample * static_cast<int>(clips_.size()));
    int row = 0;
    for (const train::Prediction& clip : clips_) {
        const bool classifies = train::targetOf(clip) == config::Target::Label;
        for (const bool isReference : {true, false}) {
            const QString text =
                QString::fromStdString(isReference ? (classifies ? clip.label : clip.text)
                                                   : (classifies ? clip.predictedLabel : clip.predictedText));
            rows_->setItemData(rows_->index(row, 0),
                               {{Qt::DisplayRole, isReference ? tr("Reference") : tr("Prediction")},
                                {Qt::ForegroundRole, theme.muted}});
            rows_->setItemData(rows_->index(row++, 1),
                               {{Qt::DisplayRole, text.isEmpty() ? tr("(nothing)") : text},
                                {Qt::ToolTipRole, plainToolTip(text)},
                                {Qt::ForegroundRole, isReference ? theme.text : theme.accent}});
        }
    }
    markPlaying(playing_);
    table_->setVisible(!clips_.empty());
    setLegend({});
    say(clips_.empty() ? tr("A few clips appear with the first evaluation.") : QString());
}

void SampleCard::toggle(int clip) {
    const bool wasPlaying = clip == playing_;
    decoding_.cancel();
    if (player_ == nullptr) {
        player_ = new Player(this);
        connect(player_, &Player::changed, this, [this] {
            say(player_->problem());
            if (!player_->isPlaying()) {
                markPlaying(-1);
            }
        });
    }
    player_->pause();
    if (!wasPlaying && clip < std::ssize(clips_)) {
        decoding_.start(
            [chosen = clips_[clip], folder = runFolder_] { return commands::fetchSound(chosen, folder); },
            [this, clip](std::vector<float> samples) {
                player_->setClip(std::make_shared<const std::vector<float>>(std::move(samples)));
                player_->play();
                markPlaying(player_->isPlaying() ? clip : -1);
            },
            [this](const QString& cause) { say(cause); });
    }
}

void SampleCard::markPlaying(int clip) {
    playing_ = clip;
    QPixmap blank(table_->iconSize());
    blank.fill(Qt::transparent);
    for (int row = 0; row < rows_->rowCount(); ++row) {
        const QIcon icon = row % kRowsPerSample > 0       ? QIcon(blank)
                           : row / kRowsPerSample == clip ? glyphIcon(Glyph::Pause, &Theme::accent)
                                                          : glyphIcon(Glyph::Play, &Theme::muted);
        rows_->setData(rows_->index(row, 0), icon, Qt::DecorationRole);
    }
}

void SampleCard::say(const QString& words) {
    showIfAny(hint_, words);
    body()->setStretchFactor(hint_, clips_.empty() ? 1 : 0);
}

void SampleCard::hideEvent(QHideEvent* /*event*/) {
    decoding_.cancel();
    if (player_ != nullptr) {
        player_->pause();
    }
}

}  // namespace wavtune
