#include "model/doctor/checks.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <fmt/core.h>
#include <torch/version.h>

#include "core/base/activity.h"
#include "core/base/stopwatch.h"
#include "model/engine/kernel_check.h"
#include "model/engine/kernel_choice.h"
#include "model/network/network.h"

namespace wavtune {
namespace {

constexpr int64_t kCheckedValues = 1 << 18;
/// About one layer of a large model.
constexpr int64_t kTimedValues = 12 << 20;
constexpr int kTimedRounds = 5;

/// It differs by rank and by place. Sums of up to 256 of them are exact in every floating-point type.
at::Tensor patternOf(int rank, int64_t size) {
    return at::arange(size, at::kLong).remainder(rank + 2).eq(0).to(at::kFloat);
}

at::Tensor summedPatterns(int worldSize, int64_t size) {
    at::Tensor sum = at::zeros({size});
    for (int rank = 0; rank < worldSize; ++rank) {
        sum += patternOf(rank, size);
    }
    return sum;
}

bool holdsValues(const at::Tensor& actual, const at::Tensor& expected) {
    return actual.to(at::kCPU, at::kFloat).equal(expected);
}

void allReduceAndWait(Collectives& collectives, const at::Tensor& tensor) {
    collectives.finish(collectives.startAllReduce(tensor));
    collectives.allReduce({0});  // So that the host waits too.
}

bool allReduceIsRight(Collectives& collectives, const at::TensorOptions& options) {
    const at::Tensor values = patternOf(collectives.rank(), kCheckedValues).to(options);
    allReduceAndWait(collectives, values);
    return holdsValues(values, summedPatterns(collectives.worldSize(), kCheckedValues));
}

bool reduceScatterIsRight(Collectives& collectives, const at::TensorOptions& options) {
    const int worldSize = collectives.worldSize();
    const at::Tensor values = patternOf(collectives.rank(), kCheckedValues * worldSize).to(options);
    collectives.finish(collectives.startReduceScatter(values));
    return holdsValues(
        values.chunk(worldSize)[collectives.rank()],
        summedPatterns(worldSize, kCheckedValues * worldSize).chunk(worldSize)[collectives.rank()]);
}

bool allGatherIsRight(Collectives& collectives, c10::Device device) {
    const at::Tensor expected = at::arange(kCheckedValues * collectives.worldSize(), at::kFloat);
    const at::Tensor whole = at::zeros(expected.sizes(), device);
    const at::Tensor own = whole.chunk(collectives.worldSize())[collectives.rank()];
    own.copy_(expected.chunk(collectives.worldSize())[collectives.rank()]);
    collectives.finish(collectives.startAllGather(whole, own));
    return holdsValues(whole, expected);
}

bool numberAllReduceIsRight(Collectives& collectives) {
    // The second needs all of a double's bits, as counts of bytes do.
    constexpr double kLarge = (int64_t{1} << 40) + 1;
    const double worldSize = collectives.worldSize();
    return collectives.allReduce({collectives.rank() + 1.0, kLarge}) ==
           std::vector{worldSize * (worldSize + 1) / 2, worldSize * kLarge};
}

bool byteAllGatherIsRight(Collectives& collectives) {
    const auto bytesOf = [](int rank) {
        return std::string(1000UL * rank + 3, static_cast<char>(255 - rank));
    };
    const std::vector<std::string> parts = collectives.allGatherBytes(bytesOf(collectives.rank()));
    bool right = std::ssize(parts) == collectives.worldSize();
    for (int rank = 0; right && rank < collectives.worldSize(); ++rank) {
        right = parts[rank] == bytesOf(rank);
    }
    return right;
}

std::vector<launch::Check> checkEveryCollective(Collectives& collectives, c10::Device device) {
    beginActivity("checking the collectives");
    std::vector<launch::Check> checks;
    const auto record = [&](const std::string& name, bool right) {
        const double wrong = collectives.allReduce({right ? 0.0 : 1.0}).front();
        checks.push_back(
            {name, right && wrong == 0,
             wrong == 0 ? "" : fmt::format("wrong on {} of {} ranks", wrong, collectives.worldSize())});
    };
    record("sum of numbers", numberAllReduceIsRight(collectives));
    record("all-gather", allGatherIsRight(collectives, device));
    record("gather of bytes", byteAllGatherIsRight(collectives));
    for (const auto& [name, type] :
         {std::pair("fp32", at::kFloat), {"fp16", at::kHalf}, {"bf16", at::kBFloat16}}) {
        const at::TensorOptions options = at::device(device).dtype(type);
        record(fmt::format("all-reduce in {}", name), allReduceIsRight(collectives, options));
        record(fmt::format("reduce-scatter in {}", name), reduceScatterIsRight(collectives, options));
    }
    return checks;
}

double timeAllReduce(Collectives& collectives, c10::Device device) {
    const at::Tensor values = at::zeros({kTimedValues}, at::device(device));
    std::vector<double> times;
    for (int round = 0; round < kTimedRounds; ++round) {
        beginActivity("timing an all-reduce");
        const Stopwatch stopwatch;
        allReduceAndWait(collectives, values);
        times.push_back(stopwatch.seconds());
    }
    std::ranges::sort(times);
    return times[kTimedRounds / 2];
}

std::vector<launch::Check> checkAtPublishedSizes(Backend& backend, config::Precision precision) {
    const speech::ModelConfig base({{"model_type", "wav2vec2"}}, "base");
    const speech::ModelConfig large({{"model_type", "wav2vec2"},
                                     {"hidden_size", 1024},
                                     {"num_attention_heads", 16},
                                     {"intermediate_size", 4096},
                                     {"feat_extract_norm", "layer"}},
                                    "XLSR-53");
    const KernelTable kernels = ownKernelsOf(backend);
    std::vector<launch::Check> checks = checkKernels(kernels, backend, base, scalarTypeOf(precision));
    const std::vector<launch::Check> others = checkKernels(kernels, backend, large, scalarTypeOf(precision));
    for (size_t i = 0; i < checks.size(); ++i) {
        checks[i] = checks[i].passed ? others[i] : checks[i];
        checks[i].name = fmt::format("kernel {} in {}", checks[i].name, Json(precision).get<std::string>());
    }
    return checks;
}

}  // namespace

void requireRightAllReduce(Collectives& collectives, c10::Device device) {
    if (!allReduceIsRight(collectives, at::device(device))) {
        throw std::runtime_error("its sum is wrong");
    }
}

launch::CollectiveFindings examineCollectives(Collectives& collectives, c10::Device device, bool thorough) {
    return {.torchVersion = TORCH_VERSION,
            .bytes = kTimedValues * static_cast<int64_t>(sizeof(float)),
            .seconds = timeAllReduce(collectives, device),
            .threads = at::get_num_threads(),
            .checks = thorough ? checkEveryCollective(collectives, device) : std::vector<launch::Check>()};
}

std::vector<launch::Check> examineKernels(Backend& backend, Collectives& collectives) {
    const bool hasBf16 = backend.gpuRuntime() == nullptr || backend.gpuRuntime()->isAmpereOrLater();
    std::vector<launch::Check> own;
    for (const config::Precision precision :
         {config::Precision::Fp32, config::Precision::Bf16, config::Precision::Fp16}) {
        if (precision != config::Precision::Bf16 || hasBf16) {
            std::ranges::move(checkAtPublishedSizes(backend, precision), std::back_inserter(own));
        }
    }
    for (launch::Check& check : own) {
        check.detail = check.passed ? "" : fmt::format("on rank {}, {}", collectives.rank(), check.detail);
    }
    // GPUs may differ, so each check reports the first rank that fails it.
    std::vector<launch::Check> checks;
    for (const launch::Check& check : collectives.allGather(own)) {
        const auto known = std::ranges::find(checks, check.name, &launch::Check::name);
        if (known == checks.end()) {
            checks.push_back(check);
        } else if (known->passed) {
            *known = check;
        }
    }
    return checks;
}

}  // namespace wavtune
