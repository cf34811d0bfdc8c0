#include "core/platform/devices/cpu_speed.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <thread>
#include <vector>

#include <sched.h>

#include "core/base/files.h"
#include "core/base/stopwatch.h"

namespace wavtune::platform {
namespace {

/// Enough independent sums to fill any core's pipelines, and few enough for its registers.
constexpr size_t kChains = 12;
constexpr int kRounds = 20'000;

using Floats4 = float __attribute__((vector_size(16)));
using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));

/// Returns the operations that it did.
template <class Lanes>
[[gnu::always_inline]] inline double multiplyAndAdd() {
    // It is volatile so that the compiler neither foresees the sums nor drops them.
    volatile float source = 0.5F;
    const Lanes factor = Lanes{} + source;
    std::array<Lanes, kChains> sums{};
    for (Lanes& sum : sums) {
        sum = Lanes{} + source;
    }
    for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
        for (Lanes& sum : sums) {
            sum = sum * factor + factor;
        }
    }
    for (const Lanes& sum : sums) {
        source = sum[0];
    }
    return 2.0 * kRounds * kChains * sizeof(Lanes) / sizeof(float);
}

[[gnu::target("avx512f")]] double multiplyAndAddWithAvx512() {
    return multiplyAndAdd<Floats16>();
}

[[gnu::target("avx2,fma")]] double multiplyAndAddWithAvx2() {
    return multiplyAndAdd<Floats8>();
}

/// The median of many short turns, which a moment's other work does not move.
double flopsOfThisThread() {
    constexpr double kSeconds = 0.04;
    const auto turn = __builtin_cpu_supports("avx512f") ? multiplyAndAddWithAvx512
                      : __builtin_cpu_supports("fma")   ? multiplyAndAddWithAvx2
                                                        : multiplyAndAdd<Floats4>;
    std::vector<double> rates;
    for (const Stopwatch whole; rates.empty() || whole.seconds() < kSeconds;) {
        const Stopwatch stopwatch;
        const double operations = turn();
        rates.push_back(operations / stopwatch.seconds());
    }
    std::ranges::sort(rates);
    return rates[rates.size() / 2];
}

}  // namespace

double cpuPeakFlops() {
    static const double flops = [] {
        cpu_set_t own;
        sched_getaffinity(0, sizeof own, &own);
        std::vector<double> rates(CPU_COUNT(&own));
        std::vector<std::jthread> threads;
        threads.reserve(rates.size());
        for (double& rate : rates) {
            threads.emplace_back([&rate] { rate = flopsOfThisThread(); });
        }
        threads.clear();
        return std::reduce(rates.begin(), rates.end());
    }();
    return flops;
}

bool cpuHasBf16() {
    // The tests set it, so that `auto` means the same on every machine.
    const std::string claimed = environmentValue("WAVTUNE_CPU_HAS_BF16");
    return claimed.empty() ? __builtin_cpu_supports("avx512bf16") != 0 : claimed == "1";
}

}  // namespace wavtune::platform
