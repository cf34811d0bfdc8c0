#pragma once

#include <vector>

#include <QColor>
#include <QString>

#include "core/train/run/series.h"

namespace wavtune {

struct Curve {
    enum class Stroke {
        Thin,  ///< for several jagged curves that would hide each other
        Raw,   ///< behind its smoothed form; a spike runs off the top, so that it does not flatten the rest
        Line,
        Dotted,
        Limit,  ///< dashed; it widens the scale only if the other curves reach a quarter of it
    };

    QString name;
    QColor colour;
    Stroke stroke = Stroke::Line;
    QString latest;  ///< the newest value in words, for the legend
    train::Series points;
};

/// The curves of one plot, over steps or seconds from 0 to `end`.
struct CurveSet {
    std::vector<Curve> curves;
    double end = 1;
    bool isOverTime = false;
    bool startsAtZero = false;  ///< for amounts; other curves fill the plot
};

/// "GPU 2" for "GPU 2 (Tesla T4)".
inline QString shortDeviceName(const std::string& label) {
    const QString name = QString::fromStdString(label);
    const qsizetype open = name.indexOf(" (");
    return open > 0 && name.endsWith(')') ? name.first(open) : name;
}

/// Whether a device's `limit` is near enough to `peak` to share a scale without flattening it.
inline bool limitFitsScale(double limit, double peak) {
    return limit > 0 && limit / 4 <= peak;
}

}  // namespace wavtune
