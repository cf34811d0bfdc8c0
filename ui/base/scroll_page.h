#pragma once

#include <QLayout>
#include <QScrollArea>

namespace wavtune {

/// Lets cards scroll up and down on the page's own background.
QScrollArea* scrollPage(QLayout* cards, const QString& accessibleName);

}  // namespace wavtune
