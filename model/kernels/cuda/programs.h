#pragma once

#include <map>
#include <string_view>

#include "core/base/files.h"
#include "model/kernels/cuda/gpu_runtime.h"

namespace wavtune::cuda {

/// One of this folder's `.cu` files, as it is compiled for one compute dtype and one pack.
struct Program {
    std::string_view file;  ///< without the extension
    at::ScalarType type = at::kFloat;
    int pack = 1;

    auto operator<=>(const Program&) const = default;  // NOLINT(modernize-use-nullptr)

    /// With the headers that it includes, so that it stands alone.
    std::string source() const;
};

/// Every combination of file, compute dtype and pack that a run can ask for.
std::vector<Program> everyProgram();

/// Compiles each program when it is first needed, and keeps the binaries in `folder` for later runs.
class ProgramCache {
public:
    ProgramCache(GpuRuntime& runtime, fs::path folder) : runtime_(runtime), folder_(std::move(folder)) {}

    GpuRuntime& runtime() const { return runtime_; }
    void* function(const Program& program, const char* kernelName);

private:
    const std::string& binaryOf(const Program& program);

    GpuRuntime& runtime_;
    fs::path folder_;
    std::map<Program, std::string> binaries_;
    std::map<std::pair<Program, std::string_view>, void*> functions_;
};

}  // namespace wavtune::cuda
