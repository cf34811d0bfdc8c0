#pragma once

#include <functional>
#include <utility>
#include <vector>

#include <c10/core/Event.h>

namespace wavtune {

/// Adds up how long some work, or some waiting, takes a device. An accelerator's host runs ahead of it, so
/// there the time is taken between events on its stream.
class DeviceClock {
public:
    explicit DeviceClock(c10::Device device) : device_(device) {}

    void time(const std::function<void()>& work);

    /// Since restart(), less any work that the device has not got past yet. It never waits for the device.
    double seconds();
    void restart();

private:
    c10::Device device_;
    double seconds_ = 0;
    std::vector<std::pair<c10::Event, c10::Event>> spans_;
};

}  // namespace wavtune
