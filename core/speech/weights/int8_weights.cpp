#include "core/speech/weights/int8_weights.h"

#include "core/base/format.h"
#include "core/speech/weights/safetensors.h"

namespace wavtune::speech {
namespace {

constexpr size_t kValuesPerStep = 64;
constexpr std::string_view kStepsSuffix = ".steps";

int64_t stepCountOf(const Shape& shape) {
    return static_cast<int64_t>((elementCount(shape) + kValuesPerStep - 1) / kValuesPerStep);
}

std::span<float> valuesOfStep(std::span<float> values, size_t step) {
    return values.subspan(step * kValuesPerStep,
                          std::min(kValuesPerStep, values.size() - step * kValuesPerStep));
}

/// The others are small, and the network is sensitive to them: biases, norms and the first convolution.
bool isWorthQuantising(const Shape& shape) {
    constexpr int64_t kFewestTerms = 16;
    return shape.size() > 1 && shape[0] > 1 && elementCount(shape) >= kFewestTerms * shape[0];
}

class DequantisedStore : public WeightStore {
public:
    DequantisedStore(std::unique_ptr<WeightStore> file, const fs::path& origin) : file_(std::move(file)) {
        for (const auto& [name, shape] : file_->shapes()) {
            if (name.ends_with(kStepsSuffix)) {
                continue;
            }
            const auto steps = file_->shapes().find(name + std::string(kStepsSuffix));
            if (isWorthQuantising(shape) &&
                (steps == file_->shapes().end() || steps->second != Shape{stepCountOf(shape)})) {
                throw InputError("{} is damaged: {:.200} lacks its steps; download or copy it again",
                                 origin.string(), printable(name));
            }
            shapes_[name] = shape;
        }
    }

    const std::map<std::string, Shape>& shapes() const override { return shapes_; }

    void read(const std::string& name, std::span<float> values) const override {
        file_->read(name, values);
        if (const Shape& shape = shapes_.at(name); isWorthQuantising(shape)) {
            std::vector<float> steps(stepCountOf(shape));
            file_->read(name + std::string(kStepsSuffix), steps);
            for (size_t i = 0; i < steps.size(); ++i) {
                const std::span<float> own = valuesOfStep(values, i);
                std::ranges::transform(own, own.begin(), std::bind_front(std::multiplies(), steps[i]));
            }
        }
    }

private:
    std::unique_ptr<WeightStore> file_;
    std::map<std::string, Shape> shapes_;
};

}  // namespace

void writeInt8Weights(const fs::path& file, const WeightStore& store) {
    std::vector<float> values;
    std::vector<float> steps;
    std::vector<TensorToWrite> tensors;
    for (const auto& tensor : store.shapes()) {
        const bool quantises = isWorthQuantising(tensor.second);
        const auto read = [&, quantises] {
            values.resize(elementCount(tensor.second));
            store.read(tensor.first, values);
            steps.resize(quantises ? stepCountOf(tensor.second) : 0);
            for (size_t i = 0; i < steps.size(); ++i) {
                steps[i] = roundToBytes(valuesOfStep(values, i));
            }
            return std::span<const float>(values);
        };
        tensors.push_back(
            {tensor.first, tensor.second, read, quantises ? ElementType::Int8 : ElementType::Float32});
        if (quantises) {
            tensors.push_back({tensor.first + std::string(kStepsSuffix), {stepCountOf(tensor.second)}, [&] {
                                   return std::span<const float>(steps);
                               }});
        }
    }
    writeSafetensors(file, tensors, kInt8Format);
}

std::unique_ptr<WeightStore> dequantised(std::unique_ptr<WeightStore> file, const fs::path& origin) {
    return std::make_unique<DequantisedStore>(std::move(file), origin);
}

}  // namespace wavtune::speech
