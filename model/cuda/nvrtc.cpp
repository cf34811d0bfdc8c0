#include "model/cuda/nvrtc.h"

#include <array>
#include <vector>

#include <ATen/DynamicLibrary.h>
#include <c10/util/ScopeExit.h>
#include <cuda_runtime_api.h>
#include <fmt/format.h>
#include <nvrtc.h>

#define WAVTUNE_NVRTC(name) reinterpret_cast<decltype(&(name))>(nvrtcLibrary().sym(#name))

namespace wavtune {
namespace {

/// Flushing subnormal numbers to zero spares GELU the instructions that guard against them.
constexpr std::array kNvrtcOptions = {"--std=c++20", "--device-as-default-execution-space", "--ftz=true",
                                      "--ptxas-options=--verbose"};

/// Opened by ATen, whose search path holds the wheels' folders.
at::DynamicLibrary& nvrtcLibrary() {
    static at::DynamicLibrary library(fmt::format("libnvrtc.so.{}", CUDART_VERSION / 1000).c_str(), nullptr,
                                      /*leak_handle=*/true);
    return library;
}

/// Gives its version.
std::string loadNvrtc() {
    int major = 0;
    int minor = 0;
    WAVTUNE_NVRTC(nvrtcVersion)(&major, &minor);
    // NVRTC opens this by name, and so finds it only where a toolkit is installed, or once it is loaded.
    static const at::DynamicLibrary builtins(fmt::format("libnvrtc-builtins.so.{}.{}", major, minor).c_str(),
                                             nullptr, /*leak_handle=*/true);
    return fmt::format("{}.{}", major, minor);
}

}  // namespace

std::string describeNvrtc() {
    return fmt::format("NVRTC {} {}", loadNvrtc(), fmt::join(kNvrtcOptions, " "));
}

}  // namespace wavtune

void wavtuneCompileCuda(const std::string& source, int architecture, wavtune::Compiled& result) {
    using wavtune::nvrtcLibrary;
    wavtune::loadNvrtc();
    nvrtcProgram program = nullptr;
    TORCH_CHECK(WAVTUNE_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), nullptr, 0, nullptr, nullptr) ==
                    NVRTC_SUCCESS,
                "NVRTC cannot start");
    const auto destroy = c10::make_scope_exit([&program] { WAVTUNE_NVRTC(nvrtcDestroyProgram)(&program); });
    const auto fetch = [program](auto getSize, auto get) {
        size_t size = 0;
        getSize(program, &size);
        std::string bytes(size, '\0');
        get(program, bytes.data());
        return bytes;
    };
    const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
    std::vector options(wavtune::kNvrtcOptions.begin(), wavtune::kNvrtcOptions.end());
    options.push_back(target.c_str());
    const nvrtcResult status =
        WAVTUNE_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(options.size()), options.data());
    result.log = fetch(WAVTUNE_NVRTC(nvrtcGetProgramLogSize), WAVTUNE_NVRTC(nvrtcGetProgramLog));
    std::erase(result.log, '\0');
    TORCH_CHECK(status == NVRTC_SUCCESS, "it does not compile: ", result.log);
    result.cubin = fetch(WAVTUNE_NVRTC(nvrtcGetCUBINSize), WAVTUNE_NVRTC(nvrtcGetCUBIN));
}
