#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include "model/kernels/cpu/cpu_kernels.h"
#include "model/kernels/upload.h"

namespace wavtune::cpu {
namespace {

/// `sum[row] += left[leftRow] * right[rightRow]`, in contiguous fp32 matrices of one width.
struct RowProducts {
    RowProducts(const at::Tensor& sums, const at::Tensor& lefts, const at::Tensor& rights)
        : sum(sums.data_ptr<float>()),
          left(lefts.const_data_ptr<float>()),
          right(rights.const_data_ptr<float>()),
          width(sums.size(1)) {}

    void add(int64_t row, int64_t leftRow, int64_t rightRow) const {
        simd::multiplyAdd(left + leftRow * width, right + rightRow * width, sum + row * width,
                          sum + row * width, width);
    }

    float* sum;
    const float* left;
    const float* right;
    int64_t width;
};

}  // namespace

Differentiable causalConv(const CausalConv& conv) {
    constexpr int64_t kRowsPerTask = 32;
    const at::Tensor places = placesOf(conv.clips);
    const auto* place = places.const_data_ptr<int32_t>();
    const int64_t rows = conv.input.size(0);
    const int64_t last = conv.weight.size(0) - 1;
    const at::Tensor values = conv.input.to(at::kFloat);
    const at::Tensor output = at::zeros_like(values);
    at::parallel_for(0, rows, kRowsPerTask, [&](int64_t first, int64_t end) {
        const RowProducts products(output, values, conv.weight);
        for (int64_t row = first; row < end; ++row) {
            for (int64_t delay = std::min<int64_t>(last, place[row]); delay >= 0; --delay) {
                products.add(row, row - delay, last - delay);
            }
        }
    });
    return {output, [=, input = conv.input, weight = conv.weight](const at::Tensor& outputGradient) {
                const auto* frame = places.const_data_ptr<int32_t>();
                const at::Tensor inputGradient = at::zeros_like(outputGradient);
                at::parallel_for(0, rows, kRowsPerTask, [&](int64_t first, int64_t end) {
                    const RowProducts products(inputGradient, outputGradient, weight);
                    for (int64_t row = first; row < end; ++row) {
                        for (int64_t delay = 0;
                             delay <= last && row + delay < rows && frame[row + delay] >= delay; ++delay) {
                            products.add(row, row + delay, last - delay);
                        }
                    }
                });
                // Each tap's sum has one thread, so that their number cannot change it.
                const at::Tensor inputs = input.to(at::kFloat);
                const at::Tensor weightGradient = at::zeros_like(weight);
                at::parallel_for(0, last + 1, 1, [&](int64_t first, int64_t end) {
                    const RowProducts products(weightGradient, inputs, outputGradient);
                    for (int64_t row = 0; row < rows; ++row) {
                        for (int64_t delay = first; delay < end && delay <= frame[row]; ++delay) {
                            products.add(last - delay, row - delay, row);
                        }
                    }
                });
                return Tensors{inputGradient.to(input.scalar_type()), weightGradient};
            }};
}

}  // namespace wavtune::cpu
