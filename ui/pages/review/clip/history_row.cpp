#include "ui/pages/review/clip/history_row.h"

namespace wavtune {

HistoryRow::HistoryRow()
    : slider_(new QSlider(Qt::Horizontal)),
      title_(plainLabel("historyStep", "muted")),
      label_(new ElidedLabel("beforeText")) {
    setNames(slider_, "history", tr("This clip at each evaluation"));
    slider_->setToolTip(slider_->accessibleName());
    slider_->setFocusPolicy(Qt::TabFocus);  // After a drag, the keys still work the table.
    slider_->setPageStep(1);
    slider_->setFixedWidth(16 * fontMetrics().horizontalAdvance('0'));
    title_->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Before training")));
    auto* row = marginlessLayout<QHBoxLayout>(this);
    row->addWidget(slider_);
    row->addWidget(title_);
    row->addWidget(label_, 1);
    hide();
    connect(slider_, &QSlider::valueChanged, this, [this] {
        wasMoved_ = true;
        load();
    });
}

void HistoryRow::setStops(std::vector<Stop> stops) {
    if (stops.size() < 2) {
        stops.clear();
    }
    // A live run adds evaluations, which must not move the slider while the user holds it.
    const bool isSameRun = !stops_.empty() && stops_.size() <= stops.size() &&
                           std::equal(stops_.begin(), stops_.end(), stops.begin());
    stops_ = std::move(stops);
    const QSignalBlocker quiet(slider_);
    slider_->setMaximum(std::max(0, static_cast<int>(stops_.size()) - 1));
    if (!isSameRun) {
        slider_->setValue(0);
        wasMoved_ = false;
        load();
    }
}

void HistoryRow::setClip(std::optional<eval::ClipKey> clip) {
    clip_ = std::move(clip);
    showText();
}

std::optional<RivalText> HistoryRow::rival() const {
    return wasMoved_ && text_ ? std::optional(RivalText{title_->text(), *text_}) : std::nullopt;
}

void HistoryRow::load() {
    const auto take = [this](SharedClips set) {
        const int64_t step = stops_.empty() ? 0 : stops_.at(slider_->value()).step;
        title_->setText(step == 0 ? tr("Before training") : tr("Step %1").arg(step));
        loaded_ = std::move(set);
        showText();
        emit rivalChanged();
    };
    loading_.cancel();
    if (stops_.empty()) {
        take(nullptr);
        return;
    }
    loading_.start([file = stops_.at(slider_->value()).predictions] { return loadSharedClips(file); }, take,
                   [take](const QString& /*cause*/) { take(nullptr); });
}

void HistoryRow::showText() {
    const std::optional<int> place = loaded_ && clip_ ? eval::placeOf(*clip_, *loaded_) : std::nullopt;
    text_ = place ? std::optional(loaded_->clips[*place].predictedText) : std::nullopt;
    label_->setText(!text_           ? tr("(not kept)")
                    : text_->empty() ? tr("(nothing)")
                                     : QString::fromStdString(*text_));
    label_->setToolTip(plainToolTip(label_->text()));
    setVisible(clip_ && !stops_.empty());
}

}  // namespace wavtune
