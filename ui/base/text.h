#pragma once

#include <filesystem>

#include <QString>
#include <QStringList>

namespace wavtune {

QString toQString(const std::filesystem::path& path);
std::filesystem::path toPath(const QString& name);

/// Shortens the home folder to "~", and a mirror to host:path, for display only.
QString shortPath(const std::filesystem::path& path);

/// A fraction as "8.6 %"; a dash if it is not finite.
QString percentText(double fraction);

/// "4:05", "1:04:05"
QString clockText(double seconds);

/// "4:05.3"
QString fineClockText(double seconds);

/// A message of the trainer's, with each flag replaced by the control that sets it. Commands in it stay as
/// they are.
QString withControlsNamed(QString message);

/// Joins the parts of a status line.
QString dotted(const QStringList& parts);

/// Qt takes a tooltip that looks like HTML for HTML. This one shows `text` as it is.
QString plainToolTip(const QString& text);

}  // namespace wavtune
