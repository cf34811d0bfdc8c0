#include "ui/base/text.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <QCoreApplication>
#include <QDir>
#include <QFile>
#include <QRegularExpression>

#include "core/base/remote_paths.h"
#include "core/config/option_table.h"

namespace wavtune {

QString toQString(const std::filesystem::path& path) {
    return QFile::decodeName(path.c_str());
}

std::filesystem::path toPath(const QString& name) {
    return QFile::encodeName(name).toStdString();
}

QString shortPath(const std::filesystem::path& path) {
    const QString name = toQString(shownPath(path));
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

QString withControlsNamed(QString message) {
    const auto title = [](const char* text) { return QCoreApplication::translate("Controls", text); };
    static const std::map<std::string_view, QString> kControls = {
        {"train_file", title("“Training” (Data page)")},
        {"eval_file", title("“Evaluation” (Data page)")},
        {"eval_holdout", title("“Hold out” (Data page)")},
        {"unlabeled_file", title("“Untranscribed” (Data page)")},
        {"tier", title("“Tier” (Data page)")},
        {"model_name_or_path", title("“Start from” (Model page)")},
        {"preset", title("“Preset” (Model page)")},
        {"output_dir", title("“Run folder” (Model page)")},
        {"max_steps", title("“Length of training” (Model page)")},
        {"precision", title("“Precision” (Model page)")},
        {"text_case", title("“Letter case” (Model page)")},
        {"keep_punctuation", title("“Punctuation” (Model page)")},
        {"devices", title("the choice on the Devices page")},
        {"slurm_minutes", title("“Time limit” (Devices page)")}};
    // A command lasts to its closing backtick or, if it has none, to the end.
    static const QRegularExpression kCommandOrFlag(
        R"(`[^`]*`|: (wavtune|wandb) .*|(?<![^\s(])--([a-z][a-z0-9_]*))");

    qsizetype from = 0;
    for (QRegularExpressionMatch found; (found = kCommandOrFlag.match(message, from)).hasMatch();) {
        from = found.capturedEnd();
        if (const config::OptionSpec* spec = config::findOption(found.captured(2).toStdString());
            spec != nullptr && spec->onlyFor.empty()) {
            const QString control = kControls.contains(spec->name)
                                        ? kControls.at(spec->name)
                                        : title("“%1” (All options)").arg(QString::fromUtf8(spec->name));
            message.replace(found.capturedStart(), found.capturedLength(), control);
            from = found.capturedStart() + control.size();
        }
    }
    return message;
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
