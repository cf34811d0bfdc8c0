#include "ui/widgets/curve_card.h"

#include <array>

#include <QBuffer>
#include <QMenu>
#include <QMessageBox>
#include <QPdfWriter>

#include "core/base/csv.h"
#include "ui/widgets/curve_plot.h"

namespace wavtune {
namespace {

constexpr QSize kPictureSize(800, 450);
constexpr std::array kExportSuffixes = {"png", "pdf", "csv"};

std::string curvesAsCsv(const CurveSet& set, const QString& valueName) {
    CsvWriter csv({"curve", set.isOverTime ? "seconds" : "step", valueName.toStdString()});
    for (const Curve& curve : set.curves) {
        const std::string name = curve.name.toStdString();
        for (size_t i = 0; i < curve.points.x.size(); ++i) {
            csv.text(name).number(curve.points.x[i]).number(curve.points.y[i]).endRow();
        }
    }
    return csv.content();
}

std::string plotAsPdf(QCustomPlot& plot) {
    QBuffer bytes;
    bytes.open(QIODevice::WriteOnly);
    QPdfWriter pdf(&bytes);
    pdf.setResolution(plot.logicalDpiX());
    pdf.setPageSize(
        QPageSize(QSizeF(kPictureSize) / pdf.resolution(), QPageSize::Inch, {}, QPageSize::ExactMatch));
    pdf.setPageMargins({});
    QCPPainter painter(&pdf);
    painter.setMode(QCPPainter::pmVectorized);
    painter.setMode(QCPPainter::pmNonCosmetic);
    plot.toPainter(&painter, kPictureSize.width(), kPictureSize.height());
    painter.end();
    return bytes.data().toStdString();
}

std::string imageAsPng(const QImage& image) {
    QBuffer bytes;
    image.save(&bytes, "png");
    return bytes.data().toStdString();
}

}  // namespace

CurveCard::CurveCard(const QString& objectName, const QString& title, const QString& emptyHint)
    : Card(title), valueName_(title), plot_(new CurvePlot(emptyHint)) {
    setObjectName(objectName);
    plot_->setAccessibleName(title);
    body()->addWidget(plot_, 1);

    QToolButton* showAll = quietButton("showAll", tr("all"), tr("Show all again (or double-click the plot)"));
    showAll->hide();
    QToolButton* logScale = quietButton("logScale", tr("log"), tr("Logarithmic scale"));
    logScale->setCheckable(true);
    QToolButton* more = quietButton("plotMenu", "…", tr("Zoom and export"));
    auto* menu = new QMenu(this);
    menu->addAction(tr("Scroll to zoom, drag to pan"))->setEnabled(false);
    menu->addAction(tr("Show &all"), plot_, &CurvePlot::resetZoom);
    menu->addSeparator();
    menu->addAction(tr("Export as &PNG…"), this, [this] { askWhereToExport(Format::Png); });
    menu->addAction(tr("Export as P&DF…"), this, [this] { askWhereToExport(Format::Pdf); });
    menu->addAction(tr("Export as &CSV…"), this, [this] { askWhereToExport(Format::Csv); });
    more->setMenu(menu);
    more->setPopupMode(QToolButton::InstantPopup);
    header()->setSpacing(2);
    for (QToolButton* button : {showAll, logScale, more}) {
        button->setFixedHeight(fontMetrics().height() + 2);
        header()->addWidget(button, 0, Qt::AlignTop);
    }

    plot_->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(plot_, &QWidget::customContextMenuRequested, menu,
            [this, menu](const QPoint& place) { menu->popup(plot_->mapToGlobal(place)); });
    connect(plot_, &CurvePlot::zoomChanged, showAll, &QWidget::setVisible);
    connect(showAll, &QToolButton::clicked, plot_, &CurvePlot::resetZoom);
    connect(logScale, &QToolButton::toggled, plot_, &CurvePlot::setLogScale);
}

void CurveCard::setCurves(CurveSet curves) {
    plot_->setCurves(std::move(curves));
    std::vector<LegendEntry> legend;
    for (const Curve& curve : plot_->curves()->curves) {
        legend.push_back({curve.colour, (curve.name + ' ' + curve.latest).trimmed()});
    }
    setLegend(legend);
}

void CurveCard::setTimeName(const QString& name) {
    plot_->setTimeName(name);
}

void CurveCard::resetZoom() {
    plot_->resetZoom();
}

void CurveCard::askWhereToExport(Format format) {
    const QString suffix = kExportSuffixes.at(static_cast<size_t>(format));
    auto* dialog =
        saveFileDialog(this, tr("Export the plot"), QString("%1 (*.%2)").arg(suffix.toUpper(), suffix),
                       toPath(objectName().remove("Plot") + '.' + suffix));
    connect(dialog, &QFileDialog::fileSelected, this,
            [this, format](const QString& file) { exportTo(file, format); });
}

void CurveCard::exportTo(const QString& file, Format format) {
    std::function<std::string()> encode;
    if (format == Format::Csv) {
        encode = [curves = plot_->curves(), name = valueName_] { return curvesAsCsv(*curves, name); };
    } else {
        // On the screen the card names the values and curves; a picture must do so itself.
        plot_->yAxis->setLabel(valueName_);
        plot_->legend->setVisible(true);
        if (format == Format::Png) {
            encode = [image = plot_->toPixmap(kPictureSize.width(), kPictureSize.height(), 2).toImage()] {
                return imageAsPng(image);
            };
        } else {
            encode = [pdf = plotAsPdf(*plot_)] { return pdf; };
        }
        plot_->yAxis->setLabel({});
        plot_->legend->setVisible(false);
        plot_->replot();
    }
    exporting_.add([encode, path = toPath(file)] { writeFileAtomically(path, encode()); }, [] {},
                   [this](const QString& cause) { reportExportFailure(cause); });
}

void CurveCard::reportExportFailure(const QString& cause) {
    auto* box =
        new QMessageBox(QMessageBox::Warning, tr("The plot was not exported"), cause, QMessageBox::Ok, this);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

}  // namespace wavtune
