#include "model/inference/onnx_session.h"

#include <dlfcn.h>

#include "core/base/error.h"
#include "core/platform/libtorch/libtorch.h"
#include "core/speech/onnx/onnx_writer.h"

namespace wavtune::inference {
namespace {

/// Places in `OrtApi`, a table of functions that only ever grows at its end. The wheel has no header.
enum OrtFunction : size_t {
    kGetErrorMessage = 2,
    kCreateEnv = 3,
    kCreateSession = 7,
    kRun = 9,
    kCreateSessionOptions = 10,
    kSetIntraOpNumThreads = 24,
    kCreateTensorWithData = 49,
    kCreateCpuMemoryInfo = 69,
    kReleaseValue = 96,
};
constexpr uint32_t kOrtApiVersion = 1;
constexpr int kOrtLogsErrors = 3;
constexpr int kOrtFloat = 1;

void* const* loadOnnxRuntime() {
    struct ApiBase {
        void* const* (*getApi)(uint32_t version);
    };
    setenv("ORT_DISABLE_TELEMETRY", "1", /*overwrite=*/1);
    void* library = dlopen(platform::requireOnnxRuntime().c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = library != nullptr ? dlsym(library, "OrtGetApiBase") : nullptr;
    if (entry == nullptr) {
        throw InputError("ONNX Runtime does not load ({}); install it again", dlerror());
    }
    return reinterpret_cast<const ApiBase* (*)()>(entry)()->getApi(kOrtApiVersion);
}

}  // namespace

template <class... Arguments>
void OnnxSession::call(size_t function, Arguments... arguments) const {
    if (void* status = reinterpret_cast<void* (*)(Arguments...)>(functions_[function])(arguments...)) {
        throw std::runtime_error(
            reinterpret_cast<const char* (*)(void*)>(functions_[kGetErrorMessage])(status));
    }
}

OnnxSession::OnnxSession(const fs::path& file, const speech::ModelConfig& config)
    : config_(config), functions_(loadOnnxRuntime()) {
    void* environment = nullptr;
    void* options = nullptr;
    call(kCreateEnv, kOrtLogsErrors, "wavtune", &environment);
    call(kCreateSessionOptions, &options);
    call(kSetIntraOpNumThreads, options, 1);
    call(kCreateSession, environment, file.c_str(), options, &session_);
    call(kCreateCpuMemoryInfo, /*allocator=*/0, /*memory=*/0, &cpuMemory_);
}

std::shared_ptr<void> OnnxSession::tensorOver(std::span<const float> values,
                                              const std::vector<int64_t>& shape) const {
    void* tensor = nullptr;
    call(kCreateTensorWithData, cpuMemory_, values.data(), values.size_bytes(), shape.data(), shape.size(),
         kOrtFloat, &tensor);
    return {tensor, reinterpret_cast<void (*)(void*)>(functions_[kReleaseValue])};
}

std::vector<float> OnnxSession::run(std::span<const float> input, int64_t frames) const {
    using Sizes = std::vector<int64_t>;
    const bool pools = config_.task->poolsFrames;
    std::vector<float> logits((pools ? 1 : frames) * config_.classes);
    const std::shared_ptr<void> given =
        tensorOver(input, config_.takesSamples()
                              ? Sizes{1, std::ssize(input)}
                              : Sizes{1, std::ssize(input) / config_.featureSize, config_.featureSize});
    const std::shared_ptr<void> wanted =
        tensorOver(logits, pools ? Sizes{1, config_.classes} : Sizes{1, frames, config_.classes});
    const char* inputName = config_.takesSamples() ? speech::kOnnxSamples : speech::kOnnxFeatures;
    void* inputValue = given.get();
    void* outputValue = wanted.get();
    call(kRun, session_, /*options=*/nullptr, &inputName, &inputValue, size_t{1}, &speech::kOnnxLogits,
         size_t{1}, &outputValue);
    return logits;
}

}  // namespace wavtune::inference
