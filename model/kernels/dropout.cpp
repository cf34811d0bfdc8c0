#include "model/kernels/dropout.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <torch/csrc/autograd/custom_function.h>

#include "model/simd/rows.h"

namespace wavtune {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

at::Tensor dropOnCpu(const at::Tensor& values, const Dropout& dropout) {
    constexpr int64_t kRow = 4096;
    constexpr int64_t kRowsPerThread = 8;
    const at::Tensor input = values.contiguous();
    at::Tensor output = at::empty_like(input);
    const auto* from = input.const_data_ptr<float>();
    auto* to = output.data_ptr<float>();
    const int64_t count = input.numel();
    at::parallel_for(0, (count + kRow - 1) / kRow, kRowsPerThread, [&](int64_t first, int64_t end) {
        for (int64_t row = first; row < end; ++row) {
            simd::dropout(from + row * kRow, to + row * kRow, std::min(kRow, count - row * kRow),
                          {static_cast<float>(dropout.rate), dropout.key.with(row)});
        }
    });
    return output;
}

/// ATen draws a CPU mask on one thread and keeps it for the backward pass. This one is threaded and keeps
/// nothing.
struct CpuDropout : torch::autograd::Function<CpuDropout> {
    static at::Tensor forward(AutogradContext* context, const at::Tensor& input, const Dropout& dropout) {
        context->saved_data["rate"] = dropout.rate;
        context->saved_data["key"] = static_cast<int64_t>(dropout.key.bits());
        return dropOnCpu(input, dropout);
    }

    static variable_list backward(AutogradContext* context, const variable_list& gradients) {
        const Dropout dropout{context->saved_data["rate"].toDouble(),
                              RandomKey(context->saved_data["key"].toInt())};
        return {dropOnCpu(gradients[0], dropout), {}};
    }
};

}  // namespace

at::Tensor applyDropout(const at::Tensor& input, const Dropout& dropout) {
    if (dropout.rate == 0) {
        return input;
    }
    if (input.is_cpu()) {
        return CpuDropout::apply(input.to(at::kFloat), dropout).to(input.scalar_type());
    }
    seedDevice(input.device(), dropout.key);
    return at::dropout(input, dropout.rate, /*train=*/true);
}

void seedDevice(c10::Device device, RandomKey key) {
    at::Generator generator = at::globalContext().defaultGenerator(device);
    const std::scoped_lock lock(generator.mutex());
    generator.set_current_seed(key.bits());
}

}  // namespace wavtune
