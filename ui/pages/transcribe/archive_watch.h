#pragma once

#include <QTimer>

#include "core/config/options.h"
#include "core/eval/archive/archive.h"
#include "core/train/run/run_process.h"
#include "ui/base/reporting_job.h"

namespace wavtune {

/// The archive that the Transcribe page shows: its recordings, and the job that transcribes them. The job
/// goes on when the window closes.
class ArchiveWatch : public QObject {
    Q_OBJECT

public:
    ArchiveWatch(fs::path trainer, QObject* parent);

    /// An empty `folder` is the window's own archive.
    void open(const fs::path& folder);
    /// It follows the job only meanwhile.
    void setWatching(bool isWatching);
    void reload();

    const eval::Archive& archive() const { return archive_; }
    const std::vector<eval::RecordingStatus>& recordings() const { return recordings_; }
    bool isTranscribing() const { return process_.has_value(); }
    const ReportingJob& searching() const { return searching_; }

    /// Takes files and folders.
    void add(const std::vector<std::string>& paths);
    void remove(const eval::Recording& recording);
    /// Looks for the missing recordings in and below `folder`.
    void locate(const fs::path& folder);

    /// Passes over the recordings that this model has done already.
    void transcribe(const std::string& model, const std::vector<eval::Recording>& recordings, bool inInt8,
                    bool queues);
    void stop();

signals:
    void opened();
    void changed();
    /// The first recording of those that `add` was given. It is listed by now.
    void added(const eval::Recording& recording);
    void reported(const QString& message, bool isProblem);

private:
    struct News {
        train::RunProcess process;
        bool isAlive = false;
        std::string lastLine;
        std::string failure;
        std::optional<std::vector<eval::RecordingStatus>> recordings;
    };

    void poll();
    void take(News news);
    void complain(const QString& cause) { emit reported(cause, true); }

    fs::path trainer_;
    eval::Archive archive_;
    std::vector<eval::RecordingStatus> recordings_;
    std::optional<train::RunProcess> process_;  ///< while it lives
    std::string shownLine_;
    bool isWatching_ = false;
    bool isStale_ = true;
    bool wasStopped_ = false;
    QTimer pollTimer_;
    BackgroundJob polling_;
    BackgroundJob changing_;
    ReportingJob searching_;
};

}  // namespace wavtune
