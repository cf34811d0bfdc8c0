#include "model/engine/profile.h"

#include <algorithm>

#include <c10/util/ScopeExit.h>
#include <fmt/core.h>

#include "core/base/json.h"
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
    case speech::BlockKind::Subsampler:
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

KernelRanges::KernelRanges(Backend& backend, bool mayTime)
    : device_(backend.device()),
      runtime_(backend.gpuRuntime()),
      file_(mayTime ? environmentValue("WAVTUNE_KERNEL_TIMES") : "") {}

void KernelRanges::within(const std::string& name, const std::function<void()>& work) {
    if (runtime_ != nullptr) {
        runtime_->pushRange(name.c_str());
    }
    const auto pop = c10::make_scope_exit([this] {
        if (runtime_ != nullptr) {
            runtime_->popRange();
        }
    });
    if (file_.empty()) {
        work();
        return;
    }
    Tally& tally = tallies_.try_emplace(name, Tally{DeviceClock(device_)}).first->second;
    ++tally.calls;
    tally.clock.time(work);
}

template <class Arguments, class Result>
void KernelRanges::wrap(const std::string& name, Kernel<Arguments, Result>& kernel) {
    kernel = [this, name, inner = std::move(kernel)](const Arguments& arguments) {
        if constexpr (std::is_void_v<Result>) {
            within(name, [&] { inner(arguments); });
        } else {
            Result result;
            within(name, [&] { result = inner(arguments); });
            if constexpr (std::is_same_v<Result, Differentiable>) {
                wrap(name + " backward", result.backward);
            }
            return result;
        }
    };
}

template <class Forward, class Backward>
void KernelRanges::wrap(const std::string& name, KernelPair<Forward, Backward>& pair) {
    wrap(name, pair.forward);
    wrap(name + " backward", pair.backward);
}

KernelTable KernelRanges::around(KernelTable kernels) {
    KernelTable::forEachEntry([&](const char* name, auto entry) { wrap(name, kernels.*entry); });
    return kernels;
}

void KernelRanges::writeTimes() {
    if (file_.empty()) {
        return;
    }
    if (runtime_ != nullptr) {
        runtime_->synchronize();
    }
    Json times = Json::object();
    for (auto& [name, tally] : tallies_) {
        times[name] = {{"calls", tally.calls}, {"seconds", tally.clock.seconds()}};
    }
    writeJson(file_, times);
}

}  // namespace wavtune
