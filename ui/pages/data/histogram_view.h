#pragma once

#include <QWidget>

#include "core/commands/draft/data_preview.h"

namespace wavtune {

/// A bar for each range of clip lengths.
class HistogramView : public QWidget {
    Q_OBJECT

public:
    HistogramView();

    void display(const Histogram& histogram);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    double binPixels() const;
    QString describeBin(size_t bin) const;

    Histogram histogram_;
};

}  // namespace wavtune
