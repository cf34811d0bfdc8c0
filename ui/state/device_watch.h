#pragma once

#include <QTimer>

#include "core/platform/devices/device_choice.h"
#include "core/platform/devices/nvml.h"
#include "ui/base/background_job.h"
#include "ui/state/draft_options.h"

namespace wavtune {

/// Follows the visible GPUs, and which of them the draft's `devices` selects.
class DeviceWatch : public QObject {
    Q_OBJECT

public:
    DeviceWatch(const DraftOptions& draft, std::string nvmlLibrary);

    /// The driver is asked only while this is on.
    void setWatching(bool isWatching);

    /// False until the driver's first answer.
    bool isKnown() const { return isKnown_; }
    const platform::GpuSurvey& survey() const { return survey_; }
    /// Empty if there is a problem.
    const std::vector<platform::Device>& chosen() const { return chosen_; }
    const QString& problem() const { return problem_; }
    /// Whether `auto` has found GPUs, but none that is idle or has enough free memory.
    bool findsAllBusy() const;
    /// Whether the run is meant for GPUs, even if it must wait for them.
    bool wantsGpus() const;

signals:
    void changed();

private:
    void ask();
    void take(platform::GpuSurvey survey);
    void choose();

    const DraftOptions& draft_;
    std::string library_;
    std::shared_ptr<const platform::Nvml> nvml_;
    bool isWatching_ = false;
    bool isKnown_ = false;
    platform::GpuSurvey survey_;
    std::vector<platform::Device> chosen_;
    QString problem_;
    QTimer pause_;
    BackgroundJob asking_;
};

}  // namespace wavtune
