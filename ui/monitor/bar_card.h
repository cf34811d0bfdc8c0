#pragma once

#include <vector>

#include "ui/base/widgets.h"

namespace wavtune {

struct BarPart {
    LegendEntry kind;
    double size = 0;
    QString sizeText;
};

struct DeviceBar {
    QString device;
    QString amount;       ///< beside the bar
    double capacity = 0;  ///< the length of its track; 0 for the whole width
    std::vector<BarPart> parts;
};

struct BarSet {
    std::vector<DeviceBar> bars;
    double fullScale = 1;
};

class BarView;

/// A stacked bar per device. Hovering over one lists its parts.
class BarCard : public Card {
public:
    /// `objectName` goes to the bars, whose accessible description has their figures.
    BarCard(const QString& objectName, const QString& title, const QString& emptyHint);

    void setBars(BarSet bars);

private:
    BarView* view_;
};

}  // namespace wavtune
