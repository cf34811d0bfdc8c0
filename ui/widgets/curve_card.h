#pragma once

#include <QCoreApplication>

#include "ui/base/background_job.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/curve.h"

namespace wavtune {

class CurvePlot;

/// A plot with its title, legend, scale buttons and export.
class CurveCard : public Card {
    Q_DECLARE_TR_FUNCTIONS(CurveCard)

public:
    enum class Format { Png, Pdf, Csv };

    /// `emptyHint` is shown instead of the plot while it has no points.
    CurveCard(const QString& objectName, const QString& title, const QString& emptyHint);

    void setCurves(CurveSet curves);
    void resetZoom();
    void setTimeName(const QString& name);
    /// Names the values in an exported file; at first the card's title.
    void setValueName(const QString& name) { valueName_ = name; }

    /// A picture shows the plot as it is zoomed; CSV has every point.
    void exportTo(const QString& file, Format format);

private:
    void askWhereToExport(Format format);
    void reportExportFailure(const QString& cause);

    QString valueName_;
    CurvePlot* plot_;
    BackgroundJob exporting_;
};

}  // namespace wavtune
