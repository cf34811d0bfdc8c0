#include <QFileDialog>
#include <QMenu>
#include <QMessageBox>
#include <QToolTip>

#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "ui/widgets/curve_card.h"
#include "ui/widgets/curve_plot.h"

namespace wavtune::test {

class PlotTest : public QObject {
    Q_OBJECT

    /// 100,000 steps of 2, but for 50 at step 70,001.
    struct SpikeCard : CurveCard {
        explicit SpikeCard(const QString& name = "loss") : CurveCard("lossPlot", "Loss", "") {
            Curve curve{name, Qt::red};
            for (int step = 1; step <= 100'000; ++step) {
                curve.points.add(step, step == 70'001 ? 50 : 2);
            }
            setCurves({{curve}, 100'000});
            resize(600, 300);
            show();
            plot->replot();
        }

        QPoint pointAt(double step) const {
            return {static_cast<int>(plot->xAxis->coordToPixel(step)), plot->axisRect()->center().y()};
        }

        void moveMouse(const QPoint& to, Qt::MouseButtons held) const {
            QMouseEvent move(QEvent::MouseMove, to, plot->mapToGlobal(to), Qt::NoButton, held, {});
            QApplication::sendEvent(plot, &move);
        }

        void exportThroughTheMenu(const QString& action, const fs::path& file) {
            for (QAction* offered : findChild<QMenu*>()->actions()) {
                if (offered->text().remove('&').contains(action)) {
                    offered->trigger();
                }
            }
            auto* dialog = findChildren<QFileDialog*>().last();
            dialog->findChild<QLineEdit*>("fileNameEdit")->setText(toQString(file));
            static_cast<QDialog*>(dialog)->accept();
        }

        CurvePlot* plot = findChild<CurvePlot*>();
    };

private slots:
    void aLongCurveIsThinnedButKeepsItsSpike() {
        const SpikeCard card;
        QVERIFY(card.plot->graph(0)->dataCount() <= 2 * 600);
        QVERIFY(card.plot->yAxis->range().contains(50));
    }

    void theWheelZoomsADragPansAndNewPointsKeepTheView() {
        SpikeCard card;
        const QPointF at = card.pointAt(20'000);
        QWheelEvent wheel(at, card.plot->mapToGlobal(at), {}, {0, 120 * 10}, Qt::NoButton, {},
                          Qt::NoScrollPhase, false);
        QApplication::sendEvent(card.plot, &wheel);
        const QCPRange zoomed = card.plot->xAxis->range();
        QVERIFY(zoomed.contains(20'000) && zoomed.size() < 30'000);
        QVERIFY(card.plot->yAxis->range().upper < 3);

        const QPoint grip = card.pointAt(zoomed.center());
        QTest::mousePress(card.plot, Qt::LeftButton, {}, grip);
        card.moveMouse(grip - QPoint(100, 0), Qt::LeftButton);
        QTest::mouseRelease(card.plot, Qt::LeftButton, {}, grip - QPoint(100, 0));
        const QCPRange panned = card.plot->xAxis->range();
        QVERIFY(panned.lower > zoomed.lower + 1000);
        QCOMPARE(panned.size(), zoomed.size());

        card.setCurves(*card.plot->curves());
        QCOMPARE(card.plot->xAxis->range(), panned);
        QTest::mouseClick(card.findChild<QWidget*>("showAll"), Qt::LeftButton);
        QVERIFY(card.plot->xAxis->range().size() > 100'000);
    }

    void theKeysDoTheSameAndStopAtTheEnds() {
        const SpikeCard card;
        for (int i = 0; i < 40; ++i) {
            QTest::keyClick(card.plot, Qt::Key_Plus);
        }
        QCOMPARE(card.plot->xAxis->range().size(), 4);
        QTest::keyClick(card.plot, Qt::Key_Home);
        QTest::keyClick(card.plot, Qt::Key_Plus);
        for (int i = 0; i < 10; ++i) {
            QTest::keyClick(card.plot, Qt::Key_Right);
        }
        QVERIFY(card.plot->xAxis->range().contains(100'000) && !card.plot->xAxis->range().contains(40'000));
    }

    void theLogScaleLeavesOutZero() {
        SpikeCard card;
        card.setCurves({{{.name = "rate", .points = {{1, 2, 3}, {0, 1e-6, 1e-3}}}}, 3});
        QTest::mouseClick(card.findChild<QWidget*>("logScale"), Qt::LeftButton);
        card.plot->replot();
        QCOMPARE(card.plot->yAxis->tickVector(), (QVector<double>{1e-6, 1e-5, 1e-4, 1e-3}));
        QCOMPARE(card.plot->graph(0)->dataCount(), 2);
    }

    void hoveringTellsTheValueAndANameStaysText() {
        SpikeCard card;
        card.setCurves({{{.name = "<b>x</b>", .points = {{10, 20, 30}, {4, 1.25, 1}}}}, 30});
        card.plot->replot();
        card.moveMouse(card.pointAt(22), Qt::NoButton);
        QCOMPARE(QTextDocumentFragment::fromHtml(QToolTip::text()).toPlainText(), "step 20\n● <b>x</b> 1.25");
    }

    void exportsArePicturesAndEveryPointAsText() {
        const Scratch scratch;
        SpikeCard card("=1+1");
        card.exportThroughTheMenu("CSV", scratch / "loss");
        QTRY_VERIFY(fs::exists(scratch / "loss.csv"));
        const std::string csv = readFile(scratch / "loss.csv", 9 * kMiB);
        QCOMPARE(std::ranges::count(csv, '\n'), 100'001);
        VERIFY_CONTAINS(csv.substr(0, 40), "curve,step,Loss");
        QVERIFY(csv.find("\n'=1+1,70001,50\r\n") != std::string::npos);

        card.exportThroughTheMenu("PNG", scratch / "loss.png");
        QTRY_VERIFY(fs::exists(scratch / "loss.png"));
        const QImage picture(toQString(scratch / "loss.png"));
        QCOMPARE(picture.size(), QSize(1600, 900));
        int redInTheMiddle = 0;
        for (int y = 0; y < picture.height(); ++y) {
            redInTheMiddle += picture.pixelColor(800, y) == Qt::red ? 1 : 0;
        }
        QVERIFY(redInTheMiddle > 0);

        card.exportThroughTheMenu("PDF", scratch / "loss.pdf");
        QTRY_VERIFY(fs::exists(scratch / "loss.pdf"));
        const std::string pdf = readFile(scratch / "loss.pdf", 9 * kMiB);
        QVERIFY(pdf.starts_with("%PDF") && pdf.find("/Type /Font") != std::string::npos);
    }

    void aFailedExportSaysWhy() {
        const Scratch scratch;
        SpikeCard card;
        card.exportTo(toQString(scratch / "<b>absent/loss.png"), CurveCard::Format::Png);
        QTRY_VERIFY(card.findChild<QMessageBox*>() != nullptr);
        QVERIFY(card.findChild<QMessageBox*>()->text().contains("<b>absent"));
        QCOMPARE(card.findChild<QMessageBox*>()->textFormat(), Qt::PlainText);
    }
};

WAVTUNE_TEST_SUITE(PlotTest)

}  // namespace wavtune::test

#include "plot_test.moc"
