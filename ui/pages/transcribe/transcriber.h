#pragma once

#include <QComboBox>

#include "core/eval/transcript/transcript_store.h"
#include "ui/state/side_job.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// The choice of a model, and the button that has `wavtune` transcribe a recording with it.
class Transcriber : public QWidget {
    Q_OBJECT

public:
    explicit Transcriber(const fs::path& program);

    /// Offers these models. What the user has typed or chosen stays.
    void offerModels(const std::vector<std::string>& models);
    void setAudio(const fs::path& audio);
    /// Does nothing without a recording and a model, or while a transcription is running.
    void start();

signals:
    void reported(const QString& message, bool isProblem);
    void kept(const eval::TranscriptEntry& entry);

private:
    void chooseFolder();
    void keep(const fs::path& runFolder);
    void showState();
    bool isBusy() const { return job_->isBusy() || isKeeping_; }
    bool canStart() const;

    QComboBox* model_;
    QPushButton* start_;
    SideJob* job_;
    fs::path audio_;
    std::string runningModel_;
    bool isChosenByHand_ = false;
    bool isKeeping_ = false;
    BackgroundJob keeping_;
};

}  // namespace wavtune
