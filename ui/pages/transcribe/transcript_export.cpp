#include "ui/pages/transcribe/transcript_export.h"

#include <QMenu>

#include "core/speech/audio/audio_address.h"
#include "ui/widgets/controls.h"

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
        menu()->addAction(tr("%1…").arg(title), this,
                          [this, format = eval::transcriptFormatsNamed(name).front(), kind = title] {
                              askWhere(format, kind);
                          });
    }
    setEnabled(false);
    connect(&utterances, &UtteranceTable::modelReset, this,
            [this] { setEnabled(utterances_.rowCount() > 0); });
}

void TranscriptExport::askWhere(const eval::TranscriptFormat& format, const QString& title) {
    const eval::TimedTranscript& open = utterances_.recording().transcript;
    // The filled-in file is a copy, so its name differs from that of the segmented one.
    fs::path suggested = speech::fileBehind(open.audio).replace_extension();
    suggested += std::string(open.segmentedIn.empty() ? "" : "-filled") + std::string(format.extension);
    const QString extension = toQString(format.extension);
    auto* dialog =
        saveFileDialog(this, tr("Export the transcript"), tr("%1 (*%2)").arg(title, extension), suggested);
    connect(dialog, &QFileDialog::fileSelected, this, [this, format, open](const QString& name) {
        emit reported(tr("Writing %1…").arg(name), false);
        writing_.add(
            [format, open, name] {
                format.save(toPath(name), open);
                return name;
            },
            [this](const QString& file) { emit reported(tr("Wrote %1").arg(file), false); },
            [this](const QString& cause) { emit reported(tr("Nothing was exported: %1").arg(cause), true); });
    });
}

}  // namespace wavtune
