#include "ui/pages/transcribe/transcript_export.h"

#include <QMenu>

#include "ui/base/text.h"
#include "ui/widgets/file_dialogs.h"

namespace wavtune {

TranscriptExport::TranscriptExport(const UtteranceTable& utterances)
    : QPushButton(tr("Export")), utterances_(utterances) {
    setObjectName("exportTranscript");
    setMenu(new QMenu(this));
    for (const auto& [name, title] : {std::pair("txt", tr("Text")),
                                      {"srt", tr("SRT subtitles")},
                                      {"vtt", tr("WebVTT subtitles")},
                                      {"textgrid", tr("Praat TextGrid")},
                                      {"eaf", tr("ELAN annotations")},
                                      {"json", tr("JSON with word times")},
                                      {"jsonl", tr("Manifest of training clips")}}) {
        menu()->addAction(
            tr("%1…").arg(title), this,
            [this, format = transcriptFormatsNamed(name).front(), kind = title] { askWhere(format, kind); });
    }
    setEnabled(false);
    connect(&utterances, &UtteranceTable::modelReset, this,
            [this] { setEnabled(utterances_.rowCount() > 0); });
}

void TranscriptExport::askWhere(const TranscriptFormat& format, const QString& title) {
    const std::optional<KeptTranscript>& open = utterances_.transcript();
    if (!open) {
        return;
    }
    const fs::path suggested = fs::path(open->entry.audio).replace_extension(format.extension);
    const QString extension = toQString(format.extension);
    auto* dialog =
        saveFileDialog(this, tr("Export the transcript"), tr("%1 (*%2)").arg(title, extension), suggested);
    connect(dialog, &QFileDialog::fileSelected, this, [this, format, kept = *open](const QString& name) {
        emit reported(tr("Writing %1…").arg(name), false);
        writing_.add(
            [format, kept, name] {
                format.save(toPath(name), kept.corrected());
                return name;
            },
            [this](const QString& file) { emit reported(tr("Wrote %1").arg(file), false); },
            [this](const QString& cause) { emit reported(tr("Nothing was exported: %1").arg(cause), true); });
    });
}

}  // namespace wavtune
