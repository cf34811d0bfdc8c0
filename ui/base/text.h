#pragma once

#include <filesystem>

#include <QString>
#include <QStringList>

namespace wavtune {

QString toQString(const std::filesystem::path& path);
std::filesystem::path toPath(const QString& name);

/// Shortens the home folder to "~", for display only.
QString shortPath(const std::filesystem::path& path);

/// A fraction as "8.6 %"; a dash if it is not finite.
QString percentText(double fraction);

/// "4:05", "1:04:05"
QString clockText(double seconds);

/// "4:05.3"
QString fineClockText(double seconds);

/// Joins the parts of a status line.
QString dotted(const QStringList& parts);

/// Qt takes a tooltip that looks like HTML for HTML. This one shows `text` as it is.
QString plainToolTip(const QString& text);

}  // namespace wavtune
