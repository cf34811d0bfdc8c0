// Each sweep takes a row through all its steps while the row is in the L1 cache.

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include "model/kernels/cpu/cpu_kernels.h"

namespace wavtune::cpu {
namespace {

/// A matrix of any compute dtype, read and written as rows of floats. A vector is its one row.
class FloatRows {
public:
    explicit FloatRows(const at::Tensor& tensor)
        : data_(tensor.defined() ? tensor.data_ptr() : nullptr),
          width_(data_ != nullptr ? tensor.size(-1) : 0),
          type_(data_ != nullptr ? tensor.scalar_type() : at::kFloat) {
        TORCH_INTERNAL_ASSERT(data_ == nullptr || tensor.is_contiguous());
    }

    explicit operator bool() const { return data_ != nullptr; }

    /// The row, maybe in `spare`; null if there is no matrix.
    const float* read(int64_t row, float* spare = nullptr) const {
        if (type_ == at::kFloat) {
            return static_cast<const float*>(data_) + row * width_;
        }
        simd::widen(static_cast<const uint16_t*>(data_) + row * width_, spare, width_, half());
        return spare;
    }

    /// Where best to compute what write() is then given: the row itself if it is fp32, else `spare`.
    float* target(int64_t row, float* spare) const {
        return data_ != nullptr && type_ == at::kFloat ? static_cast<float*>(data_) + row * width_ : spare;
    }

    void write(int64_t row, const float* values) const {
        if (type_ != at::kFloat) {
            simd::narrow(values, static_cast<uint16_t*>(data_) + row * width_, width_, half());
        } else if (values != read(row)) {
            std::copy_n(values, width_, target(row, nullptr));
        }
    }

private:
    simd::Half half() const { return type_ == at::kBFloat16 ? simd::Half::Bf16 : simd::Half::Fp16; }

    void* data_;
    int64_t width_;
    at::ScalarType type_;
};

/// One row's turn in a sweep.
struct Row {
    static constexpr size_t kSpares = 3;

    int64_t index;
    int64_t width;
    std::array<float*, kSpares> spares;
    std::array<float*, kSpares> sums;  ///< of columns; null where the sweep has no such output

    // Each gives its result, which may be in `spare`. A null input counts as absent.

    const float* plus(const float* left, const float* right, float* spare) const {
        if (left == nullptr || right == nullptr) {
            return left != nullptr ? left : right;
        }
        simd::add(left, right, spare, width);
        return spare;
    }

    const float* dropped(const float* values, const DropoutMask& mask, float* spare) const {
        if (mask.threshold == 0 && mask.scale == 1) {
            return values;
        }
        simd::dropout(values, spare, width, mask, static_cast<uint32_t>(index * width));
        return spare;
    }

    void addToSum(size_t which, const float* values) const {
        if (sums[which] != nullptr) {
            simd::add(sums[which], values, sums[which], width);
        }
    }
};

/// A layer norm, or with undefined tensors none.
struct RowNorm {
    RowNorm(const Affine& norm, double normEpsilon)
        : weight(FloatRows(norm.weight).read(0)),
          bias(FloatRows(norm.bias).read(0)),
          epsilon(static_cast<float>(normEpsilon)) {}

    const float* apply(const float* values, float* spare, int64_t width) const {
        if (weight == nullptr) {
            return values;
        }
        simd::standardise(values, spare, width, epsilon);
        simd::multiplyAdd(spare, weight, bias, spare, width);
        return spare;
    }

    const float* weight;
    const float* bias;
    float epsilon;
};

/// Has the threads do `work` for each row of a matrix of that shape, and adds its column sums to `sums`. The
/// rows are summed in blocks of a fixed size, so that the number of threads cannot change the result.
template <class Work>
void forEachRow(at::IntArrayRef shape, const Tensors& sums, Work work) {
    constexpr int64_t kBlock = 32;
    const int64_t rows = shape[0];
    const int64_t width = shape[1];
    const int64_t blocks = (rows + kBlock - 1) / kBlock;
    Tensors partialSums;
    for (const at::Tensor& sum : sums) {
        partialSums.push_back(sum.defined() ? at::zeros({blocks, width}) : sum);
    }
    at::parallel_for(
        0, blocks, 1 + at::internal::GRAIN_SIZE / (kBlock * width), [&](int64_t first, int64_t end) {
            std::vector<float> spares(Row::kSpares * width);
            Row row{0, width, {spares.data(), &spares[width], &spares[2 * width]}, {}};
            for (int64_t block = first; block < end; ++block) {
                for (size_t i = 0; i < sums.size(); ++i) {
                    row.sums[i] =
                        sums[i].defined() ? partialSums[i].data_ptr<float>() + block * width : nullptr;
                }
                for (row.index = block * kBlock; row.index < std::min(rows, (block + 1) * kBlock);
                     ++row.index) {
                    work(row);
                }
            }
        });
    for (size_t i = 0; i < sums.size(); ++i) {
        if (sums[i].defined()) {
            sums[i].add_(partialSums[i].sum(0));
        }
    }
}

}  // namespace

void addNormForward(const AddNormForward& sweep) {
    const FloatRows residual(sweep.residual);
    const FloatRows branch(sweep.branch);
    const FloatRows sum(sweep.sum);
    const FloatRows normed(sweep.normed);
    const FloatRows matmulInput(sweep.matmulInput);
    const float* bias = FloatRows(sweep.bias).read(0);
    const RowNorm norm(sweep.norm, sweep.epsilon);
    const DropoutMask mask = sweep.dropout.mask();
    forEachRow(firstDefined({sweep.residual, sweep.branch}).sizes(), {}, [&](const Row& row) {
        float* spare = row.spares[0];
        const float* values = residual.read(row.index);
        if (branch) {
            const float* biased = row.plus(branch.read(row.index, spare), bias, spare);
            values = row.plus(values, row.dropped(biased, mask, spare), spare);
        }
        sum.write(row.index, values);
        values = norm.apply(values, spare, row.width);
        normed.write(row.index, values);
        matmulInput.write(row.index, values);
    });
}

void addNormBackward(const AddNormBackward& sweep) {
    enum Sum : size_t { kBias, kNormBias, kNormWeight };
    const FloatRows sum(sweep.sum);
    const FloatRows sumGradient(sweep.sumGradient);
    const FloatRows normedGradient(sweep.normedGradient);
    const FloatRows matmulInputGradient(sweep.matmulInputGradient);
    const FloatRows residualGradient(sweep.residualGradient);
    const FloatRows branchGradient(sweep.branchGradient);
    const FloatRows matmulInput(sweep.matmulInput);
    const RowNorm norm(sweep.norm, sweep.epsilon);
    const DropoutMask mask = sweep.dropout.mask();
    const at::Tensor shaped =
        firstDefined({sweep.sumGradient, sweep.normedGradient, sweep.matmulInputGradient});
    const Tensors sums = {sweep.biasGradient, sweep.normGradient.bias, sweep.normGradient.weight};
    forEachRow(shaped.sizes(), sums, [&](const Row& row) {
        const auto [spare, standard, normed] = row.spares;
        const float* gradient =
            row.plus(normedGradient.read(row.index), matmulInputGradient.read(row.index, spare), spare);
        if (norm.weight == nullptr) {
            matmulInput.write(row.index, sum.read(row.index));
        } else {
            const float rstd = simd::standardise(sum.read(row.index), standard, row.width, norm.epsilon);
            if (matmulInput) {
                simd::multiplyAdd(standard, norm.weight, norm.bias, normed, row.width);
                matmulInput.write(row.index, normed);
            }
            row.addToSum(kNormBias, gradient);
            if (float* byWeight = row.sums[kNormWeight]) {
                simd::multiplyAdd(gradient, standard, byWeight, byWeight, row.width);
            }
            simd::normGradient(standard, norm.weight, gradient, spare, row.width, rstd);
            gradient = spare;
        }
        gradient = row.plus(gradient, sumGradient.read(row.index), spare);
        residualGradient.write(row.index, gradient);
        if (branchGradient) {
            gradient = row.dropped(gradient, mask, spare);
            branchGradient.write(row.index, gradient);
            row.addToSum(kBias, gradient);
        }
    });
}

void activationForward(simd::Nonlinearity kind, const ActivationForward& sweep) {
    const FloatRows input(sweep.input);
    const FloatRows output(sweep.output);
    const float* bias = FloatRows(sweep.bias).read(0);
    const DropoutMask mask = sweep.dropout.mask();
    forEachRow(sweep.input.sizes(), {}, [&](const Row& row) {
        float* spare = row.spares[0];
        float* activated = output.target(row.index, spare);
        simd::activate(kind, row.plus(input.read(row.index, spare), bias, spare), activated, row.width);
        output.write(row.index, row.dropped(activated, mask, activated));
    });
}

void activationBackward(simd::Nonlinearity kind, const ActivationBackward& sweep) {
    const FloatRows input(sweep.input);
    const FloatRows outputGradient(sweep.outputGradient);
    const FloatRows inputGradient(sweep.inputGradient);
    const FloatRows output(sweep.output);
    const float* bias = FloatRows(sweep.bias).read(0);
    const DropoutMask mask = sweep.dropout.mask();
    forEachRow(sweep.input.sizes(), {sweep.biasGradient}, [&](const Row& row) {
        float* spare = row.spares[0];
        float* activated = output.target(row.index, row.spares[1]);
        float* gradient = inputGradient.target(row.index, row.spares[2]);
        simd::activateWithGradient(kind, row.plus(input.read(row.index, spare), bias, spare),
                                   outputGradient.read(row.index, row.spares[2]), activated, gradient,
                                   row.width, mask, static_cast<uint32_t>(row.index * row.width));
        output.write(row.index, activated);
        inputGradient.write(row.index, gradient);
        row.addToSum(0, gradient);
    });
}

void normGelu(const NormGelu& sweep) {
    const bool convolves = sweep.conv.weight.defined();
    const at::Tensor taps = convolves ? sweep.conv.weight.t().contiguous() : at::Tensor();
    const at::Tensor convBias =
        sweep.conv.bias.defined() ? sweep.conv.bias : at::zeros({sweep.output.size(1)});
    const FloatRows input(convolves ? at::Tensor() : sweep.input);
    const FloatRows output(sweep.output);
    const RowNorm norm(sweep.norm, sweep.epsilon);
    forEachRow(sweep.output.sizes(), {}, [&](const Row& row) {
        float* spare = row.spares[0];
        if (convolves) {
            simd::combineRows(sweep.input.const_data_ptr<float>() + row.index * sweep.input.stride(0),
                              taps.const_data_ptr<float>(), taps.size(0), convBias.const_data_ptr<float>(),
                              spare, row.width);
        }
        const float* values = convolves ? spare : input.read(row.index, spare);
        float* activated = output.target(row.index, spare);
        simd::activate(simd::Nonlinearity::Gelu, norm.apply(values, spare, row.width), activated, row.width);
        output.write(row.index, activated);
    });
}

}  // namespace wavtune::cpu
