#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/cpu/Utils.h>

#include "model/kernels/reference/reference.h"

namespace wavtune::reference {

bool oneDnnHasAvx512() {
    const auto check = c10::Dispatcher::singleton().findSchema({"mkldnn::_is_mkldnn_bf16_supported", ""});
    return check && check->typed<bool()>().call();
}

at::Tensor upcastIfSlow(const at::Tensor& values) {
    static const bool hasBf16 =
        at::cpu::get_cpu_capabilities()["avx512_bf16"] == c10::IValue(true) && oneDnnHasAvx512();
    const bool isFast = !values.is_cpu() || (hasBf16 && values.scalar_type() == at::kBFloat16);
    return isFast ? values : values.to(at::kFloat);
}

at::Tensor matmul(const Matmul& product) {
    const at::Tensor left = upcastIfSlow(product.left);
    const at::Tensor right = upcastIfSlow(product.right);
    return (product.bias.defined() ? at::addmm(upcastIfSlow(product.bias), left, right) : left.matmul(right))
        .to(product.left.scalar_type());
}

void addMatmul(const AddMatmul& product) {
    const at::Tensor left = upcastIfSlow(product.left);
    const at::Tensor right = upcastIfSlow(product.right);
    if (left.scalar_type() == product.sum.scalar_type()) {
        product.sum.addmm_(left, right, /*beta=*/product.overwrites ? 0 : 1);
    } else if (product.overwrites) {
        product.sum.copy_(left.mm(right));
    } else {
        product.sum.add_(left.mm(right));
    }
}

}  // namespace wavtune::reference
