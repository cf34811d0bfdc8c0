#include "tests/stand_ins/accelerator/emulated_runtime.h"

#include <fstream>
#include <map>
#include <sstream>

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/temporary_files.h"
#include "tests/stand_ins/accelerator/attention.h"
#include "tests/stand_ins/accelerator/device.h"
#include "tests/stand_ins/accelerator/emulator.h"
#include "tests/stand_ins/accelerator/fault.h"

namespace wavtune::simulated {
namespace {

std::string contentOf(const std::filesystem::path& file) {
    return (std::ostringstream() << std::ifstream(file).rdbuf()).str();
}

std::string_view variableOr(const char* name, const char* fallback) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : fallback;
}

/// By kind of fault: a piece of the source, and what replaces it.
const std::map<std::string, std::pair<std::string, std::string>> kPlantedFaults = {
    {"kernel_syntax", {"ctcTables(", "ctcTables(("}},
    {"kernel_barrier", {"__syncthreads();", ""}},
    {"kernel_stray", {"return first_ < width_;", "return first_ <= width_;"}}};

std::string withPlantedFault(std::string source) {
    if (kPlantedFaults.contains(injectedFault.kind)) {
        const auto& [right, wrong] = kPlantedFaults.at(injectedFault.kind);
        if (const size_t place = source.find(right); place != std::string::npos) {
            source.replace(place, right.size(), wrong);
        }
    }
    return source;
}

class EmulatedRuntime : public GpuRuntime {
public:
    int architecture() const override {
        return std::stoi(std::string(variableOr("STAND_IN_NVML_CAPABILITY", "75")));
    }

    std::string target() const override {
        return command_ + builtins_ + (kPlantedFaults.contains(injectedFault.kind) ? injectedFault.kind : "");
    }

    std::string compile(const std::string& source) const override {
        const TemporaryFolder scratch;
        const fs::path folder = scratch.path();
        std::ofstream(folder / "kernel.cpp") << withPlantedFault(source);
        const std::string command = fmt::format("cd '{}' && {} 2> log", folder.string(), command_);
        TORCH_CHECK(std::system(command.c_str()) == 0, "it does not compile: ", contentOf(folder / "log"));
        return contentOf(folder / "kernel.so");
    }

    /// The file stays open, so that each library has a name of its own.
    void* load(const std::string& binary, const char* kernelName) override {
        const int file = memfd_create(kernelName, MFD_CLOEXEC);
        TORCH_CHECK(write(file, binary.data(), binary.size()) == std::ssize(binary),
                    "cannot hold the binary");
        void* library = dlopen(fmt::format("/proc/self/fd/{}", file).c_str(), RTLD_NOW);
        void* function = library != nullptr ? dlsym(library, kernelName) : nullptr;
        TORCH_CHECK(function != nullptr, dlerror());
        return function;
    }

    int residentBlocks(void* /*function*/, int /*threads*/) const override { return 6; }

    void launch(const KernelLaunch& launch) override {
        injectedFault.breakContextIf("kernel_address", "an illegal memory access was encountered");
        noteLaunch(launch.name, Work::Sweep, launch.reads, launch.writes);
        if (std::ranges::none_of(launch.writes,
                                 [](const at::Tensor& output) { return skipsLargeWork(output.numel()); })) {
            emulateLaunch(launch.function, launch.arguments, launch.argumentBytes, launch.grid,
                          launch.threads, order_);
        }
    }

    void synchronize() override { injectedFault.requireContext(); }

    at::Tensor attend(PackedAttention /*kernel*/, const Attention& call) const override {
        return attendToPackedClips(call);
    }

private:
    static constexpr const char* kBuiltins =
        WAVTUNE_SOURCE_DIR "/tests/stand_ins/accelerator/emulator_builtins.h";

    std::string builtins_ = contentOf(kBuiltins);
    const char* checks_ = dlsym(RTLD_DEFAULT, "__asan_init") == nullptr
                              ? ""
                              : "-g1 -fsanitize=address,alignment -fsanitize-undefined-trap-on-error";
    std::string command_ = fmt::format(
        "LD_PRELOAD= '{}' -std=c++20 -O2 -fno-strict-aliasing -fno-gnu-unique -shared -fPIC {} "
        "-DWAVTUNE_EMULATED -include '{}' kernel.cpp -o kernel.so",
        WAVTUNE_COMPILER, checks_, kBuiltins);
    ThreadOrder order_ =
        variableOr("SIMULATED_THREAD_ORDER", "") == "reversed" ? ThreadOrder::Reversed : ThreadOrder::Forward;
};

}  // namespace

std::unique_ptr<GpuRuntime> openEmulatedRuntime() {
    return std::make_unique<EmulatedRuntime>();
}

}  // namespace wavtune::simulated
