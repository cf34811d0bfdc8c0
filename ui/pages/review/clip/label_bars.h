#pragma once

#include <QCoreApplication>
#include <QProgressBar>

#include "core/train/run/predictions.h"
#include "ui/pages/review/clip/alignment_view.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// A clip's label, over the labels that a classifier finds likeliest.
class LabelBars : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(LabelBars)

public:
    LabelBars();

    void showClip(const train::Prediction& clip, const std::optional<RivalText>& rival);

private:
    static constexpr size_t kShown = 5;

    QLabel* heading_;
    std::array<std::pair<QLabel*, QProgressBar*>, kShown> bars_{};
};

}  // namespace wavtune
