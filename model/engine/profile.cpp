#include "model/engine/profile.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/train/run/event_format.h"

namespace wavtune {
namespace {

const char* profileTitleOf(speech::BlockKind kind) {
    switch (kind) {
    case speech::BlockKind::FrontEnd:
        return "conv encoder";
    case speech::BlockKind::Projection:
        return "projection";
    case speech::BlockKind::LowRank:
    case speech::BlockKind::Layer:
        return "layers";
    case speech::BlockKind::Adapter:
        return "adapters";
    case speech::BlockKind::FinalNorm:
    case speech::BlockKind::Head:
        break;
    }
    return "head";
}

}  // namespace

void Profile::time(Profile* profile, const std::string& part, const std::function<void()>& work) {
    if (profile == nullptr) {
        work();
        return;
    }
    auto& clocks = profile->clocks_;
    auto found = std::ranges::find(clocks, part, [](const auto& named) { return named.first; });
    if (found == clocks.end()) {
        found = clocks.emplace(found, part, profile->device_);
    }
    found->second.time(work);
}

std::string Profile::partOf(speech::BlockKind kind, std::string_view direction) {
    return fmt::format("{}, {}", profileTitleOf(kind), direction);
}

train::ProfileEvent Profile::endUpdate(double seconds, double dataSeconds, double communicationSeconds) {
    seconds_ += seconds;
    dataSeconds_ += dataSeconds;
    communicationSeconds_ += communicationSeconds;
    train::ProfileEvent event{++updates_, {{"waiting for data", dataSeconds_}}};
    for (auto& [part, clock] : clocks_) {
        event.parts.push_back({part, clock.seconds()});
    }
    event.parts.push_back({"communication", communicationSeconds_});
    event.parts.push_back({"the rest", std::max(0.0, seconds_ - train::secondsOf(event))});
    for (train::TimeShare& share : event.parts) {
        share.seconds /= static_cast<double>(updates_);
    }
    return event;
}

}  // namespace wavtune
