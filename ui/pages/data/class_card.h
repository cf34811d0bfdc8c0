#pragma once

#include <QListWidget>

#include "core/commands/draft/data_preview.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// A classifier's classes with their numbers of training clips, rarest first.
class ClassCard : public Card {
    Q_OBJECT

public:
    ClassCard();

    void display(std::vector<ClassCount> classes);

private:
    QListWidget* list_;
    QLabel* hint_;
};

}  // namespace wavtune
