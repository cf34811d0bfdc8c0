#pragma once

#include <QStandardItemModel>
#include <QTableView>

#include "ui/audio/player.h"
#include "ui/state/open_run.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// A few held-out clips, each with its reference and the latest prediction. A click plays one.
class SampleCard : public Card {
    Q_OBJECT

public:
    SampleCard();

    /// Reads the newest evaluation, unless that is shown already.
    void follow(const OpenRun& run);

protected:
    void hideEvent(QHideEvent* event) override;

private:
    void display(std::vector<train::Prediction> clips);
    void toggle(int clip);
    void markPlaying(int clip);
    void say(const QString& words);

    fs::path runFolder_;
    std::pair<fs::path, double> shown_;  ///< the evaluation's file and time
    std::vector<train::Prediction> clips_;
    int playing_ = -1;

    QStandardItemModel* rows_;
    QTableView* table_;
    QLabel* hint_;
    Player* player_ = nullptr;  ///< made when first needed, as it wakes the sound system
    BackgroundJob loading_;
    BackgroundJob decoding_;
};

}  // namespace wavtune
