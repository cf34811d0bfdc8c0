#pragma once

#include <QListWidget>
#include <QWidget>

#include "core/commands/draft/data_preview.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// The clips, time and speakers of both sets.
class AmountCard : public Card {
    Q_OBJECT

public:
    AmountCard();

    void display(const commands::DataPreview& preview);

private:
    QGridLayout* grid_;
    QLabel* layout_;
};

/// A bar for each range of clip lengths.
class HistogramView : public QWidget {
    Q_OBJECT

public:
    HistogramView();

    void display(const commands::Histogram& histogram);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    double binPixels() const;
    QString describeBin(size_t bin) const;

    commands::Histogram histogram_;
};

/// A classifier's classes with their numbers of training clips, rarest first.
class ClassCard : public Card {
    Q_OBJECT

public:
    ClassCard();

    void display(std::vector<data::ClassCount> classes);

private:
    QListWidget* list_;
    QLabel* hint_;
};

}  // namespace wavtune
