#include "model/engine/kernel_ranges.h"

#include <c10/util/ScopeExit.h>

#include "core/base/json.h"

namespace wavtune {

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
