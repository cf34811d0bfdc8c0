#include "core/speech/weights/tensor_file.h"
#include "tests/fuzz/fuzz_target.h"

namespace wavtune::test {
namespace {

/// What an index accepts must be readable: the read is where a wrong offset or stride would do harm.
void readFuzzedWeights(std::string_view bytes) {
    constexpr int64_t kMostValues = 4096;
    const auto weights = openWeightFile(fuzzFile("weights", bytes));
    for (const auto& [name, shape] : weights->shapes()) {
        if (const int64_t count = elementCount(shape); count <= kMostValues) {
            std::vector<float> values(count);
            try {
                weights->read(name, values);
            } catch (const InputError&) {
                // Not floats; the next may be.
            }
        }
    }
}

// The format is told by content, so the seeds decide which reader is explored.
const FuzzTarget kTorchFiles("torch", readFuzzedWeights);
const FuzzTarget kSafetensorsFiles("safetensors", readFuzzedWeights);

}  // namespace
}  // namespace wavtune::test
