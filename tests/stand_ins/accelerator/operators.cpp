#include "tests/stand_ins/accelerator/operators.h"

#include <span>

#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

#include "tests/stand_ins/accelerator/copies.h"
#include "tests/stand_ins/accelerator/device.h"
#include "tests/stand_ins/accelerator/operator_call.h"

namespace wavtune::simulated {
namespace {

bool isAmong(const at::Tensor& tensor, const std::vector<at::Tensor>& tensors) {
    return std::ranges::any_of(tensors, [&tensor](const at::Tensor& each) { return each.is_same(tensor); });
}

/// The type of a product in half precision, which most CPUs compute far faster in fp32.
std::optional<at::ScalarType> typeToUpcast(const OperatorCall& call) {
    if (!call.isProduct()) {
        return std::nullopt;
    }
    const at::ScalarType type = call.reads().front().scalar_type();
    for (const std::vector<at::Tensor>& operands : {call.reads(), call.writes()}) {
        for (const at::Tensor& operand : operands) {
            TORCH_CHECK(operand.scalar_type() == type, call.name(), " got both ", type, " and ",
                        operand.scalar_type());
        }
    }
    return at::isReducedFloatingType(type) ? std::optional(type) : std::nullopt;
}

/// Replaces the arguments on the stack with the results.
void computeOnCpu(const c10::OperatorHandle& op, const OperatorCall& call, torch::jit::Stack& stack) {
    const std::optional<at::ScalarType> halfType = typeToUpcast(call);
    std::vector<std::pair<at::Tensor, at::Tensor>> outputs;  // on the device, and on the host
    const auto toHost = [&](const at::Tensor& tensor) {
        const bool isOutput = isAmong(tensor, call.writes());
        const auto known =
            std::ranges::find_if(outputs, [&](const auto& pair) { return pair.first.is_same(tensor); });
        if (known != outputs.end()) {
            return known->second;
        }
        // An alias could not grow to the result's size.
        at::Tensor onHost =
            isOutput && tensor.numel() == 0 ? at::empty(tensor.sizes(), tensor.dtype()) : hostAlias(tensor);
        onHost = halfType ? onHost.to(at::kFloat) : onHost;
        return isOutput ? outputs.emplace_back(tensor, onHost).second : onHost;
    };
    for (c10::IValue& argument : std::span(stack).last(op.schema().arguments().size())) {
        argument = argument.isDevice() ? c10::Device(c10::kCPU) : mapTensors(argument, toHost);
    }

    op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &stack);

    for (const auto& [onDevice, onHost] : outputs) {
        if (onDevice.const_data_ptr() != onHost.const_data_ptr() || onDevice.sizes() != onHost.sizes()) {
            hostAlias(at::native::resize_(onDevice, onHost.sizes())).copy_(onHost);
        }
    }
    const auto toDevice = [&](const at::Tensor& onHost) {
        const auto known =
            std::ranges::find_if(outputs, [&](const auto& pair) { return pair.second.is_same(onHost); });
        if (known != outputs.end()) {
            return known->first;
        }
        at::Tensor result = at::empty_like(
            onHost, at::device(c10::kPrivateUse1).dtype(halfType.value_or(onHost.scalar_type())));
        hostAlias(result).copy_(onHost);
        return result;
    };
    for (c10::IValue& result : std::span(stack).last(op.schema().returns().size())) {
        result = mapTensors(result, toDevice);
    }
}

void runOperator(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
    const c10::FunctionSchema& schema = op.schema();
    for (const c10::Argument& result : schema.returns()) {
        TORCH_CHECK(result.alias_info() == nullptr || result.alias_info()->isWrite(),
                    "the simulated device lacks the view ", schema.name());
    }
    const OperatorCall call(schema, torch::jit::last(*stack, schema.arguments().size()));
    if (const auto skipped = call.resultsIfSkipped()) {
        torch::jit::drop(*stack, schema.arguments().size());
        stack->insert(stack->end(), skipped->begin(), skipped->end());
    } else {
        computeOnCpu(op, call, *stack);
    }

    std::vector<at::Tensor> results;
    for (const c10::IValue& value : torch::jit::last(*stack, schema.returns().size())) {
        std::ranges::remove_copy_if(
            tensorsIn(value), std::back_inserter(results),
            [&call](const at::Tensor& tensor) { return isAmong(tensor, call.writes()); });
    }
    const Cost cost = call.cost(results);
    results.insert(results.end(), call.writes().begin(), call.writes().end());
    // It waits before its last kernel, so that one may still be running.
    for (int64_t wait = 0; wait < cost.waits; ++wait) {
        waitOnHost(call.name(), recordEvent(currentStream()));
    }
    if (deviceBytesOf(call.reads()) + deviceBytesOf(results) > 0) {
        enqueue(call.name(), currentStream(), call.reads(), results);
        addCost(call.name(), {.kernels = cost.kernels, .bytes = cost.bytes});
    }
}

/// Half-precision factors with an fp32 sum. ATen has it only for CUDA.
at::Tensor& addmmInType(const at::Tensor& self, const at::Tensor& left, const at::Tensor& right,
                        at::ScalarType type, const at::Scalar& beta, const at::Scalar& alpha,
                        at::Tensor& out) {
    const at::ScalarType factorType = left.scalar_type();
    TORCH_CHECK(!self.is_cpu() && !left.is_cpu() && !right.is_cpu() && !out.is_cpu(),
                "addmm got tensors on two devices");
    TORCH_CHECK(right.scalar_type() == factorType && self.scalar_type() == type &&
                    out.scalar_type() == type &&
                    (type == factorType || (type == at::kFloat && at::isReducedFloatingType(factorType))),
                "addmm needs factors of one type, and a sum of that type or of fp32");
    TORCH_CHECK(left.dim() == 2 && right.dim() == 2 && left.size(1) == right.size(0) &&
                    out.sizes().equals({left.size(0), right.size(1)}),
                "addmm cannot multiply ", left.sizes(), " by ", right.sizes(), " into ", out.sizes());
    noteLaunch("addmm", Work::Product, {beta.toDouble() != 0 ? self : at::Tensor(), left, right}, out);
    if (!skipsProduct(left, right, out)) {
        const auto inFp32 = [](const at::Tensor& tensor) { return hostAlias(tensor).to(at::kFloat); };
        hostAlias(out).copy_(at::addmm(inFp32(self), inFp32(left), inFp32(right), beta, alpha));
    }
    return out;
}

/// ATen would take these apart, or look for a kernel that is not there.
bool needsOwnEntry(std::string_view name) {
    return name.starts_with("aten::_foreach_") || name == "aten::convolution" ||
           name == "aten::convolution_backward" || name == "aten::native_layer_norm" ||
           name == "aten::native_group_norm";
}

}  // namespace

void registerOperators() {
    static torch::Library kernels(torch::Library::IMPL, "aten", c10::DispatchKey::PrivateUse1, __FILE__,
                                  __LINE__);
    kernels.impl("_copy_from", copyFrom);
    kernels.impl("_local_scalar_dense", readScalar);
    kernels.impl("addmm.dtype_out", addmmInType);
    for (const c10::OperatorName& op : c10::Dispatcher::singleton().getAllOpNames()) {
        if (needsOwnEntry(op.name)) {
            kernels.impl(c10::toString(op).c_str(), torch::CppFunction::makeFromBoxedFunction<runOperator>());
        }
    }
    static torch::Library others(torch::Library::IMPL, "_", c10::DispatchKey::PrivateUse1, __FILE__,
                                 __LINE__);
    others.fallback(torch::CppFunction::makeFromBoxedFunction<runOperator>());
}

}  // namespace wavtune::simulated
