#include "model/engine/arithmetic.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <fmt/core.h>

#include "model/kernels/attention.h"

namespace wavtune {
namespace {

at::ScalarType typeOf(Precision precision) {
    return precision == Precision::Fp32   ? at::kFloat
           : precision == Precision::Bf16 ? at::kBFloat16
                                          : at::kHalf;
}

bool isNear(const at::Tensor& actual, const at::Tensor& expected, at::ScalarType type) {
    const double tolerance = type == at::kFloat ? 1e-4 : type == at::kHalf ? 5e-3 : 3e-2;
    return ((actual - expected).norm() / expected.norm()).item<double>() < tolerance;
}

/// Empty if the kernel can be trusted.
std::string faultOf(const AttentionKernel& kernel, const ModelConfig& config, at::ScalarType type,
                    c10::Device device) {
    constexpr int64_t kHeads = 2;
    const std::vector<int64_t> frames = {70, 1, 29};
    const Packing clips{frames, startsOf(frames, device)};
    const int64_t width = kHeads * config.width / config.heads;
    const at::Generator generator = at::detail::createCPUGenerator(1);
    const at::Tensor input = at::randn({100, 3 * width}, generator).to(device, type);
    const at::Tensor incoming = at::randn({100, width}, generator).to(device, type);
    const auto outputAndGradient = [&](const AttentionKernel& tried, double dropoutRate) {
        const at::Tensor qkv = input.clone().requires_grad_();
        const at::Tensor output = attend(tried, qkv, clips, kHeads, {dropoutRate, RandomKey()});
        output.backward(incoming);
        return std::pair(output.detach().to(at::kFloat), qkv.grad().to(at::kFloat));
    };
    const auto [output, gradient] = outputAndGradient(kernel, 0);
    const auto [plainOutput, plainGradient] = outputAndGradient({"", attendWithAten}, 0);
    if (!isNear(output, plainOutput, type) || !isNear(gradient, plainGradient, type)) {
        return "its results are wrong";
    }
    if (config.attentionDropout > 0) {
        // The output is linear in the values, so for each column these sums agree if, and only if, the
        // backward pass drew the masks of the forward pass.
        const auto [dropped, droppedGradient] = outputAndGradient(kernel, 0.5);
        const at::Tensor byValues = (droppedGradient * input).slice(1, 2 * width).sum(0);
        if (!isNear(byValues, (dropped * incoming).sum(0), type)) {
            return "its backward pass draws other dropout masks";
        }
    }
    return {};
}

Arithmetic arithmeticIn(at::ScalarType type, const ModelConfig& config, const Backend& backend,
                        Reporter& reporter) {
    for (const AttentionKernel& kernel : backend.attentionKernels(type, config.attentionDropout > 0)) {
        if (config.width / config.heads % kernel.headWidthMultiple != 0) {
            continue;
        }
        std::string fault;
        try {
            fault = backend.device().is_cpu() ? "" : faultOf(kernel, config, type, backend.device());
        } catch (const c10::Error& error) {
            fault = error.what_without_backtrace();
        }
        if (fault.empty()) {
            return {type, kernel};
        }
        reporter.warning(
            fmt::format("A slower kernel stands in for {}, which fails its check on this device: {:.200}.",
                        kernel.name, fault.substr(0, fault.find('\n'))));
    }
    return {type, {"ATen's attention", attendWithAten}};
}

}  // namespace

void chooseArithmetic(Network& network, const EngineSettings& settings, const Backend& backend,
                      Reporter& reporter) {
    std::map<at::ScalarType, Arithmetic> byType;
    for (const Stage* stage : network.stages()) {
        const StageKind kind = stage->layout().kind;
        // The other stages' products are small.
        const bool isLarge = kind == StageKind::ConvEncoder || kind == StageKind::Projection ||
                             kind == StageKind::TransformerLayer;
        const bool isExempt = !isLarge || std::ranges::count(settings.fp32Stages, stage->index()) > 0;
        const at::ScalarType type = isExempt ? at::kFloat : typeOf(settings.precision);
        if (kind != StageKind::TransformerLayer || network.config().distanceBuckets > 0) {
            network.stage(stage->index()).setArithmetic({type});
        } else if (stage->arithmetic().type != type || !stage->arithmetic().attention.run) {
            if (!byType.contains(type)) {
                byType[type] = arithmeticIn(type, network.config(), backend, reporter);
            }
            network.stage(stage->index()).setArithmetic(byType[type]);
        }
    }
}

}  // namespace wavtune
