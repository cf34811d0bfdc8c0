#pragma once

#include <QPushButton>

#include "core/eval/transcript/transcript_formats.h"
#include "ui/pages/transcribe/utterance_table.h"

namespace wavtune {

/// A menu of the formats that the open transcript can be written in, with its corrections.
class TranscriptExport : public QPushButton {
    Q_OBJECT

public:
    explicit TranscriptExport(const UtteranceTable& utterances);

signals:
    void reported(const QString& message, bool isProblem);

private:
    void askWhere(const eval::TranscriptFormat& format, const QString& title);

    const UtteranceTable& utterances_;
    BackgroundJob writing_;
};

}  // namespace wavtune
