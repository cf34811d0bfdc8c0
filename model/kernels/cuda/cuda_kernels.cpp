#include "model/kernels/cuda/cuda_kernels.h"

#include <ATen/ATen.h>

#include "model/kernels/cuda/launcher.h"
#include "model/kernels/reference/reference.h"
#include "model/kernels/upload.h"

namespace wavtune::cuda {
namespace {

Matrix shapeOf(const at::Tensor& matrix) {
    return {matrix.size(0), static_cast<int>(matrix.size(1))};
}

/// For a sweep whose compute dtype and width are those of `matrix`.
Program programFor(std::string_view file, const at::Tensor& matrix) {
    return {file, matrix.scalar_type(), matrix.size(1) % kWidePack == 0 ? kWidePack : 1};
}

Norm readNorm(Launcher& kernel, const Affine& norm, double epsilon) {
    return {kernel.read<float>(norm.weight), kernel.read<float>(norm.bias), static_cast<float>(epsilon)};
}

void addNormForward(ProgramCache& programs, const AddNormForward& sweep) {
    const at::Tensor typed = firstDefined({sweep.branch, sweep.matmulInput, sweep.residual});
    Launcher kernel(programs, programFor("add_norm", typed), "addNormForward");
    const AddNormForwardArguments arguments{.shape = shapeOf(typed),
                                            .residual = kernel.read<float>(sweep.residual),
                                            .branch = kernel.read(sweep.branch),
                                            .bias = kernel.read<float>(sweep.bias),
                                            .mask = sweep.dropout.mask(),
                                            .norm = readNorm(kernel, sweep.norm, sweep.epsilon),
                                            .sum = kernel.write<float>(sweep.sum),
                                            .normed = kernel.write<float>(sweep.normed),
                                            .matmulInput = kernel.write(sweep.matmulInput)};
    kernel.sweep(arguments, sweep.norm.weight.defined());
}

void addNormBackward(ProgramCache& programs, const AddNormBackward& sweep) {
    const at::Tensor typed =
        firstDefined({sweep.branchGradient, sweep.matmulInputGradient, sweep.residualGradient});
    Launcher kernel(programs, programFor("add_norm", typed), "addNormBackward");
    const AddNormBackwardArguments arguments{.shape = shapeOf(typed),
                                             .sum = kernel.read<float>(sweep.sum),
                                             .mask = sweep.dropout.mask(),
                                             .norm = readNorm(kernel, sweep.norm, sweep.epsilon),
                                             .sumGradient = kernel.read<float>(sweep.sumGradient),
                                             .normedGradient = kernel.read<float>(sweep.normedGradient),
                                             .matmulInputGradient = kernel.read(sweep.matmulInputGradient),
                                             .residualGradient = kernel.write<float>(sweep.residualGradient),
                                             .branchGradient = kernel.write(sweep.branchGradient),
                                             .biasGradient = kernel.update(sweep.biasGradient),
                                             .normWeightGradient = kernel.update(sweep.normGradient.weight),
                                             .normBiasGradient = kernel.update(sweep.normGradient.bias),
                                             .matmulInput = kernel.write(sweep.matmulInput)};
    kernel.sweep(arguments, sweep.norm.weight.defined());
}

/// What the two directions share.
ActivationArguments activationArguments(Launcher& kernel, const auto& sweep) {
    return {shapeOf(sweep.input), kernel.read(sweep.input), kernel.read<float>(sweep.bias),
            sweep.dropout.mask(), kernel.write(sweep.output)};
}

void activationForward(const char* name, ProgramCache& programs, const ActivationForward& sweep) {
    Launcher kernel(programs, programFor("activation", sweep.input), name);
    kernel.sweep(activationArguments(kernel, sweep), /*hasNorm=*/false);
}

void activationBackward(const char* name, ProgramCache& programs, const ActivationBackward& sweep) {
    Launcher kernel(programs, programFor("activation", sweep.input), name);
    ActivationArguments arguments = activationArguments(kernel, sweep);
    arguments.outputGradient = kernel.read(sweep.outputGradient);
    arguments.inputGradient = kernel.write(sweep.inputGradient);
    arguments.biasGradient = kernel.update(sweep.biasGradient);
    kernel.sweep(arguments, /*hasNorm=*/false);
}

void normGelu(ProgramCache& programs, const NormGelu& sweep) {
    const at::Tensor& input = sweep.input;
    const bool convolves = sweep.conv.weight.defined();
    if (convolves && input.size(1) > kMostTaps) {
        const at::Tensor convolved = reference::matmul({input, sweep.conv.weight.t(), sweep.conv.bias});
        return normGelu(programs, {convolved, {}, sweep.norm, sweep.epsilon, sweep.output});
    }
    Launcher kernel(programs, programFor("norm_gelu", sweep.output),
                    convolves                           ? "normGeluOfSamples"
                    : input.scalar_type() == at::kFloat ? "normGeluOfFloats"
                                                        : "normGeluOfValues");
    const int64_t span = (input.size(0) - 1) * input.stride(0) + input.size(1);
    const NormGeluArguments arguments{.shape = shapeOf(sweep.output),
                                      .input = kernel.read(convolves ? input.as_strided({span}, {1}) : input),
                                      .norm = readNorm(kernel, sweep.norm, sweep.epsilon),
                                      .output = kernel.write(sweep.output),
                                      .convWeight = kernel.read<float>(sweep.conv.weight),
                                      .convBias = kernel.read<float>(sweep.conv.bias),
                                      .taps = static_cast<int>(input.size(1)),
                                      .stride = static_cast<int>(input.stride(0))};
    kernel.sweep(arguments, sweep.norm.weight.defined());
}

void joinColumns(ProgramCache& programs, const JoinColumns& sweep) {
    Launcher kernel(programs, programFor("join_columns", sweep.parts[0]), "joinColumns");
    const JoinColumnsArguments arguments{shapeOf(sweep.parts[0]),     kernel.read(sweep.parts[0]),
                                         kernel.read(sweep.parts[1]), kernel.read(sweep.parts[2]),
                                         kernel.write(sweep.joined),  kernel.update(sweep.biasGradient)};
    kernel.sweep(arguments, /*hasNorm=*/false, /*parts=*/3);
}

void adamW(ProgramCache& programs, const AdamWStep& step) {
    Launcher kernel(programs, {"adamw", firstDefined({step.halfWeights, step.weights}).scalar_type()},
                    "adamW");
    const auto correctionOf = [&step](double beta) { return 1 - std::pow(beta, step.step); };
    const AdamWArguments arguments{
        .count = step.weights.numel(),
        .decayedCount = step.decayedCount,
        .weights = kernel.update(step.weights),
        .gradients = kernel.read<float>(step.gradients),
        .expAvg = kernel.update(step.expAvg),
        .expAvgSq = kernel.update(step.expAvgSq),
        .halfWeights = kernel.write(step.halfWeights),
        .gradientScale = static_cast<float>(1 / step.gradientDivisor),
        .decayFactor = static_cast<float>(1 - step.learningRate * step.weightDecay),
        .oneMinusBeta1 = static_cast<float>(1 - step.beta1),
        .oneMinusBeta2 = static_cast<float>(1 - step.beta2),
        .stepSize = static_cast<float>(step.learningRate / correctionOf(step.beta1)),
        .rootCorrection = static_cast<float>(1 / std::sqrt(correctionOf(step.beta2))),
        .epsilon = static_cast<float>(step.epsilon)};
    kernel.runResident(arguments, arguments.count / kMostThreads / kAdamWPack / 2, kMostThreads);
}

/// Unlike ATen's, it needs no padding, and never makes the host wait.
Differentiable ctcLoss(ProgramCache& programs, const CtcLoss& call) {
    const int64_t clips = std::ssize(call.labelCounts);
    std::vector<int64_t> places;  // CtcClip's fields, for each clip.
    CtcClip next{};
    for (int64_t i = 0; i < clips; ++i) {
        const int64_t frames = call.clips.frames[i];
        const int64_t labels = call.labelCounts[i];
        places.insert(places.end(), {next.firstFrame, frames, next.firstLabel, labels, next.firstCell});
        next.firstFrame += frames;
        next.firstLabel += labels;
        next.firstCell += frames * (2 * labels + 1);
    }
    const at::Tensor logProbs = call.logProbs.detach().contiguous();
    const int64_t directions = at::GradMode::is_enabled() ? 2 : 1;
    const Tensors tables = at::empty({directions, next.firstCell}, logProbs.options()).unbind();
    const at::Tensor losses = at::empty({clips}, logProbs.options());
    const auto argumentsFor = [logProbs, tables, losses, places = upload(places, logProbs.device()),
                               labels = call.labels, blank = call.blank](Launcher& kernel) {
        return CtcArguments{.clips = kernel.read<CtcClip>(places),
                            .logProbs = kernel.read<float>(logProbs),
                            .labels = kernel.read<Index>(labels),
                            .classes = static_cast<int>(logProbs.size(1)),
                            .blank = static_cast<int>(blank),
                            .alpha = kernel.update(tables.front()),
                            .beta = kernel.update(tables.back()),
                            .losses = kernel.update(losses)};
    };
    const int64_t warps = (2 * std::ranges::max(call.labelCounts) + kWarpSize) / kWarpSize;
    const auto threads = static_cast<int>(std::min<int64_t>(kMostThreads, warps * kWarpSize));
    Launcher forward(programs, {"ctc_loss"}, "ctcTables");
    forward.run(argumentsFor(forward), {clips, directions, 1}, threads);
    return {losses, [=, &programs, longest = call.clips.longest()](const at::Tensor& lossGradients) {
                const at::Tensor gradients = at::empty_like(logProbs);
                Launcher backward(programs, {"ctc_loss"}, "ctcGradient");
                CtcArguments arguments = argumentsFor(backward);
                arguments.lossGradients = backward.read<float>(lossGradients);
                arguments.logProbGradients = backward.write<float>(gradients);
                backward.run(arguments, {longest, clips, 1}, threads);
                return Tensors{gradients};
            }};
}

Differentiable causalConv(ProgramCache& programs, const CausalConv& conv) {
    const Program program = programFor("causal_conv", conv.input);
    const auto argumentsFor = [input = conv.input, weight = conv.weight,
                               places = placesOf(conv.clips)](Launcher& kernel) {
        return CausalConvArguments{shapeOf(input), static_cast<int>(weight.size(0)), kernel.read<int>(places),
                                   kernel.read(input), kernel.read<float>(weight)};
    };
    const at::Tensor output = at::empty_like(conv.input, at::kFloat);
    Launcher forward(programs, program, "causalConvForward");
    CausalConvArguments forwardArguments = argumentsFor(forward);
    forwardArguments.output = forward.write<float>(output);
    forward.sweep(forwardArguments, /*hasNorm=*/false);
    return {output, [=, &programs, weight = conv.weight](const at::Tensor& outputGradient) {
                Tensors gradients = {at::empty_like(outputGradient, program.type), at::zeros_like(weight)};
                Launcher toInput(programs, program, "causalConvInputGradient");
                CausalConvArguments arguments = argumentsFor(toInput);
                arguments.outputGradient = toInput.read<float>(outputGradient);
                arguments.inputGradient = toInput.write(gradients[0]);
                toInput.sweep(arguments, /*hasNorm=*/false);
                Launcher toWeight(programs, program, "causalConvWeightGradient");
                arguments = argumentsFor(toWeight);
                arguments.outputGradient = toWeight.read<float>(outputGradient);
                arguments.weightGradient = toWeight.update(gradients[1]);
                toWeight.sweep(arguments, /*hasNorm=*/false, /*parts=*/arguments.taps);
                return gradients;
            }};
}

/// cuBLAS sums half-precision matmuls in fp32 anyway, so a weight's gradient need never be rounded.
void addMatmul(const AddMatmul& product) {
    at::Tensor sum = product.sum;
    if (sum.scalar_type() == product.left.scalar_type()) {
        reference::addMatmul(product);
    } else {
        at::addmm_out(sum, sum, product.left, product.right, at::kFloat, /*beta=*/product.overwrites ? 0 : 1);
    }
}

Differentiable attention(const GpuRuntime& runtime, const Attention& call) {
    const bool hasFlash = call.qkv[0].scalar_type() != at::kFloat && runtime.isAmpereOrLater();
    // Both take only heads of a multiple of 8. Given packed clips, the memory-efficient one draws other
    // dropout masks backward than forward.
    if (call.qkv[0].size(2) % 8 != 0 || (!hasFlash && call.dropout.rate > 0)) {
        return reference::attention(call);
    }
    if (call.dropout.rate > 0) {
        reference::seedDevice(call.qkv[0].device(), call.dropout.key);
    }
    return traceWithAutograd(call.qkv, [&](const Tensors& qkv) {
        return runtime.attend(hasFlash ? PackedAttention::Flash : PackedAttention::MemoryEfficient,
                              {qkv, call.clips, call.dropout});
    });
}

}  // namespace

KernelTable ownKernels(GpuRuntime& runtime, const fs::path& binaryFolder) {
    const auto bound = [programs = std::make_shared<ProgramCache>(runtime, binaryFolder)](auto kernel) {
        return [programs, kernel](const auto& arguments) { return kernel(*programs, arguments); };
    };
    const auto activation = [&](const char* forward, const char* backward) {
        return ActivationKernels{bound(std::bind_front(activationForward, forward)),
                                 bound(std::bind_front(activationBackward, backward))};
    };
    return {.addMatmul = addMatmul,
            .addNorm = {bound(addNormForward), bound(addNormBackward)},
            .gelu = activation("geluForward", "geluBackward"),
            .silu = activation("siluForward", "siluBackward"),
            .normGelu = bound(normGelu),
            .joinColumns = bound(joinColumns),
            .adamW = bound(adamW),
            .attention = [&runtime](const Attention& call) { return attention(runtime, call); },
            .causalConv = bound(causalConv),
            .ctcLoss = bound(ctcLoss)};
}

}  // namespace wavtune::cuda
