#include "tests/stand_ins/accelerator/counts.h"

#include <fstream>
#include <map>
#include <mutex>

#include "tests/stand_ins/accelerator/device.h"
#include "tests/stand_ins/accelerator/streams.h"

namespace wavtune::simulated {
namespace {

std::mutex costsMutex;
std::map<std::string, Cost> costsByName;
Cost totalCost;

std::string jsonMembersOf(const Cost& cost) {
    return c10::str(R"("kernels": )", cost.kernels, R"(, "bytes": )", cost.bytes, R"(, "waits": )",
                    cost.waits);
}

}  // namespace

void addCost(std::string_view name, const Cost& cost) {
    const std::scoped_lock lock(costsMutex);
    for (Cost* sum : {&costsByName[std::string(name)], &totalCost}) {
        sum->kernels += cost.kernels;
        sum->bytes += cost.bytes;
        sum->waits += cost.waits;
    }
}

int64_t deviceBytesOf(at::TensorList tensors) {
    int64_t total = 0;
    for (const at::Tensor& tensor : tensors) {
        if (tensor.defined() && !tensor.is_cpu()) {
            int64_t bytes = tensor.element_size();
            for (int64_t dim = 0; dim < tensor.dim(); ++dim) {
                bytes *= tensor.stride(dim) != 0 ? tensor.size(dim) : 1;
            }
            const ByteRange range = rangeOf(tensor);
            total += std::min(bytes, static_cast<int64_t>(range.end - range.begin));
        }
    }
    return total;
}

void noteLaunch(std::string_view name, Work work, at::TensorList reads, at::TensorList writes) {
    enqueue(name, currentStream(), reads, writes);
    addCost(name,
            {.kernels = 1, .bytes = work == Work::Sweep ? deviceBytesOf(reads) + deviceBytesOf(writes) : 0});
}

void writeCounts() {
    const char* path = std::getenv("SIMULATED_COUNTS");
    if (path == nullptr) {
        return;
    }
    const std::scoped_lock lock(costsMutex);
    std::ofstream file(path);
    file << '{' << jsonMembersOf(totalCost) << R"(, "operators": {)";
    for (const char* separator = ""; const auto& [name, cost] : costsByName) {
        file << std::exchange(separator, ",") << "\n\"" << name << "\": {" << jsonMembersOf(cost) << '}';
    }
    file << "}}\n";
}

}  // namespace wavtune::simulated
