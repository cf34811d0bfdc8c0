#pragma once

#include <vector>

#include <QWidget>

#include "core/run/run_history.h"
#include "ui/base/widgets.h"

namespace wavtune {

/// A stacked bar per device: what its memory held in the newest update.
class MemoryBars : public QWidget {
    Q_OBJECT

public:
    MemoryBars();

    void setHistory(const RunHistory& history);
    std::vector<LegendEntry> legend() const;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    struct Bar {
        QString device;
        QString amount;
        MemoryEvent memory;
    };

    void paintBar(QPainter& painter, const QRectF& track, const MemoryEvent& memory) const;

    std::vector<Bar> bars_;
    int64_t fullScale_ = 1;  ///< bytes
};

}  // namespace wavtune
