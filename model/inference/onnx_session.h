#pragma once

#include <span>

#include "core/speech/network/model_config.h"

namespace wavtune::inference {

/// An exported graph in ONNX Runtime, whose library is loaded only now. It lasts as long as the process.
class OnnxSession {
public:
    OnnxSession(const fs::path& file, const speech::ModelConfig& config);

    /// The logits, of which CTC has so many frames. It takes one thread, and several may call it at once.
    std::vector<float> run(std::span<const float> input, int64_t frames) const;

private:
    /// Throws std::runtime_error if that function of the C interface fails.
    template <class... Arguments>
    void call(size_t function, Arguments... arguments) const;
    std::shared_ptr<void> tensorOver(std::span<const float> values, const std::vector<int64_t>& shape) const;

    const speech::ModelConfig& config_;
    void* const* functions_;
    void* session_ = nullptr;
    void* cpuMemory_ = nullptr;
};

}  // namespace wavtune::inference
