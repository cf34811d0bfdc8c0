#include "model/device/device_clock.h"

#include "core/base/stopwatch.h"

namespace wavtune {

void DeviceClock::time(const std::function<void()>& work) {
    if (device_.is_cpu()) {
        const Stopwatch stopwatch;
        work();
        seconds_ += stopwatch.seconds();
        return;
    }
    const auto mark = [this] {
        c10::Event event(device_.type(), c10::EventFlag::BACKEND_DEFAULT);  // The flag that allows timing.
        event.record(c10::impl::VirtualGuardImpl(device_.type()).getStream(device_));
        return event;
    };
    c10::Event before = mark();
    work();
    spans_.emplace_back(std::move(before), mark());
    seconds();  // Keeps the list short where nobody asks, as in a long evaluation.
}

double DeviceClock::seconds() {
    auto span = spans_.begin();
    for (; span != spans_.end() && span->second.query(); ++span) {
        seconds_ += span->first.elapsedTime(span->second) / 1000;
    }
    spans_.erase(spans_.begin(), span);
    return seconds_;
}

void DeviceClock::restart() {
    seconds_ = 0;
    spans_.clear();
}

}  // namespace wavtune
