#pragma once

#include "core/commands/draft/data_preview.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// The clips, time and speakers of both sets.
class AmountCard : public Card {
    Q_OBJECT

public:
    AmountCard();

    void display(const DataPreview& preview);

private:
    QGridLayout* grid_;
    QLabel* layout_;
};

}  // namespace wavtune
