#pragma once

#include "core/speech/network/layout.h"
#include "core/train/run/events.h"
#include "model/device/device_clock.h"

namespace wavtune {

/// Adds up where the time of a rank's updates goes. It never makes the host wait for the device.
class Profile {
public:
    explicit Profile(c10::Device device) : device_(device) {}

    /// Does `work`, and counts its time towards `part` if there is a profile.
    static void time(Profile* profile, const std::string& part, const std::function<void()>& work);
    static std::string partOf(speech::BlockKind kind, std::string_view direction);

    /// Adds an update's own figures, and gives the means so far.
    ProfileEvent endUpdate(double seconds, double dataSeconds, double communicationSeconds);

private:
    c10::Device device_;
    std::vector<std::pair<std::string, DeviceClock>> clocks_;  ///< in the order of their first use
    int64_t updates_ = 0;
    double seconds_ = 0;
    double dataSeconds_ = 0;
    double communicationSeconds_ = 0;
};

}  // namespace wavtune
