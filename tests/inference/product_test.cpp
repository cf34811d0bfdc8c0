#include "model/inference/product.h"

#include <numeric>

#include "core/base/random.h"
#include "model/inference/attention.h"
#include "tests/support/suite.h"
#include "tests/support/tiny_model.h"

namespace wavtune::test {

/// Each kernel against its definition, in double precision.
class ProductTest : public QObject {
    Q_OBJECT

    using Floats = std::vector<float>;
    using enum config::Precision;

    Random random_{RandomKey(1)};

    Floats draw(int64_t count, double size = 1) {
        Floats values(count);
        std::ranges::generate(values, [&] { return static_cast<float>(size * standardNormal(random_)); });
        return values;
    }

    /// With the relative error that each may have on such values.
    static std::map<config::Precision, double> precisions() {
        std::map<config::Precision, double> all = {{Fp32, 1e-5}, {Int8, 0.03}};
        if (inference::multipliesBf16()) {
            all[Bf16] = 0.01;
        }
        return all;
    }

    static std::string mismatchOfProduct(const inference::ProductShape& shape, const Floats& left,
                                         Floats weights, const Floats& bias, double tolerance,
                                         const speech::graph::Norm* source = nullptr) {
        const int64_t rows = std::ssize(left) / shape.inputs - (shape.kernel - 1);
        const int64_t ofGroup = shape.inputs / shape.groups;
        Floats expected;
        for (int64_t row = 0; row < rows; ++row) {
            for (int64_t output = 0; output < shape.outputs; ++output) {
                double sum = bias.empty() ? 0 : bias[output];
                for (int64_t tap = 0; tap < shape.kernel; ++tap) {
                    const float* inputs =
                        &left[(row + tap) * shape.inputs + output * shape.groups / shape.outputs * ofGroup];
                    sum = std::inner_product(inputs, inputs + ofGroup,
                                             &weights[(output * shape.kernel + tap) * ofGroup], sum);
                }
                expected.push_back(static_cast<float>(sum));
            }
        }
        const inference::PackedWeights packed(shape, weights, bias, source);
        inference::Product product(packed, rows);
        for (int64_t row = 0; row < rows + shape.kernel - 1; ++row) {
            product.setRow(row, &left[row * shape.inputs]);
        }
        product.run(rows);
        Floats actual;
        for (int64_t row = 0; row < rows; ++row) {
            std::copy_n(product.row(row), shape.outputs, std::back_inserter(actual));
        }
        const std::string fault = normMismatch(actual, expected, tolerance);
        return fault.empty() ? ""
                             : fmt::format("{}, {} x {} x {}: {}", asText(shape.precision), rows,
                                           shape.inputs, shape.outputs, fault);
    }

private slots:
    void productsOfOddSizes() {
        for (const auto& [precision, tolerance] : precisions()) {
            for (const auto& [rows, inputs, outputs] : std::vector<std::array<int64_t, 3>>{
                     {1, 1, 33}, {3, 7, 17}, {9, 255, 1}, {50, 257, 65}, {255, 30, 31}, {256, 771, 19}}) {
                VERIFY_NO_FAULT(mismatchOfProduct({precision, inputs, outputs}, draw(rows * inputs),
                                                  draw(outputs * inputs), draw(outputs), tolerance));
            }
        }
    }

    void convolutionsInGroups() {
        for (const auto& [inputs, outputs, kernel, groups] :
             std::vector<std::array<int64_t, 4>>{{21, 6, 8, 3}, {19, 19, 31, 19}, {96, 96, 5, 2}}) {
            VERIFY_NO_FAULT(mismatchOfProduct({Fp32, inputs, outputs, kernel, groups},
                                              draw((kernel + 10) * inputs),
                                              draw(outputs * kernel * inputs / groups), {}, 1e-5));
        }
    }

    void activationsOfAnySize() {
        constexpr int64_t kInputs = 515;
        for (const double size : {0.0, 1e-12, 1e5, 1e15}) {
            VERIFY_NO_FAULT(
                mismatchOfProduct({Int8, kInputs, 9}, draw(5 * kInputs, size), draw(9 * kInputs), {}, 0.03));
        }
    }

    void theLargestBytesDoNotSaturate() {
        // Too few to be rotated, so every byte is at the top of its range.
        VERIFY_NO_FAULT(mismatchOfProduct({Int8, 200, 16}, Floats(1600, 6e4), Floats(3200, 1), {}, 1e-6));
    }

    void aNormsOutliersCostNoAccuracy() {
        constexpr int64_t kInputs = 512;
        speech::graph::Norm norm{Floats(kInputs, 1), Floats(kInputs)};
        norm.weight[3] = 100;
        norm.bias[7] = 500;
        Floats left = draw(16 * kInputs);
        Floats weights = draw(16 * kInputs);
        for (size_t i = 0; i < left.size(); ++i) {
            left[i] = left[i] * norm.weight[i % kInputs] + norm.bias[i % kInputs];
            weights[i] /= norm.weight[i % kInputs] + norm.bias[i % kInputs];
        }
        VERIFY_NO_FAULT(mismatchOfProduct({Int8, kInputs, 16}, left, weights, {}, 0.03, &norm));
        QVERIFY(!mismatchOfProduct({Int8, kInputs, 16}, left, weights, {}, 0.03).empty());
    }

    void attentionWithEachTermByDistance() {
        constexpr int64_t kHeads = 3;
        constexpr int64_t kSize = 13;
        constexpr int64_t kWidth = kHeads * kSize;
        constexpr int64_t kLeft = 4;
        constexpr int64_t kDistances = 7;
        using speech::graph::Attention;
        for (const Attention& attention :
             {Attention{kHeads}, Attention{kHeads, kLeft, draw(kDistances * kSize, 0.5)},
              Attention{kHeads, kLeft, {}, draw(kHeads * kDistances), draw(kHeads)}}) {
            for (const int64_t frames : {1, 5, 33, 101}) {
                const inference::Matrix qkv(frames, 3 * kWidth);
                const inference::Matrix gates(frames, 2 * kHeads);
                std::ranges::copy(draw(frames * qkv.width, 0.5), qkv.row(0));
                std::ranges::copy(draw(frames * gates.width), gates.row(0));
                Floats expected(frames * kWidth);
                for (int64_t task = 0; task < frames * kHeads; ++task) {
                    const auto [frame, head] = std::div(task, kHeads);
                    // Large, as in trained models, and without effect.
                    qkv.row(frame)[kWidth + head * kSize] += 40;
                }
                for (int64_t task = 0; task < frames * kHeads; ++task) {
                    const auto [frame, head] = std::div(task, kHeads);
                    const float* query = qkv.row(frame) + head * kSize;
                    const auto sigmoid = [&, logits = gates.row(frame) + 2 * head](int which) {
                        return 1 / (1 + std::exp(-logits[which]));
                    };
                    std::vector<double> weights;
                    for (int64_t key = 0; key < frames; ++key) {
                        const int64_t row = std::clamp<int64_t>(kLeft + key - frame, 0, kDistances - 1);
                        double score = std::inner_product(query, query + kSize,
                                                          qkv.row(key) + kWidth + head * kSize, 0.0);
                        if (!attention.embeddings.empty()) {
                            score = std::inner_product(query, query + kSize,
                                                       &attention.embeddings[row * kSize], score);
                        } else if (!attention.biases.empty()) {
                            score += attention.biases[head * kDistances + row] *
                                     (sigmoid(0) * (sigmoid(1) * attention.gateScales[head] - 1) + 2);
                        }
                        weights.push_back(std::exp(score));
                    }
                    const double total = std::reduce(weights.begin(), weights.end());
                    for (int64_t i = 0; i < frames * kSize; ++i) {
                        expected[task * kSize + i % kSize] +=
                            static_cast<float>(weights[i / kSize] / total *
                                               qkv.row(i / kSize)[2 * kWidth + head * kSize + i % kSize]);
                    }
                }
                for (const auto& [precision, tolerance] : precisions()) {
                    const inference::Matrix actual = inference::attend(
                        attention, qkv, attention.biases.empty() ? nullptr : &gates, precision);
                    VERIFY_NO_FAULT(normMismatch({actual.row(0), expected.size()}, expected, tolerance));
                }
            }
        }
    }
};

WAVTUNE_TEST_SUITE(ProductTest)

}  // namespace wavtune::test

#include "product_test.moc"
