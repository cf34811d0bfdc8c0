#include "model/doctor/kernel_checks.h"

#include <fmt/core.h>

#include "model/engine/kernel_check.h"
#include "model/engine/kernel_choice.h"
#include "model/network/network.h"

namespace wavtune {
namespace {

std::vector<Check> checkAtPublishedWidths(Backend& backend, Precision precision) {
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
    const bool hasBf16 = backend.gpuRuntime() == nullptr || backend.gpuRuntime()->architecture() >= 80;
    std::vector<Check> own;
    for (const Precision precision : {Precision::Fp32, Precision::Bf16, Precision::Fp16}) {
        if (precision != Precision::Bf16 || hasBf16) {
            std::ranges::move(checkAtPublishedWidths(backend, precision), std::back_inserter(own));
        }
    }
    // Cards may differ, so each check stands for the first rank that fails it.
    std::vector<Check> checks;
    for (int rank = 0; const std::string& ofRank : collectives.gather(toLine(own))) {
        for (const Check check : Json::parse(ofRank)) {
            auto known = std::ranges::find(checks, check.name, &Check::name);
            known = known != checks.end() ? known : checks.insert(known, {check.name, true});
            if (known->passed && !check.passed) {
                *known = {check.name, false, fmt::format("on rank {}, {}", rank, check.detail)};
            }
        }
        ++rank;
    }
    return checks;
}

}  // namespace wavtune
