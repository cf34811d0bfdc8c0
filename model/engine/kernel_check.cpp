#include "model/engine/kernel_check.h"

#include <set>

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <fmt/core.h>

#include "core/base/activity.h"
#include "core/speech/w2v_bert/w2v_bert.h"
#include "core/speech/wav2vec2/wav2vec2.h"
#include "model/kernels/reference/reference.h"
#include "model/kernels/upload.h"

namespace wavtune {
namespace {

/// Odd, and more than a CPU sweep's block of rows.
constexpr int64_t kCheckedRows = 37;
constexpr Dropout kCheckedDropout{0.25, RandomKey().named("check")};

/// One side of a comparison. Both sides draw the same random inputs, rounded to the same compute dtype.
class Trial {
public:
    Trial(const KernelTable& table, const speech::ModelConfig& model, at::ScalarType rounding,
          at::ScalarType type)
        : kernels(table), config(model), rounding_(rounding), type_(type) {}

    at::Tensor floats(at::IntArrayRef shape) const { return at::randn(shape, generator_).to(kernels.device); }
    at::Tensor values(at::IntArrayRef shape) const {
        return at::randn(shape, generator_).to(rounding_).to(type_).to(kernels.device);
    }
    Affine affine(int64_t width) const { return {floats({width}), floats({width})}; }
    Packing packing(const std::vector<int64_t>& frames) const {
        return {frames, startsOf(frames, kernels.device)};
    }

    /// The output, then the inputs' gradients for a random one of the output.
    Tensors bothWays(const Differentiable& operation, bool isFp32 = false) const {
        const at::IntArrayRef shape = operation.output.sizes();
        Tensors results = operation.backward(isFp32 ? floats(shape) : values(shape));
        results.insert(results.begin(), operation.output);
        return results;
    }

    bool isHalf() const { return rounding_ != at::kFloat; }
    /// Null for another family, which does not use the kernels that only this one needs.
    template <class Family>
    const Family* family() const {
        return dynamic_cast<const Family*>(config.architecture.get());
    }

    const KernelTable& kernels;
    const speech::ModelConfig& config;

private:
    at::ScalarType rounding_;
    at::ScalarType type_;
    at::Generator generator_ = at::detail::createCPUGenerator(1);
};

// Each tries one entry, and gives all its results. Outputs start as random values, so that a kernel which
// leaves one alone, or adds where it should replace, shows.

Tensors tryMatmul(const Trial& trial) {
    const int64_t hiddenSize = trial.config.hiddenSize;
    return {trial.kernels.matmul(
        {trial.values({kCheckedRows, hiddenSize}), trial.values({24, hiddenSize}).t(), trial.values({24})})};
}

Tensors tryAddMatmul(const Trial& trial) {
    const int64_t hiddenSize = trial.config.hiddenSize;
    Tensors sums = {trial.floats({24, hiddenSize}), trial.floats({24, hiddenSize}) * NAN,
                    trial.values({24, hiddenSize})};
    for (size_t i = 0; i < sums.size(); ++i) {
        trial.kernels.addMatmul({sums[i], trial.values({kCheckedRows, 24}).t(),
                                 trial.values({kCheckedRows, hiddenSize}), /*overwrites=*/i == 1});
    }
    return sums;
}

Tensors tryAddNorm(const Trial& trial) {
    const int64_t hiddenSize = trial.config.hiddenSize;
    const auto floats = [&] { return trial.floats({kCheckedRows, hiddenSize}); };
    const auto values = [&] { return trial.values({kCheckedRows, hiddenSize}); };
    Tensors results;
    for (const Affine& norm : {trial.affine(hiddenSize), Affine()}) {
        const AddNormForward forward{floats(),        values(), trial.floats({hiddenSize}),
                                     kCheckedDropout, norm,     1e-5,
                                     floats(),        floats(), values()};
        trial.kernels.addNorm.forward(forward);
        const AddNormBackward backward{floats(),
                                       kCheckedDropout,
                                       norm,
                                       1e-5,
                                       floats(),
                                       floats(),
                                       values(),
                                       floats(),
                                       values(),
                                       trial.floats({hiddenSize}),
                                       norm.weight.defined() ? trial.affine(hiddenSize) : norm,
                                       values()};
        trial.kernels.addNorm.backward(backward);
        results.insert(results.end(),
                       {forward.sum, forward.normed, forward.matmulInput, backward.residualGradient,
                        backward.branchGradient, backward.biasGradient, backward.matmulInput,
                        backward.normGradient.weight, backward.normGradient.bias});
    }
    return results;
}

Tensors tryActivation(const Trial& trial, const ActivationKernels& activation) {
    Tensors results;
    for (const int64_t width : {trial.config.intermediateSize, trial.config.hiddenSize}) {
        const auto values = [&] { return trial.values({kCheckedRows, width}); };
        const ActivationForward forward{values(), trial.floats({width}), kCheckedDropout, values()};
        activation.forward(forward);
        // In place, as a layer does it.
        const at::Tensor gradient = values();
        const at::Tensor biasGradient = trial.floats({width});
        activation.backward(
            {forward.input, forward.bias, kCheckedDropout, gradient, gradient, biasGradient, forward.input});
        results.insert(results.end(), {forward.output, forward.input, gradient, biasGradient});
    }
    return results;
}

Tensors tryGelu(const Trial& trial) {
    return tryActivation(trial, trial.kernels.gelu);
}

Tensors trySilu(const Trial& trial) {
    return trial.config.activation == speech::Activation::Silu ? tryActivation(trial, trial.kernels.silu)
                                                               : Tensors();
}

Tensors tryNormGelu(const Trial& trial) {
    const auto* own = trial.family<speech::Wav2Vec2>();
    if (own == nullptr) {
        return {};
    }
    Tensors results;
    const auto run = [&](const at::Tensor& input, const Affine& conv, int64_t width) {
        const Affine norm = own->convLayerNorm ? trial.affine(width) : Affine();
        trial.kernels.normGelu(
            {input, conv, norm, 1e-5, results.emplace_back(trial.values({kCheckedRows, width}))});
    };
    const auto [channels, kernel, stride] = trial.config.convLayers.front();
    run(trial.floats({(kCheckedRows - 1) * stride + kernel}).unfold(0, kernel, stride),
        {trial.floats({channels, kernel}), trial.floats({channels})}, channels);
    run(trial.floats({kCheckedRows, channels}), {}, channels);
    for (std::set<int64_t> tried; const speech::ConvLayer& layer : trial.config.convLayers) {
        if (tried.insert(layer.channels).second) {
            run(trial.values({kCheckedRows, layer.channels}), {}, layer.channels);
        }
    }
    return results;
}

Tensors tryJoinColumns(const Trial& trial) {
    const int64_t hiddenSize = trial.config.hiddenSize;
    const JoinColumns sweep{trial.values({3, kCheckedRows, hiddenSize}).unbind(),
                            trial.values({kCheckedRows, 3 * hiddenSize}), trial.floats({3 * hiddenSize})};
    trial.kernels.joinColumns(sweep);
    return {sweep.joined, sweep.biasGradient};
}

Tensors tryAdamW(const Trial& trial) {
    constexpr int64_t kCount = 5120;
    // A step as large as the weights, so that a fault in it is not lost among them.
    const AdamWStep step{.weights = trial.floats({kCount}),
                         .gradients = trial.floats({kCount}),
                         .expAvg = trial.floats({kCount}),
                         .expAvgSq = trial.floats({kCount}).abs() + 0.1,
                         .halfWeights = trial.isHalf() ? trial.values({kCount}) : at::Tensor(),
                         .decayedCount = 3001,
                         .step = 3,
                         .gradientDivisor = 0.5,
                         .learningRate = 0.5,
                         .beta1 = 0.8,
                         .beta2 = 0.9,
                         .epsilon = 0.1,
                         .weightDecay = 0.4};
    trial.kernels.adamW(step);
    return {step.weights, step.expAvg, step.expAvgSq, step.halfWeights};
}

/// [total frames, 3, heads, head size].
at::Tensor attentionInput(const Trial& trial) {
    return trial.values({100, 3, 2, trial.config.hiddenSize / trial.config.heads});
}

Tensors tryAttention(const Trial& trial) {
    return trial.bothWays(
        trial.kernels.attention({attentionInput(trial).unbind(1), trial.packing({70, 1, 29})}));
}

Tensors tryRelativeAttention(const Trial& trial) {
    const auto* own = trial.family<speech::W2vBert>();
    if (own == nullptr) {
        return {};
    }
    const Tensors qkv = attentionInput(trial).unbind(1);
    const at::Tensor distances = trial.floats({own->leftDistance + 1 + own->rightDistance, qkv[0].size(2)});
    Tensors results = trial.bothWays(
        trial.kernels.relativeAttention({{qkv, trial.packing({70, 1, 29})}, distances, own->leftDistance}));
    // It follows from the output, which is rounded.
    results.back() = results.back().to(results.front().scalar_type());
    return results;
}

Tensors tryCausalConv(const Trial& trial) {
    const auto* own = trial.family<speech::W2vBert>();
    if (own == nullptr) {
        return {};
    }
    const int64_t hiddenSize = trial.config.hiddenSize;
    return trial.bothWays(trial.kernels.causalConv({trial.values({kCheckedRows, hiddenSize}),
                                                    trial.floats({own->depthwiseKernel, hiddenSize}),
                                                    trial.packing({33, 1, 3})}),
                          /*isFp32=*/true);
}

Tensors tryCtcLoss(const Trial& trial) {
    // Repeated labels, none at all, and just enough frames.
    const at::Tensor labels =
        upload(std::vector<int64_t>{3, 3, 0, 4, 2, 4, 4, 2, 2, 3}, trial.kernels.device);
    const at::Tensor logProbs = trial.floats({kCheckedRows, 5}).log_softmax(1);
    Tensors results = trial.bothWays(
        trial.kernels.ctcLoss({logProbs, trial.packing({30, 3, 4}), labels, {7, 0, 3}, /*blank=*/1}), true);
    // ATen's gradient has a term that the softmax takes out again, so compare those of the logits.
    results[1] = results[1] - logProbs.exp() * results[1].sum(1, /*keepdim=*/true);
    return results;
}

Tensors tryGroupedConv(const Trial& trial) {
    const auto* own = trial.family<speech::Wav2Vec2>();
    if (own == nullptr) {
        return {};
    }
    const int64_t width = trial.config.hiddenSize / own->positionGroups;
    const int64_t kernel = own->positionKernel;
    return trial.bothWays(trial.kernels.groupedConv(
        {trial.values({kCheckedRows + kernel, 2 * width}), trial.values({2 * width, width, kernel})}));
}

const std::map<std::string_view, Tensors (*)(const Trial&)> kTrials = {
    {"matmul", tryMatmul},
    {"add_matmul", tryAddMatmul},
    {"add_norm", tryAddNorm},
    {"gelu", tryGelu},
    {"norm_gelu", tryNormGelu},
    {"join_columns", tryJoinColumns},
    {"adamw", tryAdamW},
    {"attention", tryAttention},
    {"ctc_loss", tryCtcLoss},
    {"grouped_conv", tryGroupedConv},
    {"silu", trySilu},
    {"relative_attention", tryRelativeAttention},
    {"causal_conv", tryCausalConv}};

/// The largest error relative to the largest value, so that a single wrong value shows.
double errorOf(const at::Tensor& actual, const at::Tensor& expected) {
    return ((actual.cpu().to(at::kFloat) - expected).abs().max() / expected.abs().max()).item<double>();
}

/// Several roundings to that type.
double toleranceOf(at::ScalarType type) {
    return type == at::kFloat ? 1e-4 : type == at::kHalf ? 3e-3 : 2e-2;
}

/// A library's attention draws masks of its own, so they cannot be compared. But the output is linear in the
/// values, so for each column two sums agree if, and only if, the forward and the backward pass drew the same
/// masks.
bool redrawsAttentionMasks(const Trial& trial, at::ScalarType type) {
    const at::Tensor qkv = attentionInput(trial);
    const Differentiable attended =
        trial.kernels.attention({qkv.unbind(1), trial.packing({70, 1, 29}), {0.5, kCheckedDropout.key}});
    const at::Tensor incoming = trial.values(attended.output.sizes());
    const at::Tensor byValues = (attended.backward(incoming)[2].to(at::kFloat) * qkv.select(1, 2)).sum(0);
    const at::Tensor byOutput = (attended.output.to(at::kFloat) * incoming).sum(0);
    return errorOf(byValues.flatten(), byOutput.cpu()) < toleranceOf(type);
}

/// Empty if the kernel can be trusted.
std::string faultOf(std::string_view name, const KernelTable& kernels, const speech::ModelConfig& config,
                    at::ScalarType type) {
    const Tensors actual = kTrials.at(name)({kernels, config, type, type});
    const Tensors expected = kTrials.at(name)({reference::kernelsFor(c10::kCPU), config, type, at::kFloat});
    for (size_t i = 0; i < expected.size(); ++i) {
        const double error = expected[i].defined() ? errorOf(actual.at(i), expected[i]) : 0;
        // A sweep's fp32 results are never rounded. A library may round a matmul's result before it is added.
        const bool isExact =
            name != "add_matmul" && actual[i].defined() && actual[i].scalar_type() == at::kFloat;
        if (!(error < toleranceOf(isExact ? at::kFloat : type))) {
            return fmt::format("result {} is off by {:.2g} of its largest value", i + 1, error);
        }
    }
    if (name == "attention" && !redrawsAttentionMasks({kernels, config, type, type}, type)) {
        return "its backward pass draws other dropout masks";
    }
    return {};
}

std::string firstLineOf(std::string_view message) {
    return fmt::format("{:.200}", message.substr(0, message.find('\n')));
}

}  // namespace

std::vector<launch::Check> checkKernels(const KernelTable& kernels, Backend& backend,
                                        const speech::ModelConfig& config, at::ScalarType type) {
    std::vector<launch::Check> checks;
    KernelTable::forEachEntry([&](const char* name, auto entry) {
        if (!(kernels.*entry)) {
            return;
        }
        beginActivity(fmt::format("checking the kernel {}", name));
        std::string fault;
        try {
            fault = faultOf(name, kernels, config, type);
        } catch (const c10::Error& error) {
            fault = firstLineOf(error.what_without_backtrace());
        } catch (const std::runtime_error& error) {
            fault = firstLineOf(error.what());
        }
        if (GpuRuntime* runtime = backend.gpuRuntime()) {
            runtime->synchronize();
        }
        checks.push_back({name, fault.empty(), fault});
    });
    return checks;
}

}  // namespace wavtune
