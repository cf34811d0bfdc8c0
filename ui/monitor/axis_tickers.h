#pragma once

#include <algorithm>
#include <cmath>

#include <qcustomplot.h>

namespace wavtune {

/// Ticks at whole steps only.
class StepTicker : public QCPAxisTicker {
protected:
    double getTickStep(const QCPRange& range) override {
        return std::max(1.0, std::floor(QCPAxisTicker::getTickStep(range)));
    }
    QString getTickLabel(double tick, const QLocale& locale, QChar /*format*/, int /*precision*/) override {
        return locale.toString(tick, 'f', 0);
    }
};

/// "4:05", "1:04:05"
inline QString runTimeText(double seconds) {
    const qint64 whole = std::llround(std::clamp(seconds, 0.0, 1e12));
    const auto padded = [](qint64 part) { return QString::number(part).rightJustified(2, '0'); };
    const QString head = whole < 3600 ? QString::number(whole / 60)
                                      : QString::number(whole / 3600) + ':' + padded(whole / 60 % 60);
    return head + ':' + padded(whole % 60);
}

/// Ticks at round seconds, minutes or hours.
class RunTimeTicker : public QCPAxisTickerTime {
protected:
    double getTickStep(const QCPRange& range) override {
        return std::max(1.0, std::floor(QCPAxisTickerTime::getTickStep(range)));
    }
    QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/,
                         int /*precision*/) override {
        return runTimeText(tick);
    }
};

/// For a log scale. QCustomPlot's own marks only powers of ten, and a loss may never cross one.
class LogScaleTicker : public QCPAxisTicker {
protected:
    QVector<double> createTickVector(double step, const QCPRange& range) override {
        const double decades = std::log10(range.upper / range.lower);
        if (!std::isfinite(decades) || decades < 0.8) {
            return QCPAxisTicker::createTickVector(step, range);
        }
        const QVector<double> mantissas = decades < 2 ? QVector<double>{1, 2, 5} : QVector<double>{1};
        const auto stride = static_cast<int>(std::ceil(decades / 5));
        QVector<double> ticks;
        for (auto power = static_cast<int>(std::floor(std::log10(range.lower)));
             std::pow(10, power) <= range.upper; power += stride) {
            for (const double mantissa : mantissas) {
                ticks << mantissa * std::pow(10, power);
            }
        }
        return ticks;
    }
};

}  // namespace wavtune
