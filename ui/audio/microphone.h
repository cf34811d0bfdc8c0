#pragma once

#include <atomic>
#include <memory>

#include <QObject>
#include <QThreadPool>
#include <QTimer>

#include "core/base/files.h"
#include "ui/base/background_job.h"

namespace wavtune {

/// Records straight to a WAV file, which is valid at every moment. No call waits for the device or the disk.
class Microphone : public QObject {
    Q_OBJECT

public:
    explicit Microphone(QObject* parent = nullptr);
    ~Microphone() override;

    void lookForDevices();
    /// Records into a new file in `folder`, named by the time. An empty `device` means the default one.
    void start(const fs::path& folder, const QString& device);
    void stop();

    bool isRecording() const { return take_ != nullptr; }
    double seconds() const { return take_ ? take_->seconds.load() : 0; }
    /// The loudest sample of the last moment, from 0 to 1.
    float level() const { return take_ ? take_->level.load() : 0; }

signals:
    /// At the start, at the end, and often between.
    void changed();
    void devicesFound(const QStringList& names);
    /// `file` is empty if nothing was recorded, and `problem` if all went well.
    void recorded(const fs::path& file, const QString& problem);

private:
    struct Take {
        std::atomic<bool> shouldStop = false;
        std::atomic<double> seconds = 0;
        std::atomic<float> level = 0;
        // Only the device thread uses these two until it ends.
        fs::path file;
        bool hasGaps = false;

        /// Returns whether it recorded anything but digital silence.
        bool record(const fs::path& folder, const std::string& device);
    };

    void end(const QString& problem);

    std::shared_ptr<Take> take_;
    QTimer ticker_;
    QThreadPool deviceThread_;
    BackgroundJob probing_{&deviceThread_};
    BackgroundJob recording_{&deviceThread_};
};

}  // namespace wavtune
