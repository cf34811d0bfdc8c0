#include "tests/stand_ins/accelerator/operator_call.h"

#include <ATen/ATen.h>
#include <ATen/native/ConvUtils.h>

#include "tests/stand_ins/accelerator/device.h"

namespace wavtune::simulated {
namespace {

bool isWrittenArgument(const c10::Argument& argument) {
    return argument.alias_info() != nullptr && argument.alias_info()->isWrite();
}

}  // namespace

c10::IValue mapTensors(const c10::IValue& value, const std::function<at::Tensor(const at::Tensor&)>& change) {
    if (value.isTensor() && value.toTensor().defined()) {
        return change(value.toTensor());
    }
    if (value.isTensorList() || value.isOptionalTensorList()) {
        c10::impl::GenericList changed(value.toList().elementType());
        for (const c10::IValue& element : value.toListRef()) {
            changed.push_back(mapTensors(element, change));
        }
        return changed;
    }
    return value;
}

std::vector<at::Tensor> tensorsIn(const c10::IValue& value) {
    std::vector<at::Tensor> tensors;
    mapTensors(value, [&tensors](const at::Tensor& tensor) { return tensors.emplace_back(tensor); });
    return tensors;
}

bool skipsProduct(const at::Tensor& left, const at::Tensor& right, const at::Tensor& result) {
    return std::ranges::count_if(std::array{left.numel(), right.numel(), result.numel()}, skipsLargeWork) > 1;
}

OperatorCall::OperatorCall(const c10::FunctionSchema& schema, c10::ArrayRef<c10::IValue> arguments)
    : schema_(schema),
      arguments_(arguments.vec()),
      name_(schema.name().substr(schema.name().rfind(':') + 1)) {
    const bool overwrites =
        isOneOf({"fill_", "zero_", "_foreach_zero_", "_foreach_copy_", "bernoulli_", "normal_", "uniform_"});
    for (size_t i = 0; i < arguments.size(); ++i) {
        const c10::Argument& formal = schema.arguments()[i];
        // AdamW stores the gradients only if it has unscaled them.
        const bool isWritten =
            isWrittenArgument(formal) &&
            !(name_ == "_fused_adamw_" && formal.name() == "grads" && !tensor("grad_scale").defined());
        for (const at::Tensor& operand : tensorsIn(arguments[i])) {
            if (operand.is_cpu()) {
                TORCH_CHECK(operand.dim() == 0 || formal.name() == "indices", name_,
                            " got tensors on two devices");
                continue;
            }
            if (isWritten) {
                writes_.push_back(operand);
            }
            if (!isWritten || !(formal.is_out() || overwrites)) {
                reads_.push_back(operand);
            }
        }
    }
}

bool OperatorCall::isProduct() const {
    return isOneOf({"mm", "addmm", "_addmm_activation", "bmm", "baddbmm", "addmv", "convolution",
                    "convolution_backward"});
}

Cost OperatorCall::cost(at::TensorList results) const {
    const int64_t written = deviceBytesOf(writes_) + deviceBytesOf(results);
    Cost cost{.kernels = 1, .bytes = isProduct() ? 0 : deviceBytesOf(reads_) + written};
    if (name_.starts_with("_foreach_") || name_.starts_with("_fused_adam")) {
        cost.kernels = multiTensorLaunches();
    } else if (isOneOf({"index_select", "index", "gather"})) {
        cost.bytes += written - deviceBytesOf(tensor("self"));
    } else if (name_ == "convolution_backward") {
        cost.kernels = std::ssize(results);
    } else if (name_ == "native_layer_norm_backward" && results.size() > 1) {
        // A second kernel sums the gradients of the weight and the bias.
        cost.kernels = 2;
        cost.bytes += deviceBytesOf({tensor("grad_out"), tensor("input")});
    } else if (isOneOf({"_ctc_loss", "_ctc_loss_backward"})) {
        // Both start with blocking uploads of the input lengths, the target lengths and the targets' offsets.
        // The backward pass then has two fills and at least three kernels.
        cost.waits = 3;
        cost.kernels = cost.waits + (name_ == "_ctc_loss" ? 1 : 5);
    } else if (isOneOf({"equal", "nonzero", "masked_select"})) {
        cost.waits = 1;
    } else if (name_ == "_index_put_impl_" && tensor("values").numel() > 1) {
        // Each mask becomes a list of places, whose length the host must know.
        cost.waits = std::ranges::count(tensorsIn(argument("indices")), at::kBool, &at::Tensor::scalar_type);
        cost.kernels += cost.waits;
    }
    return cost;
}

std::optional<std::vector<c10::IValue>> OperatorCall::resultsIfSkipped() const {
    // Integers may steer what follows, and an empty output has yet to get its size.
    const auto needsWork = [](const at::Tensor& output) {
        return !output.is_floating_point() || output.numel() == 0;
    };
    if (!isLarge() || std::ranges::any_of(writes_, needsWork)) {
        return std::nullopt;
    }
    std::vector<c10::IValue> results = allocateResults();
    for (size_t i = 0; i < arguments_.size() && results.size() < schema_.returns().size(); ++i) {
        if (isWrittenArgument(schema_.arguments()[i])) {
            results.push_back(arguments_[i]);
        }
    }
    return results.size() == schema_.returns().size() ? std::optional(results) : std::nullopt;
}

const c10::IValue& OperatorCall::argument(std::string_view name) const {
    const std::optional<int> index = schema_.argumentIndexWithName(name);
    return arguments_.at(index.value_or(-1));
}

at::Tensor OperatorCall::tensor(std::string_view name) const {
    return argument(name).isTensor() ? argument(name).toTensor() : at::Tensor();
}

bool OperatorCall::isOneOf(std::initializer_list<std::string_view> names) const {
    return std::ranges::find(names, name_) != names.end();
}

/// A kernel over lists of tensors takes only as many tensors, and chunks of them, as fit into its parameters.
int64_t OperatorCall::multiTensorLaunches() const {
    constexpr std::array<int64_t, 4> kTensorsByLists = {110, 64, 48, 36};
    constexpr int64_t kChunks = 320;
    constexpr int64_t kChunkValues = 65'536;
    const auto divideUp = [](int64_t count, int64_t each) { return (count + each - 1) / each; };
    const std::vector<at::Tensor> first = tensorsIn(arguments_.front());
    // Else CUDA goes tensor by tensor. Only a copy may change the type.
    const auto suits = [&](const at::Tensor& each) {
        return each.is_non_overlapping_and_dense() &&
               (each.dtype() == first.front().dtype() || name_ == "_foreach_copy_");
    };
    if (name_.starts_with("_foreach_") &&
        !(std::ranges::all_of(reads_, suits) && std::ranges::all_of(writes_, suits))) {
        return std::ssize(first);
    }
    int64_t chunks = 0;
    for (const at::Tensor& each : first) {
        chunks += divideUp(each.numel(), kChunkValues);
    }
    const int64_t lists = std::ranges::count_if(arguments_, &c10::IValue::isTensorList);
    return std::max(
        divideUp(chunks, kChunks),
        divideUp(std::ssize(first), kTensorsByLists.at(std::min(lists, std::ssize(kTensorsByLists)) - 1)));
}

bool OperatorCall::isLarge() const {
    if (isProduct() && writes_.size() == 1) {
        return skipsProduct(reads_.end()[-2], reads_.back(), writes_.front());
    }
    const auto isLargeFloat = [](const at::Tensor& each) {
        return each.is_floating_point() && skipsLargeWork(each.numel());
    };
    return std::ranges::any_of(reads_, isLargeFloat) || std::ranges::any_of(writes_, isLargeFloat);
}

/// For the costly operators that allocate their own results. ATen allocates most others' before they get
/// here.
std::vector<c10::IValue> OperatorCall::allocateResults() const {
    const auto likeIfWanted = [this](size_t place, const at::Tensor& model) {
        return argument("output_mask").toBoolList().get(place) ? at::empty_like(model) : at::Tensor();
    };
    if (name_ == "native_dropout") {
        return {at::empty_like(tensor("input")), at::empty_like(tensor("input"), at::kBool)};
    }
    if (name_ == "native_dropout_backward") {
        return {at::empty_like(tensor("grad_output"))};
    }
    if (name_ == "native_layer_norm") {
        const at::Tensor input = tensor("input");
        std::vector<int64_t> rows = input.sizes().vec();
        std::fill_n(rows.rbegin(), argument("normalized_shape").toListRef().size(), 1);
        return {input.new_empty(input.sizes()), input.new_empty(rows), input.new_empty(rows)};
    }
    if (name_ == "native_layer_norm_backward") {
        const at::Tensor input = tensor("input");
        return {likeIfWanted(0, input.new_empty(input.sizes())), likeIfWanted(1, tensor("weight")),
                likeIfWanted(2, tensor("bias"))};
    }
    if (name_ == "convolution" && !argument("transposed").toBool()) {
        const at::Tensor input = tensor("input");
        const auto eachDim = [&](std::string_view setting) {
            std::vector<int64_t> values = argument(setting).toIntVector();
            values.resize(input.dim() - 2, values.front());
            return values;
        };
        const std::vector<int64_t> sizes =
            at::native::conv_output_size(input.sizes(), tensor("weight").sizes(), eachDim("padding"),
                                         eachDim("stride"), eachDim("dilation"));
        return {at::empty(sizes, input.options(), input.suggest_memory_format())};
    }
    if (name_ == "convolution_backward") {
        const at::Tensor gradient = tensor("grad_output");
        return {likeIfWanted(0, tensor("input")), likeIfWanted(1, tensor("weight")),
                likeIfWanted(2, gradient.new_empty({gradient.size(1)}))};
    }
    return {};
}

}  // namespace wavtune::simulated
