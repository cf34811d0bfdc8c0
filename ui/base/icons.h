#pragma once

#include <QIcon>

#include "ui/base/theme.h"

namespace wavtune {

enum class Glyph {
    Home,
    Curve,
    Wave,
    Play,
    Pause,
    Document,
    Folder,
    Table,
    Layers,
    Chip,
    Plus,
    Reset,
    Microphone
};

/// Drawn when needed, so it is sharp at any scale and follows the theme.
QIcon glyphIcon(Glyph glyph, QColor Theme::*colour);

/// Where Qt finds a file of `resources/`, or of the manual, inside the program.
QString resourcePath(const QString& name);

QIcon applicationIcon();

}  // namespace wavtune
