#include "core/train/run/series.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/random.h"
#include "tests/support/suite.h"

namespace wavtune::test {

class SeriesTest : public QObject {
    Q_OBJECT

    /// The lowest and highest finite value in each column of 64 steps from `from` on.
    static std::map<int, std::pair<double, double>> extremesOf(const Series& series, double from, double to) {
        std::map<int, std::pair<double, double>> columns;
        for (size_t i = 0; i < series.x.size(); ++i) {
            if (const double y = series.y[i]; series.x[i] >= from && series.x[i] <= to && std::isfinite(y)) {
                auto& [low, high] =
                    columns.try_emplace(static_cast<int>((series.x[i] - from) / 64), y, y).first->second;
                low = std::min(low, y);
                high = std::max(high, y);
            }
        }
        return columns;
    }

private slots:
    void everyColumnKeepsItsExtremes() {
        Random random(RandomKey(4));
        Series series;
        for (int step = 0; step < 5000; ++step) {
            series.add(step, random.below(50) == 0 ? NAN : random.uniform());
        }
        for (int round = 0; round < 50; ++round) {
            const auto from = static_cast<double>(random.below(6000) - 500);
            const auto columns = static_cast<int>(1 + random.below(40));
            const double to = from + 64 * columns;
            const Series kept = decimate(series, from, to, columns);
            QVERIFY(std::ssize(kept.x) <= 2 * columns + 5);
            QVERIFY(std::ranges::adjacent_find(kept.x, std::greater_equal()) == kept.x.end());
            QVERIFY(extremesOf(kept, from, to) == extremesOf(series, from, to));
        }
    }

    void aLineRunsOnToTheEdgesOfTheView() {
        const Series series{{0, 10, 20, 30}, {5, 6, 7, 8}};
        QCOMPARE(decimate(series, 12, 18, 100).x, (std::vector<double>{10, 20}));
        QCOMPARE(decimate(series, 0, 30, 100).y, series.y);
        QVERIFY(decimate({}, 0, 1, 100).empty());
        QCOMPARE(nearestPoint(series, -9), 0U);
        QCOMPARE(nearestPoint(series, 14), 1U);
        QCOMPARE(nearestPoint(series, 16), 2U);
        QCOMPARE(nearestPoint(series, 99), 3U);
    }

    void aWeekOfUsageStaysSmallAndKeepsItsPeak() {
        constexpr int kSeconds = 7 * 24 * 3600;
        UsageCurve curve;
        for (int second = 1; second <= kSeconds; ++second) {
            curve.add(second, {.own = second == 12345 ? 900 : 100, .load = second % 2});
        }
        QVERIFY(curve.samples().size() <= UsageCurve::kMostSamples);
        const UsageSample peak = std::ranges::max(curve.samples(), {}, &UsageSample::own);
        QCOMPARE(peak.own, 900);
        QVERIFY(std::abs(peak.seconds - 12345) < 60);
        QCOMPARE(curve.samples().front().load, 0.5);
        QCOMPARE(curve.samples().back().load, 0.5);
        QCOMPARE(curve.samples().back().seconds, kSeconds);
    }
};

WAVTUNE_TEST_SUITE(SeriesTest)

}  // namespace wavtune::test

#include "series_test.moc"
