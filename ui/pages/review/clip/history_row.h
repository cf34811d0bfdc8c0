#pragma once

#include <QSlider>

#include "ui/base/background_job.h"
#include "ui/pages/review/clip/alignment_view.h"
#include "ui/pages/review/prediction_table.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// A slider over a run's evaluations, with one clip's hypothesis at each. It reads only the
/// evaluation that the slider is at.
class HistoryRow : public QWidget {
    Q_OBJECT

public:
    struct Stop {
        int64_t step = 0;
        fs::path predictions;

        bool operator==(const Stop&) const = default;
    };

    HistoryRow();

    /// The evaluations are in order of step. With fewer than two, the row is hidden.
    void setStops(std::vector<Stop> stops);
    void setClip(std::optional<eval::ClipKey> clip);
    /// What the row shows, once a person has moved the slider.
    std::optional<RivalText> rival() const;

signals:
    void rivalChanged();

private:
    void load();
    void showText();

    std::vector<Stop> stops_;
    std::optional<eval::ClipKey> clip_;
    SharedClips loaded_;
    std::optional<std::string> text_;
    bool wasMoved_ = false;
    QSlider* slider_;
    QLabel* title_;
    QLabel* label_;
    BackgroundJob loading_;
};

}  // namespace wavtune
