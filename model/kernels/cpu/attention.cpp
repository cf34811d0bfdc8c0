#include <numeric>

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include "model/kernels/cpu/cpu_kernels.h"

namespace wavtune::cpu {
namespace {

/// Queries whose scores are held at once: memory stays linear in a clip's length, and the scores stay in
/// cache.
constexpr int64_t kQueryBlock = 128;

/// A block of queries in one head of one clip.
struct QueryBlock {
    int64_t task;  ///< counts the heads of all clips
    int64_t head;
    int64_t clipStart;  ///< frames into the micro-batch
    int64_t clipFrames;
    int64_t start;
    int64_t rows;

    // The head's part of [total frames, heads, head size], for the whole clip or for these queries.
    at::Tensor ofClip(const at::Tensor& tensor) const { return slice(tensor, clipStart, clipFrames); }
    at::Tensor ofQueries(const at::Tensor& tensor) const { return slice(tensor, start, rows); }

    /// `factor * left * right^T`, as [rows, clipFrames] with padded rows.
    at::Tensor product(const at::Tensor& left, const at::Tensor& right, double factor) const {
        const int64_t stride = (clipFrames + simd::kRowPadding - 1) / simd::kRowPadding * simd::kRowPadding;
        return at::empty({rows, stride}).narrow(1, 0, clipFrames).addmm_(left, right.t(), 0, factor);
    }

    DropoutMask maskOf(int64_t row, const Dropout& dropout) const {
        return Dropout{dropout.rate, dropout.key.with(head).with(start + row)}.mask();
    }

    at::Tensor slice(const at::Tensor& tensor, int64_t firstRow, int64_t rowCount) const {
        return tensor.as_strided(
            {rowCount, tensor.size(2)}, {tensor.stride(0), 1},
            tensor.storage_offset() + firstRow * tensor.stride(0) + head * tensor.size(2));
    }
};

float* rowOf(const at::Tensor& matrix, int64_t row) {
    return matrix.data_ptr<float>() + row * matrix.stride(0);
}

double scaleOf(const at::Tensor& queries) {
    return 1 / std::sqrt(static_cast<double>(queries.size(2)));
}

/// All blocks of one head of one clip go to one thread, in order, since they add to the same gradients.
template <class Work>
void forEachQueryBlock(const std::vector<int64_t>& frames, int64_t heads, Work work) {
    std::vector<int64_t> starts(frames.size());
    std::exclusive_scan(frames.begin(), frames.end(), starts.begin(), int64_t{0});
    const int64_t clips = std::ssize(frames);
    at::parallel_for(0, heads * clips, 1, [&](int64_t first, int64_t end) {
        const at::AutoDispatchBelowADInplaceOrView withoutAutograd;
        for (int64_t task = first; task < end; ++task) {
            const int64_t clip = task % clips;
            for (int64_t done = 0; done < frames[clip]; done += kQueryBlock) {
                work(QueryBlock{task, task / clips, starts[clip], frames[clip], starts[clip] + done,
                                std::min(kQueryBlock, frames[clip] - done)});
            }
        }
    });
}

/// RelativeAttention's term in the scores. A query needs only its products with the few embeddings.
struct DistanceTerm {
    at::Tensor distances;  ///< undefined if there is no such term
    int64_t left = 0;

    void addTo(const at::Tensor& scores, const QueryBlock& block, const at::Tensor& queries) const {
        const at::Tensor products = at::empty({block.rows, distances.size(0)})
                                        .addmm_(block.ofQueries(queries), distances.t(), 0, scaleOf(queries));
        forEachScore(block, scores, products, [](float& score, float product) { score += product; });
    }

    /// Adds to the gradients of the block's queries and of `distances`.
    void addGradients(const at::Tensor& scoreGradients, const QueryBlock& block, const at::Tensor& queries,
                      const at::Tensor& queryGradients, const at::Tensor& distanceGradients) const {
        const at::Tensor sums = at::zeros({block.rows, distances.size(0)});
        forEachScore(block, scoreGradients, sums, [](float gradient, float& sum) { sum += gradient; });
        block.ofQueries(queryGradients).addmm_(sums, distances, 1, scaleOf(queries));
        distanceGradients.addmm_(sums.t(), block.ofQueries(queries), 1, scaleOf(queries));
    }

    /// Calls `visit` with each of `scores`, and the entry for its distance in the same row of `byDistance`.
    template <class Visit>
    void forEachScore(const QueryBlock& block, const at::Tensor& scores, const at::Tensor& byDistance,
                      Visit visit) const {
        const int64_t last = distances.size(0) - 1;
        for (int64_t row = 0; row < block.rows; ++row) {
            float* own = rowOf(scores, row);
            float* entries = rowOf(byDistance, row);
            const int64_t firstKey = block.start - block.clipStart + row - left;
            int64_t key = 0;
            for (int64_t entry = std::max<int64_t>(0, -firstKey); key < block.clipFrames; ++entry) {
                // In a local, which the compiler can keep in a register.
                float value = entries[std::min(entry, last)];
                const int64_t end = entry >= last ? block.clipFrames : firstKey + entry + 1;
                for (; key < end; ++key) {
                    visit(own[key], value);
                }
                entries[std::min(entry, last)] = value;
            }
        }
    }
};

struct AttentionBackward {
    Tensors qkv;
    std::vector<int64_t> frames;
    Dropout dropout;
    at::Tensor output;
    at::Tensor logSumExp;  ///< [heads, total frames]
    DistanceTerm term;

    Tensors operator()(const at::Tensor& outputGradient) const {
        const at::Tensor queries = qkv[0].to(at::kFloat);
        const at::Tensor keys = qkv[1].to(at::kFloat);
        const at::Tensor values = qkv[2].to(at::kFloat);
        const at::Tensor incoming = outputGradient.to(at::kFloat).view(queries.sizes());
        const at::Tensor outputDots = (incoming * output).sum(2).t().contiguous();
        const at::Tensor gradients = at::empty({3, queries.size(0), queries.size(1), queries.size(2)});
        const Tensors parts = gradients.unbind();
        const double scale = scaleOf(queries);
        const bool hasTerm = term.distances.defined();
        // One sum for each task, so that the number of threads cannot change the total.
        const at::Tensor distanceGradients =
            hasTerm
                ? at::zeros({queries.size(1) * std::ssize(frames), term.distances.size(0), queries.size(2)})
                : at::Tensor();
        forEachQueryBlock(frames, queries.size(1), [&](const QueryBlock& block) {
            const at::Tensor scores = block.product(block.ofQueries(queries), block.ofClip(keys), scale);
            if (hasTerm) {
                term.addTo(scores, block, queries);
            }
            const at::Tensor gradient = block.product(block.ofQueries(incoming), block.ofClip(values), 1);
            const float* sums = rowOf(logSumExp, block.head) + block.start;
            const float* dots = rowOf(outputDots, block.head) + block.start;
            for (int64_t row = 0; row < block.rows; ++row) {
                simd::attentionGradient(rowOf(scores, row), rowOf(gradient, row), block.clipFrames, sums[row],
                                        dots[row], block.maskOf(row, dropout));
            }
            const int beta = block.start == block.clipStart ? 0 : 1;
            block.ofQueries(parts[0]).addmm_(gradient, block.ofClip(keys), 0, scale);
            block.ofClip(parts[1]).addmm_(gradient.t(), block.ofQueries(queries), beta, scale);
            block.ofClip(parts[2]).addmm_(scores.t(), block.ofQueries(incoming), beta);
            if (hasTerm) {
                term.addGradients(gradient, block, queries, parts[0], distanceGradients[block.task]);
            }
        });
        Tensors results = gradients.to(outputGradient.scalar_type()).unbind();
        if (hasTerm) {
            results.push_back(distanceGradients.sum(0));
        }
        return results;
    }
};

Differentiable attendWith(const DistanceTerm& term, const Attention& call) {
    const at::Tensor queries = call.qkv[0].to(at::kFloat);
    const at::Tensor keys = call.qkv[1].to(at::kFloat);
    const at::Tensor values = call.qkv[2].to(at::kFloat);
    at::Tensor output = at::empty(queries.sizes());
    const at::Tensor logSumExp = at::empty({queries.size(1), queries.size(0)});
    forEachQueryBlock(call.clips.frames, queries.size(1), [&](const QueryBlock& block) {
        const at::Tensor scores =
            block.product(block.ofQueries(queries), block.ofClip(keys), scaleOf(queries));
        if (term.distances.defined()) {
            term.addTo(scores, block, queries);
        }
        float* sums = rowOf(logSumExp, block.head) + block.start;
        for (int64_t row = 0; row < block.rows; ++row) {
            sums[row] =
                simd::attentionWeights(rowOf(scores, row), block.clipFrames, block.maskOf(row, call.dropout));
        }
        block.ofQueries(output).addmm_(scores, block.ofClip(values), 0);
    });
    output = output.to(call.qkv[0].scalar_type());
    return {output.flatten(1),
            AttentionBackward{call.qkv, call.clips.frames, call.dropout, output, logSumExp, term}};
}

}  // namespace

Differentiable attention(const Attention& call) {
    return attendWith({}, call);
}

Differentiable relativeAttention(const RelativeAttention& call) {
    return attendWith({call.distances, call.left}, call.attention);
}

}  // namespace wavtune::cpu
