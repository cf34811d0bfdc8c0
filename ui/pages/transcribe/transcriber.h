#pragma once

#include <QCheckBox>
#include <QComboBox>

#include "core/train/run/run_summary.h"
#include "ui/pages/transcribe/archive_watch.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// The choice of a model, and the button that has it transcribe the archive.
class Transcriber : public QWidget {
    Q_OBJECT

public:
    explicit Transcriber(ArchiveWatch& archive);

    /// Offers the best model of each run, and then `others`. What the user has typed or chosen stays.
    void offerModels(const std::vector<train::RunSummary>& runs, const std::vector<std::string>& others);

    /// It is transcribed before the others.
    void setShownRecording(const std::string& id) { shownId_ = id; }

    /// Each does nothing without a model, or while a transcription is running.
    void transcribeAll(bool queues);
    void transcribeShown();

private:
    std::string model() const;
    std::vector<eval::Recording> presentRecordings() const;
    bool canStart() const;
    void chooseFolder();
    void showState();

    ArchiveWatch& archive_;
    QComboBox* model_;
    QCheckBox* inInt8_;
    QPushButton* start_;
    std::string shownId_;
    bool isChosenByHand_ = false;
};

}  // namespace wavtune
