#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/network/initial_weights.h"
#include "core/weights/safetensors_writer.h"
#include "model/network/stage.h"

namespace wavtune {

enum class Trained { Nothing, AllButConvEncoder, Everything };

/// The stages that take part in an update or an evaluation, in order.
using StageList = std::vector<const Stage*>;

/// wav2vec2 for CTC, as a list of stages.
class Network {
public:
    Network(ModelConfig config, int64_t blank, c10::Device device, Trained trained);
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;

    void load(const InitialWeights& weights);
    void save(const fs::path& file) const;

    const ModelConfig& config() const { return config_; }
    c10::Device device() const { return stages_.front()->weights().device(); }

    StageList stages() const;
    /// Without the layers that LayerDrop skips in that update.
    StageList stagesOf(RandomKey updateKey) const;

private:
    ModelConfig config_;
    std::vector<std::unique_ptr<Stage>> stages_;
};

/// Fills a buffer that is laid out like a stage's weights, on any device, tensor by tensor.
void fillBuffer(const at::Tensor& buffer, const StageLayout& layout,
                const std::function<void(const TensorLayout&, std::span<float>)>& read);

/// Collects buffers that are laid out like a stage's weights, and writes their tensors as safetensors.
class BufferWriter {
public:
    /// `suffix` is appended to each tensor's name.
    void add(const at::Tensor& buffer, const StageLayout& layout, const std::string& suffix = "");
    void write(const fs::path& file) const { writeSafetensors(file, tensors_); }

private:
    std::vector<TensorToWrite> tensors_;
    at::Tensor onHost_;  ///< the tensor being written
};

}  // namespace wavtune
