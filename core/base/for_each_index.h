#pragma once

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

namespace wavtune {

/// Calls `work` with each index below `count`, on several cores if there are thousands. If calls throw, the
/// one with the lowest index is heard.
template <class Work>
void forEachIndex(size_t count, const Work& work) {
    constexpr size_t kLeastPerThread = 1000;
    const size_t threads =
        std::clamp<size_t>(count / kLeastPerThread, 1, std::max(1U, std::thread::hardware_concurrency()));
    std::vector<std::future<void>> parts;
    parts.reserve(threads);
    for (size_t part = 0; part < threads; ++part) {
        parts.push_back(std::async(part == 0 ? std::launch::deferred : std::launch::async, [=, &work] {
            for (size_t index = count * part / threads; index < count * (part + 1) / threads; ++index) {
                work(index);
            }
        }));
    }
    for (std::future<void>& part : parts) {
        part.get();
    }
}

}  // namespace wavtune
