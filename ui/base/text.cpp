#include "ui/base/text.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <QDir>
#include <QFile>

namespace wavtune {

QString toQString(const std::filesystem::path& path) {
    return QFile::decodeName(path.c_str());
}

std::filesystem::path toPath(const QString& name) {
    return QFile::encodeName(name).toStdString();
}

QString shortPath(const std::filesystem::path& path) {
    const QString name = toQString(path);
    const QString home = QDir::homePath();
    return name.startsWith(home + '/') ? '~' + name.mid(home.size()) : name;
}

QString percentText(double fraction) {
    return std::isfinite(fraction) ? QString::number(100 * fraction, 'f', 1) + " %" : "–";
}

QString fineClockText(double seconds) {
    const double tenths = std::round(10 * seconds);
    return clockText(std::floor(tenths / 10)) + '.' + QString::number(std::fmod(tenths, 10));
}

QString dotted(const QStringList& parts) {
    return parts.join("  ·  ");
}

QString plainToolTip(const QString& text) {
    return "<p>" + text.toHtmlEscaped() + "</p>";
}

QString clockText(double seconds) {
    const auto whole = static_cast<int64_t>(std::clamp(seconds, 0.0, 1e12));
    return QString::fromStdString(
        whole < 3600 ? fmt::format("{}:{:02}", whole / 60, whole % 60)
                     : fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60));
}

}  // namespace wavtune
