#pragma once

#include <vector>

#include "ui/widgets/controls.h"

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

    /// With a `rowHeight`, the bars take just that; else they share what room there is.
    void setBars(BarSet bars, int rowHeight = 0);

private:
    BarView* view_;
};

/// Indices into Theme::curve, shared by the planned and the measured memory.
enum MemoryColour : size_t {
    kWeightsColour = 0,
    kOthersColour = 1,
    kGradientsColour = 2,
    kOptimizerColour = 3,
    kActivationsColour = 5,
    kOverheadColour = 7
};

}  // namespace wavtune
