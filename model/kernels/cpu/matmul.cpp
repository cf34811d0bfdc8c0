#include <ATen/ATen.h>
#include <torch/csrc/autograd/functions/utils.h>

#include "model/kernels/cpu/cpu_kernels.h"
#include "model/kernels/reference/reference.h"

namespace at::native {
/// `result = beta * result + alpha * left * right`. LibTorch exports it, but ships no header for it, and its
/// operators reach it only in half precision.
// NOLINTNEXTLINE(readability-identifier-naming)
void mkldnn_matmul(const Tensor& left, const Tensor& right, const Tensor& result, float beta, float alpha);
}  // namespace at::native

namespace wavtune::cpu {
namespace {

/// ATen gives fp32 matmuls to MKL, which leaves AVX-512 unused on AMD's CPUs. oneDNN is twice as fast there.
bool suitsOneDnn(const at::Tensor& left, const at::Tensor& right, const at::Tensor& addend) {
    // `mkldnn_matmul` asks for AVX-512 in fp32 too.
    static const bool isOneDnnFaster =
        reference::oneDnnHasAvx512() && __builtin_cpu_is("amd") && __builtin_cpu_supports("avx512f");
    // oneDNN generates code for each new shape, which takes longer than a product of fewer terms.
    constexpr int64_t kLeastTerms = int64_t{1} << 24;
    return isOneDnnFaster && left.scalar_type() == at::kFloat &&
           left.numel() * right.size(1) >= kLeastTerms &&
           !torch::autograd::compute_requires_grad(left, right, addend);
}

/// oneDNN takes no gaps between rows. Its own copy would also transpose, which is slow.
at::Tensor withoutGaps(const at::Tensor& matrix) {
    return matrix.is_non_overlapping_and_dense() ? matrix : matrix.clone();
}

}  // namespace

at::Tensor matmul(const Matmul& product) {
    const auto& [left, right, bias] = product;
    if (!suitsOneDnn(left, right, bias)) {
        return reference::matmul(product);
    }
    at::Tensor result = at::empty({left.size(0), right.size(1)});
    if (bias.defined()) {
        result.copy_(bias);
    }
    at::native::mkldnn_matmul(withoutGaps(left), withoutGaps(right), result, bias.defined() ? 1 : 0, 1);
    return result;
}

void addMatmul(const AddMatmul& product) {
    const auto& [sum, left, right, overwrites] = product;
    if (suitsOneDnn(left, right, sum) && sum.is_contiguous()) {
        at::native::mkldnn_matmul(withoutGaps(left), withoutGaps(right), sum, overwrites ? 0 : 1, 1);
    } else {
        reference::addMatmul(product);
    }
}

}  // namespace wavtune::cpu
