#include "model/kernels/cuda/programs.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "core/base/activity.h"
#include "cuda_sources.h"
#include "model/kernels/cuda/arguments.h"

namespace wavtune::cuda {
namespace {

constexpr int64_t kMostBinaryBytes = 64 * kMiB;
constexpr size_t kHashLength = 16;

std::string hashOf(std::string_view bytes) {
    return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

/// A file holds a binary behind its hash, since a damaged one could crash the driver. Empty if there is none.
std::string readBinary(const fs::path& file) {
    try {
        const std::string stored = readFile(file, kMostBinaryBytes);
        std::string binary = stored.substr(kHashLength);
        return stored.starts_with(hashOf(binary)) ? binary : "";
    } catch (const std::exception&) {
        return {};
    }
}

void storeBinary(const fs::path& file, const std::string& binary) {
    try {
        fs::create_directories(file.parent_path());
        writeFileAtomically(file, hashOf(binary) + binary);
    } catch (const std::exception&) {
        // A cache that cannot be written only costs the next run a few seconds.
    }
}

}  // namespace

std::string Program::source() const {
    const char* value = type == at::kFloat ? "float" : type == at::kBFloat16 ? "Bf16" : "Fp16";
    return fmt::format("#define WAVTUNE_VALUE {}\n#define WAVTUNE_PACK {}\n{}{}", value, pack, kCudaHeaders,
                       std::ranges::find(kCudaFiles, file, &CudaFile::name)->text);
}

std::vector<Program> everyProgram() {
    std::vector<Program> programs;
    for (const CudaFile& file : kCudaFiles) {
        for (const at::ScalarType type : {at::kFloat, at::kBFloat16, at::kHalf}) {
            // CTC is always in fp32, and neither it nor AdamW is a sweep over rows.
            if (file.name != "ctc_loss" || type == at::kFloat) {
                programs.push_back({file.name, type, 1});
            }
            if (file.name != "ctc_loss" && file.name != "adamw") {
                programs.push_back({file.name, type, kWidePack});
            }
        }
    }
    return programs;
}

void* ProgramCache::function(const Program& program, const char* kernelName) {
    void*& loaded = functions_[{program, kernelName}];
    if (loaded == nullptr) {
        loaded = runtime_.load(binaryOf(program), kernelName);
    }
    return loaded;
}

const std::string& ProgramCache::binaryOf(const Program& program) {
    std::string& binary = binaries_[program];
    if (!binary.empty()) {
        return binary;
    }
    const std::string source = program.source();
    const fs::path file = folder_ / fmt::format("{}-{}", program.file, hashOf(runtime_.target() + source));
    binary = readBinary(file);
    if (binary.empty()) {
        binary = runtime_.compile(source);
        noteProgress();
        storeBinary(file, binary);
    }
    return binary;
}

}  // namespace wavtune::cuda
