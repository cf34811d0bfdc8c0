#pragma once

#include <optional>

#include <ATen/core/function_schema.h>

#include "tests/stand_ins/accelerator/counts.h"

namespace wavtune::simulated {

/// A call of one of ATen's operators, and what CUDA's version of it does.
class OperatorCall {
public:
    OperatorCall(const c10::FunctionSchema& schema, c10::ArrayRef<c10::IValue> arguments);

    /// Without the namespace or the overload, such as "addmm".
    const std::string& name() const { return name_; }
    const std::vector<at::Tensor>& reads() const { return reads_; }
    const std::vector<at::Tensor>& writes() const { return writes_; }

    bool isProduct() const;

    /// `results` are the new tensors that it has returned.
    Cost cost(at::TensorList results) const;

    /// What to return if the work is to be left out, or nothing if it must be done.
    std::optional<std::vector<c10::IValue>> resultsIfSkipped() const;

private:
    const c10::IValue& argument(std::string_view name) const;
    at::Tensor tensor(std::string_view name) const;
    bool isOneOf(std::initializer_list<std::string_view> names) const;
    int64_t multiTensorLaunches() const;
    bool isLarge() const;
    std::vector<c10::IValue> allocateResults() const;

    const c10::FunctionSchema& schema_;
    std::vector<c10::IValue> arguments_;
    std::string name_;
    std::vector<at::Tensor> reads_;
    std::vector<at::Tensor> writes_;
};

/// The value with `change` applied to each defined tensor in it, be it a tensor or a list of them.
c10::IValue mapTensors(const c10::IValue& value, const std::function<at::Tensor(const at::Tensor&)>& change);
std::vector<at::Tensor> tensorsIn(const c10::IValue& value);

/// One large matrix does not make a product large, since a few rows times a layer's weights is little work.
bool skipsProduct(const at::Tensor& left, const at::Tensor& right, const at::Tensor& result);

}  // namespace wavtune::simulated
