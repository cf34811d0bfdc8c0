#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <torch/csrc/autograd/autograd.h>

#include "model/engine/kernel_check.h"
#include "model/engine/kernel_choice.h"
#include "model/kernels/operations.h"
#include "model/kernels/reference/reference.h"
#include "model/kernels/upload.h"
#include "tests/model/test_devices.h"
#include "tests/support/suite.h"
#include "tests/support/tiny_model.h"
#include "tests/support/wavtune_process.h"

namespace wavtune::test {
namespace {

constexpr std::array kComputeDtypes = {at::kFloat, at::kBFloat16, at::kHalf};

/// The device's own kernels, unchecked, and the reference's for the rest.
const KernelTable& kernelsOn(c10::Device device) {
    static std::map<bool, KernelTable> tables;
    const auto [table, isNew] = tables.try_emplace(device.is_cpu());
    if (isNew) {
        table->second = filledFromReference(ownKernelsOf(testBackend(!device.is_cpu())));
    }
    return table->second;
}

at::Tensor drop(const at::Tensor& input, const Dropout& dropout) {
    return applyDropout(kernelsOn(input.device()), input, dropout);
}

std::string failuresOf(const std::vector<Check>& checks) {
    std::string failures = checks.empty() ? "nothing was checked" : "";
    for (const Check& check : checks) {
        failures += check.passed ? "" : fmt::format("{}: {}\n", check.name, check.detail);
    }
    return failures;
}

double relativeError(const at::Tensor& actual, const at::Tensor& expected) {
    return ((actual - expected).norm() / expected.norm()).item<double>();
}

/// Whether each value is the nearest of its type, give or take fp32's rounding on the way.
bool isRounded(const at::Tensor& actual, const at::Tensor& exact) {
    const at::Tensor leastError = (exact.to(actual.scalar_type()) - exact).abs();
    return ((actual.cpu() - exact).abs() <= leastError + 2e-6 * (1 + exact.abs())).all().item<bool>();
}

/// Random, from `-largest` to `largest`, in fp32.
at::Tensor wholeNumbers(at::IntArrayRef shape, int64_t largest) {
    return at::randint(-largest, largest + 1, shape, at::kFloat);
}

/// Whole numbers: plain, transposed, with gaps between rows or columns, and with rows that overlap.
std::array<at::Tensor, 5> layoutsOf(int64_t rows, int64_t columns, int64_t largest) {
    return {wholeNumbers({rows, columns}, largest), wholeNumbers({columns, rows}, largest).t(),
            wholeNumbers({rows, columns + 3}, largest).narrow(1, 2, columns),
            wholeNumbers({columns, rows + 3}, largest).narrow(1, 2, rows).t(),
            wholeNumbers({rows + columns - 1}, largest).unfold(0, columns, 1)};
}

double shareOf(const at::Tensor& condition) {
    return condition.to(at::kDouble).mean().item<double>();
}

/// Attention by its definition. `factors` is [heads, total frames, total frames].
at::Tensor textbookAttention(const at::Tensor& qkv, const std::vector<int64_t>& frames, int64_t heads,
                             const at::Tensor& factors) {
    const at::Tensor clipOfFrame = at::repeat_interleave(at::tensor(frames)).to(qkv.device());
    const at::Tensor parts = qkv.view({qkv.size(0), 3, heads, -1}).permute({1, 2, 0, 3});
    const at::Tensor scores = parts[0].matmul(parts[1].transpose(1, 2)) / std::sqrt(parts.size(3));
    const at::Tensor weights =
        scores.masked_fill(clipOfFrame.ne(clipOfFrame.unsqueeze(1)), -INFINITY).softmax(2);
    return (weights * factors).matmul(parts[2]).transpose(0, 1).reshape({qkv.size(0), -1});
}

at::Tensor attend(const Kernel<Attention, Differentiable>& kernel, const at::Tensor& qkv,
                  const std::vector<int64_t>& frames, int64_t heads, const Dropout& dropout) {
    const at::Tensor parts = qkv.view({qkv.size(0), 3, heads, -1});
    return attachToAutograd(
        kernel({parts.detach().unbind(1), {frames, startsOf(frames, qkv.device())}, dropout}),
        parts.unbind(1));
}

/// The dropout factors that `attend` uses: with equal scores and one-hot values, its output spells them out.
at::Tensor revealDropout(const std::vector<int64_t>& frames, int64_t heads, int64_t headDim,
                         const Dropout& dropout, c10::Device device) {
    const int64_t total = std::reduce(frames.begin(), frames.end());
    const at::Tensor lengths = at::tensor(frames).repeat_interleave(at::tensor(frames)).to(device);
    std::vector<at::Tensor> columns;
    for (int64_t first = 0; first < total; first += headDim) {
        const at::Tensor qkv = at::zeros({total, 3, heads, headDim}, device);
        qkv.select(1, 2).copy_(
            at::eye(total, total + headDim, device).narrow(1, first, headDim).unsqueeze(1));
        columns.push_back(attend(kernelsOn(device).attention, qkv.view({total, -1}), frames, heads, dropout)
                              .view({total, heads, headDim}));
    }
    return at::cat(columns, 2).narrow(2, 0, total).transpose(0, 1) * lengths.unsqueeze(1);
}

}  // namespace

class KernelsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { testDevice(false); }

    void dropoutHasItsRateAndIndependentBits_data() { addDeviceRows(); }
    void dropoutHasItsRateAndIndependentBits() {
        FETCH_DEVICE();
        // Each bound is five standard deviations of a share among a million draws.
        const at::Tensor ones = at::ones({1001, 999}, device);
        const at::Tensor output = drop(ones, {0.1, RandomKey(1)});
        const at::Tensor dropped = output.eq(0).flatten();
        QVERIFY(std::abs(shareOf(dropped) - 0.1) < 0.0015);
        QVERIFY(at::allclose(output.flatten().masked_select(~dropped), at::full({1}, 1 / 0.9, device)));
        for (const int64_t shift : {1, 2, 8, 768, 999, 4096}) {
            QVERIFY(std::abs(shareOf(dropped & dropped.roll(shift)) - 0.01) < 0.0005);
        }
        QVERIFY(std::abs(shareOf(dropped & drop(ones, {0.1, RandomKey(2)}).eq(0).flatten()) - 0.01) < 0.0005);
    }

    void dropoutDrawsTheSameMaskBackward_data() { addDeviceRows(); }
    void dropoutDrawsTheSameMaskBackward() {
        FETCH_DEVICE();
        for (const int64_t size : {1, 7, 4096, 4099, 100'001}) {
            const at::Tensor ones = at::ones({3, size}, device).requires_grad_();
            const at::Tensor output = drop(ones, {0.5, RandomKey(size)});
            output.sum().backward();
            QVERIFY(at::equal(ones.grad(), output));
            QVERIFY(at::equal(drop(ones, {0.5, RandomKey(size)}), output));
        }
    }

    void theCpusSweepsDoNotDependOnTheThreads() {
        const at::Tensor input = at::randn({700, 300});
        const auto sweepWith = [&input](int threads) {
            at::set_num_threads(threads);
            const ActivationBackward sweep{
                input, {}, {0.3, RandomKey(3)}, input, at::empty_like(input), at::zeros({300})};
            kernelsOn(c10::kCPU).gelu.backward(sweep);
            return at::cat({sweep.inputGradient.flatten(), sweep.biasGradient});
        };
        const at::Tensor alone = sweepWith(1);
        QVERIFY(at::equal(sweepWith(2), alone));
    }

    void eachKernelPassesItsCheckAtAnyWidth_data() { addDeviceRows(); }
    void eachKernelPassesItsCheckAtAnyWidth() {
        FETCH_DEVICE();
        const auto model = [](int64_t width, int64_t heads, int64_t wide, int64_t channels, int64_t taps,
                              ModelStyle style) {
            return with(tinyConfig(style), {{"hidden_size", width},
                                            {"num_attention_heads", heads},
                                            {"intermediate_size", wide},
                                            {"conv_dim", {channels, 9}},
                                            {"conv_kernel", {taps, 3}},
                                            {"conv_stride", {3, 2}},
                                            {"num_conv_pos_embedding_groups", heads}});
        };
        // XLSR-53, base, XLS-R 2B, the widest that a block takes, and some that no pack or warp divides.
        for (const Json& config :
             {model(1024, 16, 4096, 512, 10, ModelStyle::LayerNorm),
              model(768, 12, 3072, 512, 10, ModelStyle::GroupNorm),
              model(1920, 16, 7680, 40, 7, ModelStyle::LayerNorm),
              model(2048, 32, 1032, 264, 12, ModelStyle::LayerNorm),
              model(255, 5, 131, 33, 10, ModelStyle::LayerNorm), model(6, 2, 1, 3, 4, ModelStyle::GroupNorm),
              Json{{"model_type", "wav2vec2-bert"}}, model(15, 5, 7, 3, 4, ModelStyle::Conformer)}) {
            for (const at::ScalarType type : kComputeDtypes) {
                Backend& backend = testBackend(!device.is_cpu());
                VERIFY_NO_FAULT(
                    failuresOf(checkKernels(ownKernelsOf(backend), backend, {config, "the test's"}, type)));
            }
        }
    }

    void theCheckFindsOneWrongValue() {
        const ModelConfig base({{"model_type", "wav2vec2"}}, "base");
        for (const float error : {1.0F, NAN}) {
            KernelTable faulty{.addNorm = kernelsOn(c10::kCPU).addNorm};
            faulty.addNorm.backward = [error](const AddNormBackward& sweep) {
                reference::addNormBackward(sweep);
                sweep.branchGradient[-1][-1] += error;
            };
            VERIFY_CONTAINS(failuresOf(checkKernels(faulty, testBackend(false), base, at::kBFloat16)),
                            "add_norm: result 5");
        }
    }

    void sweepsAreRightToTheLastBitOfTheirType_data() { addDeviceRows(); }
    void sweepsAreRightToTheLastBitOfTheirType() {
        FETCH_DEVICE();
        at::manual_seed(0);
        for (const at::ScalarType type : kComputeDtypes) {
            for (const int64_t width : {3, 15, 256, 1000}) {
                const Dropout dropout{0.3, RandomKey(width)};
                const at::Tensor factors = drop(at::ones({9, width}), dropout).to(at::kDouble);
                const auto random = [&](at::ScalarType of) { return at::randn({9, width}).to(of); };
                const at::Tensor input = 3 * random(type);
                const at::Tensor incoming = random(type);
                const at::Tensor residual = random(at::kFloat);
                const at::Tensor bias = at::randn({width});
                const at::Tensor exact = (input.to(at::kDouble) + bias).requires_grad_();
                const auto moved = [device](const at::Tensor& values) {
                    return values.to(device, values.scalar_type(), false, /*copy=*/true);
                };

                const ActivationBackward gelu{moved(input), moved(bias), dropout,     moved(incoming),
                                              moved(input), {},          moved(input)};
                kernelsOn(device).gelu.backward(gelu);
                const at::Tensor activated = at::gelu(exact) * factors;
                QVERIFY(isRounded(gelu.output, activated));
                QVERIFY(isRounded(gelu.inputGradient, torch::autograd::grad({activated}, {exact},
                                                                            {incoming.to(at::kDouble)})[0]));

                const AddNormForward join{moved(residual),
                                          moved(input),
                                          moved(bias),
                                          dropout,
                                          {moved(at::ones({width})), moved(bias)},
                                          1e-5,
                                          moved(residual),
                                          {},
                                          moved(input)};
                kernelsOn(device).addNorm.forward(join);
                const at::Tensor sum = residual + exact * factors;
                QVERIFY(isRounded(join.sum, sum));
                QVERIFY(isRounded(join.matmulInput, at::layer_norm(sum, width) + bias));
            }
        }
    }

    void geluHandsOnWhatOverflowed_data() { addDeviceRows(); }
    void geluHandsOnWhatOverflowed() {
        FETCH_DEVICE();
        for (const at::ScalarType type : kComputeDtypes) {
            const at::Tensor input = at::tensor({NAN, INFINITY, 6e4F, -6e4F}).view({1, 4}).to(device, type);
            const at::Tensor output = applyActivation(kernelsOn(device), Activation::Gelu, input).cpu()[0];
            QVERIFY(at::equal(output.isfinite(), at::tensor({0, 0, 1, 1}).to(at::kBool)));
            QCOMPARE(output[3].item<double>(), 0.0);
        }
    }

    void ctcEqualsAtensInDoublePrecision_data() { addDeviceRows(); }
    void ctcEqualsAtensInDoublePrecision() {
        FETCH_DEVICE();
        at::manual_seed(0);
        // The first has more states than a block has threads, and the last more labels than frames.
        const std::vector<int64_t> frames = {400, 1, 1, 17, 3};
        const std::vector<int64_t> counts = {150, 0, 1, 8, 4};
        for (const int64_t classes : {3, 300}) {
            const at::Tensor labels = at::randint(classes - 1, {163}, at::kLong);
            const at::Tensor logits = at::randn({422, classes}).to(device).requires_grad_();
            const at::Tensor logProbs = logits.log_softmax(1);
            const at::Tensor losses =
                attachToAutograd(kernelsOn(device).ctcLoss(
                                     {logProbs.detach(), {frames}, labels.to(device), counts, classes - 1}),
                                 {logProbs});
            losses.backward(at::arange(1, 6, losses.options()));
            const auto logitsByClip = logits.detach().cpu().to(at::kDouble).split_with_sizes(frames);
            for (int64_t clip = 0; clip < 4; ++clip) {
                const at::Tensor leaf = logitsByClip[clip].clone().requires_grad_();
                const at::Tensor loss =
                    at::ctc_loss(leaf.log_softmax(1).unsqueeze(1), labels.split_with_sizes(counts)[clip],
                                 at::IntArrayRef(frames[clip]), at::IntArrayRef(counts[clip]), classes - 1,
                                 at::Reduction::Sum);
                (loss * (clip + 1)).backward();
                QVERIFY(relativeError(losses[clip].cpu(), loss) < 1e-5);
                // The tables hold logarithms of up to 2,000, in fp32.
                QVERIFY(relativeError(logits.grad().cpu().split_with_sizes(frames)[clip], leaf.grad()) <
                        2e-3);
            }
            QCOMPARE(losses[4].item<float>(), INFINITY);
        }
    }

    void attentionFollowsItsDefinition_data() { addDeviceRows(); }
    void attentionFollowsItsDefinition() {
        FETCH_DEVICE();
        constexpr int64_t kHeads = 3;
        constexpr int64_t kHeadDim = 16;
        const std::vector<int64_t> frames = {1, 131, 16, 7, 260};
        at::manual_seed(0);
        for (const double rate : {0.0, 0.25}) {
            const Dropout dropout{rate, RandomKey(4)};
            const at::Tensor factors = revealDropout(frames, kHeads, kHeadDim, dropout, device);
            const at::Tensor lastClip = factors.slice(1, -260).slice(2, -260);
            QVERIFY(std::abs(shareOf(lastClip.eq(0)) - rate) < 0.005);
            QVERIFY(std::abs(shareOf(lastClip[0].eq(0) & lastClip[1].eq(0)) - rate * rate) < 0.005);
            QVERIFY(std::abs(shareOf(lastClip.eq(0) & lastClip.roll(1, 1).eq(0)) - rate * rate) < 0.005);

            const at::Tensor qkv = (2 * at::randn({415, 3 * kHeads * kHeadDim})).to(device).requires_grad_();
            const at::Tensor twin = qkv.detach().clone().requires_grad_();
            const at::Tensor actual = attend(kernelsOn(device).attention, qkv, frames, kHeads, dropout);
            const at::Tensor expected = textbookAttention(twin, frames, kHeads, factors.ne(0) / (1 - rate));
            const at::Tensor incoming = at::randn_like(actual);
            actual.backward(incoming);
            expected.backward(incoming);
            QVERIFY(relativeError(actual, expected) < 1e-5);
            QVERIFY(relativeError(qkv.grad(), twin.grad()) < 1e-5);
        }
    }

    void productsEqualThoseInDoublePrecision() {
        const KernelTable& kernels = kernelsOn(c10::kCPU);
        at::manual_seed(0);
        // The last three are large enough for oneDNN, on a CPU where it takes them.
        for (const auto [rows, inner, columns] : {std::array<int64_t, 3>{1, 1, 1},
                                                  {3, 17, 5},
                                                  {263, 257, 259},
                                                  {3301, 10, 511},
                                                  {7, 4801, 503}}) {
            // Each CPU's library adds in its own order. Whole numbers whose sums stay within 2^24 are exact
            // in any order in fp32. The short products' operands go past 256, which bf16 would round.
            const auto largest = static_cast<int64_t>(std::sqrt(0x1p24 / static_cast<double>(2 * inner + 1)));
            const at::Tensor bias = wholeNumbers({columns}, largest);
            const auto lefts = layoutsOf(rows, inner, largest);
            const auto rights = layoutsOf(inner, columns, largest);
            for (size_t i = 0; i < lefts.size(); ++i) {
                const at::Tensor& left = lefts.at(i);
                const at::Tensor& right = rights.at((i + 1) % rights.size());
                const at::Tensor exact = left.to(at::kDouble).mm(right.to(at::kDouble));
                const at::Tensor sum = kernels.matmul({left, right, bias});
                QVERIFY(at::equal(sum.to(at::kDouble), exact + bias));
                kernels.addMatmul({sum, left, right});
                QVERIFY(at::equal(sum.to(at::kDouble), 2 * exact + bias));
                QVERIFY(at::equal(kernels.matmul({left, right}).to(at::kDouble), exact));
                kernels.addMatmul({sum.fill_(NAN), left, right, /*overwrites=*/true});
                QVERIFY(at::equal(sum.to(at::kDouble), exact));
            }
        }
    }

    void aLargeProductHandsOnItsGradient() {
        const KernelTable& kernels = kernelsOn(c10::kCPU);
        const at::Tensor left = at::ones({300, 301});
        const at::Tensor right = at::ones({301, 302}).requires_grad_();
        const at::Tensor sum = kernels.matmul({left, right});
        kernels.addMatmul({sum, left, right});
        sum.sum().backward();
        QVERIFY(at::equal(right.grad(), at::full({301, 302}, 600.0F)));
    }

    void theGroupedConvEqualsAtens_data() { addDeviceRows(); }
    void theGroupedConvEqualsAtens() {
        FETCH_DEVICE();
        at::manual_seed(0);
        // Groups, their width, the kernel and the steps of the output.
        for (const auto [groups, width, kernel, steps] : {std::array<int64_t, 4>{16, 48, 128, 37},
                                                          {1, 5, 128, 1},
                                                          {3, 7, 19, 2},
                                                          {2, 1, 24, 301},
                                                          {2, 3, 1, 9}}) {
            const at::Tensor input = at::randn({steps + kernel - 1, groups * width}).requires_grad_();
            const at::Tensor weight = at::randn({groups * width, width, kernel}).requires_grad_();
            const at::Tensor incoming = at::randn({steps, groups * width});
            const at::Tensor expected =
                at::conv1d(input.t(), weight, {}, 1, at::IntArrayRef{0}, 1, groups).t();
            expected.backward(incoming);
            const Differentiable conv =
                kernelsOn(device).groupedConv({input.detach().to(device), weight.detach().to(device)});
            const auto gradients = conv.backward(incoming.to(device));
            QVERIFY(relativeError(conv.output.cpu(), expected) < 1e-5);
            QVERIFY(relativeError(gradients[0].cpu(), input.grad()) < 1e-5);
            QVERIFY(relativeError(gradients[1].cpu(), weight.grad()) < 1e-5);
        }
    }

    void paddingChangesNoClipsAttention() {
        at::manual_seed(0);
        Random random(RandomKey(5));
        for (int trial = 0; trial < 20; ++trial) {
            std::vector<int64_t> frames(1 + random.below(9));
            std::ranges::generate(frames, [&random] { return 1 + random.below(40); });
            const at::Tensor qkv =
                at::randn({std::reduce(frames.begin(), frames.end()), 42}).requires_grad_();
            const at::Tensor actual = attend(reference::attention, qkv, frames, 2, {});
            const at::Tensor expected = textbookAttention(qkv, frames, 2, at::ones({}));
            const at::Tensor incoming = at::randn_like(actual);
            QVERIFY(relativeError(actual, expected) < 1e-5);
            QVERIFY(relativeError(torch::autograd::grad({actual}, {qkv}, {incoming})[0],
                                  torch::autograd::grad({expected}, {qkv}, {incoming})[0]) < 1e-5);
        }
    }
};

WAVTUNE_TEST_SUITE(KernelsTest)

}  // namespace wavtune::test

#include "kernels_test.moc"
