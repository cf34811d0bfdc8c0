#include "model/inference/engine.h"

#include <map>

#include "core/base/activity.h"
#include "core/base/parallel.h"
#include "model/inference/attention.h"
#include "model/inference/clip_statistics.h"

namespace wavtune::inference {

using speech::graph::Value;

/// By node.
struct Engine::Clip {
    std::vector<int64_t> frames;
    std::map<Value, Matrix> stored;
    std::map<Value, speech::graph::Norm> foldedNorms;
};

Engine::Engine(speech::graph::Graph graph, config::Precision precision)
    : graph_(std::move(graph)),
      precision_(precision),
      weights_(graph_.size()),
      isStored_(graph_.size()),
      lastUse_(graph_.size()) {
    using namespace speech::graph;
    isStored_.front() = isStored_.back() = true;
    for (Value value = graph_.size(); value-- > 0;) {
        const auto& [operation, inputs, width] = graph_[value];
        const auto* conv = std::get_if<Conv>(&operation);
        const bool isWhole =
            std::holds_alternative<Attention>(operation) || std::holds_alternative<Mean>(operation);
        // With groups the taps are many, and the frames that two tiles share would be computed twice.
        const bool needsWhole =
            isWhole || (conv != nullptr && conv->groups > 1) ||
            (std::holds_alternative<ClipNorm>(operation) && firstConvAt(inputs[0]) == nullptr);
        isStored_[value] = isStored_[value] || isWhole;
        for (const Value input : inputs) {
            isStored_[input] = isStored_[input] || needsWhole || lastUse_[input] > 0;
            lastUse_[input] = std::max(lastUse_[input], isStored_[value] ? value : lastUse_[value]);
        }
    }
    forEachIndex(graph_.size(), [this](Value value) {
        Node& node = graph_[value];
        if (auto* conv = std::get_if<Conv>(&node.operation)) {
            const Node& input = graph_[node.inputs[0]];
            Floats weights = std::exchange(conv->weight, {})();
            if (firstConvAt(value) != nullptr) {
                conv->weight = [weights] { return weights; };  // Each clip's statistics need them.
            }
            weights_[value].emplace(
                productShapeOf(*conv, input.width, node.width, precision_), weights, conv->bias,
                conv->taps.kernel == 1 ? std::get_if<LayerNorm>(&input.operation) : nullptr);
            noteProgress();
        }
    });
}

const speech::graph::Conv* Engine::firstConvAt(Value value) const {
    const auto* conv = std::get_if<speech::graph::Conv>(&graph_[value].operation);
    return conv != nullptr && graph_[value].inputs[0] == 0 && graph_[0].width == 1 ? conv : nullptr;
}

std::unique_ptr<Stream> Engine::open(const Clip& clip, Value value, FrameRange range) const {
    if (const auto stored = clip.stored.find(value); stored != clip.stored.end()) {
        return streamOf(stored->second);
    }
    const speech::graph::Node& node = graph_[value];
    const Value first = node.inputs[0];
    if (const auto* conv = std::get_if<speech::graph::Conv>(&node.operation)) {
        const int64_t frames = clip.frames[first];
        return streamConv(conv->taps, *weights_[value], range,
                          open(clip, first, inputRangeOf(conv->taps, range, frames)), frames);
    }
    if (const auto norm = clip.foldedNorms.find(value); norm != clip.foldedNorms.end()) {
        return streamScaled(norm->second, open(clip, first, range));
    }
    Streams inputs;
    for (const Value input : node.inputs) {
        inputs.push_back(open(clip, input, range));
    }
    return streamByFrame(node, std::move(inputs));
}

Matrix Engine::compute(const Clip& clip, Value value, int64_t threads) const {
    const auto& [operation, inputs, width] = graph_[value];
    if (const auto* attention = std::get_if<speech::graph::Attention>(&operation)) {
        return attend(*attention, clip.stored.at(inputs[0]),
                      inputs.size() > 1 ? &clip.stored.at(inputs[1]) : nullptr, precision_);
    }
    Matrix output(clip.frames[value], width);
    if (std::holds_alternative<speech::graph::Mean>(operation)) {
        std::ranges::copy(ClipStatistics(clip.stored.at(inputs[0])).means, output.row(0));
        return output;
    }
    const int64_t rows = tileRowsFor(output.frames, threads);
    forEachIndex(divideUp(output.frames, rows), [&](size_t tile) {
        const int64_t first = static_cast<int64_t>(tile) * rows;
        const FrameRange range{first, std::min(first + rows, output.frames)};
        const std::unique_ptr<Stream> stream = open(clip, value, range);
        for (int64_t frame = range.first; frame < range.end; ++frame) {
            std::copy_n(stream->at(frame), output.width, output.row(frame));
        }
    });
    return output;
}

std::vector<float> Engine::run(std::span<const float> input, int64_t threads) const {
    using namespace speech::graph;
    Clip clip{.frames = {std::ssize(input) / graph_[0].width}};
    std::ranges::copy(input,
                      clip.stored.try_emplace(0, clip.frames[0], graph_[0].width).first->second.row(0));
    for (Value value = 1; value < graph_.size(); ++value) {
        const auto& [operation, inputs, width] = graph_[value];
        const auto* conv = std::get_if<Conv>(&operation);
        const int64_t frames = std::holds_alternative<Mean>(operation) ? 1 : clip.frames[inputs[0]];
        clip.frames.push_back(conv != nullptr ? conv->taps.countIn(frames) : frames);
        if (const auto* norm = std::get_if<ClipNorm>(&operation)) {
            const Conv* first = firstConvAt(inputs[0]);
            clip.foldedNorms[value] = (first != nullptr ? ClipStatistics(*first, clip.stored.at(0))
                                                        : ClipStatistics(clip.stored.at(inputs[0])))
                                          .fold(*norm);
        }
        if (isStored_[value]) {
            Matrix computed = compute(clip, value, threads);
            std::erase_if(clip.stored, [&](const auto& entry) { return lastUse_[entry.first] <= value; });
            clip.stored[value] = std::move(computed);
            noteProgress();
        }
    }
    const Matrix& logits = clip.stored.rbegin()->second;
    return {logits.row(0), logits.row(logits.frames)};
}

}  // namespace wavtune::inference
