#include "ui/pages/review/clip/label_bars.h"

#include <cmath>

namespace wavtune {

LabelBars::LabelBars() : heading_(new ElidedLabel("clipLabel")) {
    setNames(this, "topLabels", tr("The likeliest labels"));
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(0, 6, 0, 6);
    grid->setHorizontalSpacing(14);
    grid->addWidget(heading_, 0, 0, 1, kShown);
    for (int place = 0; auto& [label, bar] : bars_) {
        label = new ElidedLabel(QString("topLabel%1").arg(place + 1));
        bar = thinBar({});
        bar->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        grid->addWidget(label, 1, place);
        grid->addWidget(bar, 2, place);
        grid->setColumnStretch(place++, 1);
    }
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
}

void LabelBars::showClip(const train::Prediction& clip, const std::optional<RivalText>& rival) {
    QStringList parts = {tr("Prediction: %1").arg(QString::fromStdString(clip.predictedLabel))};
    if (!clip.label.empty()) {
        parts.prepend(tr("Label: %1").arg(QString::fromStdString(clip.label)));
    }
    if (rival) {
        parts << tr("%1: %2").arg(rival->title, QString::fromStdString(rival->text));
    }
    heading_->setText(dotted(parts));
    for (size_t place = 0; place < kShown; ++place) {
        const auto [label, bar] = bars_.at(place);
        label->setVisible(place < clip.topLabels.size());
        bar->setVisible(place < clip.topLabels.size());
        if (place < clip.topLabels.size()) {
            const auto& [name, probability] = clip.topLabels[place];
            label->setText(tr("%1: %2").arg(QString::fromStdString(name), percentText(probability)));
            label->setToolTip(plainToolTip(label->text()));
            setLook(label, name == clip.label                  ? "accent"
                           : place == 0 && !clip.label.empty() ? "error"
                                                               : "muted");
            bar->setAccessibleName(label->text());
            bar->setValue(qRound(100 * std::fmin(std::fmax(probability, 0), 1)));
        }
    }
}

}  // namespace wavtune
