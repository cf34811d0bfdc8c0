#include "model/engine/adamw.h"

#include <ATen/ATen.h>

#include "core/base/error.h"

namespace wavtune {
namespace {

constexpr const char* kMeanSuffix = ".exp_avg";
constexpr const char* kMeanSquareSuffix = ".exp_avg_sq";

}  // namespace

AdamW::AdamW(const Network& network, const Options& options)
    : beta1_(options.number("adam_beta1")),
      beta2_(options.number("adam_beta2")),
      epsilon_(options.number("adam_epsilon")),
      weightDecay_(options.number("weight_decay")),
      maxNorm_(options.number("max_grad_norm")) {
    for (const Stage* stage : network.stages()) {
        State& state = states_.emplace_back(State{stage});
        if (stage->trainable()) {
            state.mean = at::zeros_like(stage->weights());
            state.meanSquare = at::zeros_like(stage->weights());
        }
    }
}

double AdamW::step(const StageList& stages, double divisor, double learningRate) {
    std::vector<State*> updated;
    std::vector<at::Tensor> blockNorms;
    for (State& state : states_) {
        if (state.stage->trainable() && std::ranges::count(stages, state.stage) > 0) {
            updated.push_back(&state);
            // By blocks, because one fp32 sum of millions of squares loses digits, and runs on one thread.
            blockNorms.push_back(
                at::linalg_vector_norm(state.stage->gradients().view({-1, kBufferBlock}), 2, 1));
        }
    }
    const double norm = at::cat(blockNorms).to(at::kDouble).norm().item<double>() / divisor;
    if (std::isfinite(norm)) {
        const double clipping = maxNorm_ > 0 ? std::min(1.0, maxNorm_ / (norm + 1e-6)) : 1;
        for (State* state : updated) {
            ++state->steps;
        }
        apply(updated, divisor / clipping, learningRate, /*decayed=*/true);
        apply(updated, divisor / clipping, learningRate, /*decayed=*/false);
    }
    for (const State* state : updated) {
        state->stage->gradients().zero_();
    }
    return norm;
}

void AdamW::apply(const std::vector<State*>& states, double divisor, double learningRate,
                  bool decayed) const {
    std::vector<at::Tensor> weights;
    std::vector<at::Tensor> gradients;
    std::vector<at::Tensor> means;
    std::vector<at::Tensor> meanSquares;
    std::vector<at::Tensor> steps;
    const at::TensorOptions onDevice = states.front()->mean.options();
    for (const State* state : states) {
        const StageLayout& layout = state->stage->layout();
        const auto range = [&](const at::Tensor& buffer) {
            return decayed ? buffer.slice(0, 0, layout.decayedSize) : buffer.slice(0, layout.decayedSize);
        };
        weights.push_back(range(state->stage->weights()));
        gradients.push_back(range(state->stage->gradients()));
        means.push_back(range(state->mean));
        meanSquares.push_back(range(state->meanSquare));
        steps.push_back(at::full({}, state->steps, onDevice));
    }
    at::_fused_adamw_(weights, gradients, means, meanSquares, {}, steps, learningRate, beta1_, beta2_,
                      decayed ? weightDecay_ : 0, epsilon_, /*amsgrad=*/false, /*maximize=*/false,
                      /*grad_scale=*/at::full({}, divisor, onDevice));
}

std::vector<int64_t> AdamW::stepCounts() const {
    std::vector<int64_t> counts(states_.size());
    std::ranges::transform(states_, counts.begin(), &State::steps);
    return counts;
}

int64_t AdamW::bytes() const {
    size_t total = 0;
    for (const State& state : states_) {
        total += state.mean.defined() ? state.mean.nbytes() + state.meanSquare.nbytes() : 0;
    }
    return static_cast<int64_t>(total);
}

void AdamW::save(const fs::path& file) const {
    BufferWriter writer;
    for (const State& state : states_) {
        if (state.mean.defined()) {
            writer.add(state.mean, state.stage->layout(), kMeanSuffix);
            writer.add(state.meanSquare, state.stage->layout(), kMeanSquareSuffix);
        }
    }
    writer.write(file);
}

void AdamW::load(const fs::path& file, const std::vector<int64_t>& stepCounts) {
    if (stepCounts.size() != states_.size()) {
        throw InputError("{} belongs to a model with another number of layers", file.string());
    }
    const auto store = openWeightFile(file);
    const auto reader = [&store](const char* suffix) {
        return [&store, suffix](const TensorLayout& tensor, std::span<float> values) {
            // A tensor that was frozen or absent until now starts from zero moments.
            if (store->shapes().contains(tensor.name + suffix)) {
                store->read(tensor.name + suffix, values);
            }
        };
    };
    for (size_t i = 0; i < states_.size(); ++i) {
        State& state = states_[i];
        if (state.mean.defined()) {
            state.steps = stepCounts[i];
            fillBuffer(state.mean, state.stage->layout(), reader(kMeanSuffix));
            fillBuffer(state.meanSquare, state.stage->layout(), reader(kMeanSquareSuffix));
        }
    }
}

}  // namespace wavtune
