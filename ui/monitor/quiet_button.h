#pragma once

#include <QToolButton>

namespace wavtune {

/// A small flat button for a card's header. Its greys are translucent, so that they suit either theme.
inline QToolButton* quietButton(const QString& objectName, const QString& text, const QString& toolTip) {
    auto* button = new QToolButton;
    button->setObjectName(objectName);
    button->setText(text);
    button->setToolTip(toolTip);
    button->setAccessibleName(toolTip);
    button->setFocusPolicy(Qt::TabFocus);
    button->setStyleSheet(R"(
        QToolButton { background: transparent; border: 1px solid rgba(128, 128, 128, 70); border-radius: 4px;
            padding: 0 1px; margin-left: 3px; }
        QToolButton:hover { background: rgba(128, 128, 128, 35); }
        QToolButton:checked { background: rgba(128, 128, 128, 70); }
        QToolButton:focus { border-color: palette(highlight); }
        QToolButton::menu-indicator { image: none; })");
    return button;
}

}  // namespace wavtune
