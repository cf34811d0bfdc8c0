#include "model/doctor/kernel_checks.h"

#include <fmt/core.h>

#include "model/engine/kernel_check.h"
#include "model/engine/kernel_choice.h"
#include "model/network/network.h"

namespace wavtune {
namespace {

std::vector<Check> checkAtPublishedSizes(Backend& backend, Precision precision) {
    const ModelConfig base({{"model_type", "wav2vec2"}}, "base");
    const ModelConfig large({{"model_type", "wav2vec2"},
                             {"hidden_size", 1024},
                             {"num_attention_heads", 16},
                             {"intermediate_size", 4096},
                             {"feat_extract_norm", "layer"}},
                            "XLSR-53");
    const KernelTable kernels = ownKernelsOf(backend);
    std::vector<Check> checks = checkKernels(kernels, backend, base, scalarTypeOf(precision));
    const std::vector<Check> others = checkKernels(kernels, backend, large, scalarTypeOf(precision));
    for (size_t i = 0; i < checks.size(); ++i) {
        checks[i] = checks[i].passed ? others[i] : checks[i];
        checks[i].name = fmt::format("kernel {} in {}", checks[i].name, Json(precision).get<std::string>());
    }
    return checks;
}

}  // namespace

std::vector<Check> examineKernels(Backend& backend, Collectives& collectives) {
    const bool hasBf16 = backend.gpuRuntime() == nullptr || backend.gpuRuntime()->isAmpereOrLater();
    std::vector<Check> own;
    for (const Precision precision : {Precision::Fp32, Precision::Bf16, Precision::Fp16}) {
        if (precision != Precision::Bf16 || hasBf16) {
            std::ranges::move(checkAtPublishedSizes(backend, precision), std::back_inserter(own));
        }
    }
    for (Check& check : own) {
        check.detail = check.passed ? "" : fmt::format("on rank {}, {}", collectives.rank(), check.detail);
    }
    // GPUs may differ, so each check reports the first rank that fails it.
    std::vector<Check> checks;
    for (const Check& check : collectives.allGather(own)) {
        const auto known = std::ranges::find(checks, check.name, &Check::name);
        if (known == checks.end()) {
            checks.push_back(check);
        } else if (known->passed) {
            *known = check;
        }
    }
    return checks;
}

}  // namespace wavtune
