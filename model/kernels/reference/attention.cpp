#include <numeric>

#include <ATen/ATen.h>

#include "model/kernels/reference/reference.h"
#include "model/kernels/upload.h"

namespace wavtune {

/// Packed clips, rearranged as a few batches. The clips of a batch are padded to one length.
struct PaddedClips {
    std::vector<int64_t> lengths;  ///< by batch, in frames
    std::vector<int64_t> rows;     ///< by batch: its clips times its length
    at::Tensor sources;            ///< [all rows]: the packed frame that each copies
    at::Tensor places;             ///< [total frames]: the row of each
    at::Tensor keyBias;            ///< [all rows]: minus infinity for padding, else 0
};

namespace reference {
namespace {

/// A batch takes the clips down to this share of its longest. So lengths of 1 to 30 s make at most 12.
constexpr double kLeastShareOfBatch = 0.75;
/// The memory-efficient kernel takes a bias only in rows of a multiple of this.
constexpr int64_t kLengthMultiple = 8;

PaddedClips padClips(const std::vector<int64_t>& frames, c10::Device device) {
    std::vector<int64_t> starts(frames.size());
    std::exclusive_scan(frames.begin(), frames.end(), starts.begin(), int64_t{0});
    std::vector<size_t> order(frames.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&frames](size_t clip) { return frames[clip]; });

    PaddedClips padded;
    std::vector<int64_t> sources;
    std::vector<int64_t> places(starts.back() + frames.back());
    std::vector<float> keyBias;
    double shortestOfBatch = INFINITY;
    for (const size_t clip : order) {
        if (const auto length = static_cast<double>(frames[clip]); length < shortestOfBatch) {
            shortestOfBatch = kLeastShareOfBatch * length;
            padded.lengths.push_back((frames[clip] + kLengthMultiple - 1) / kLengthMultiple *
                                     kLengthMultiple);
            padded.rows.push_back(0);
        }
        padded.rows.back() += padded.lengths.back();
        std::iota(&places[starts[clip]], &places[starts[clip]] + frames[clip], std::ssize(sources));
        for (int64_t frame = 0; frame < padded.lengths.back(); ++frame) {
            sources.push_back(starts[clip] + frame % frames[clip]);
            keyBias.push_back(frame < frames[clip] ? 0 : -INFINITY);
        }
    }
    padded.sources = upload(sources, device);
    padded.places = upload(places, device);
    padded.keyBias = upload(keyBias, device);
    return padded;
}

/// Each of `qkv` is [clips * length, heads, head size]; the result is [clips * length, hidden size].
at::Tensor attendToBatch(const Tensors& qkv, int64_t length, const at::Tensor& bias, double dropoutRate) {
    const auto byHead = [&](size_t part) { return qkv[part].unflatten(0, {-1, length}).transpose(1, 2); };
    return at::scaled_dot_product_attention(byHead(0), byHead(1), byHead(2), bias, dropoutRate)
        .transpose(1, 2)
        .reshape({qkv[0].size(0), -1});
}

/// Cuts Q, K and V into batches of so many rows, has `attend` go through them, and joins its results.
template <class Attend>
at::Tensor attendByBatch(const Tensors& qkv, const std::vector<int64_t>& rows, const Dropout& dropout,
                         Attend attend) {
    if (dropout.rate > 0) {
        seedDevice(qkv[0].device(), dropout.key);
    }
    // A CPU's attention is slow in half precision, even where its matmuls are not.
    const auto batchesOf = [&](size_t part) {
        return (qkv[part].is_cpu() ? qkv[part].to(at::kFloat) : qkv[part]).split_with_sizes(rows);
    };
    const std::array batches = {batchesOf(0), batchesOf(1), batchesOf(2)};
    Tensors outputs;
    for (size_t i = 0; i < rows.size(); ++i) {
        outputs.push_back(attend(i, Tensors{batches[0][i], batches[1][i], batches[2][i]}));
    }
    return at::cat(outputs).to(qkv[0].scalar_type());
}

std::shared_ptr<const PaddedClips> paddedClipsOf(const Attention& call) {
    if (!call.clips.padded) {
        call.clips.padded = std::make_shared<PaddedClips>(padClips(call.clips.frames, call.qkv[0].device()));
    }
    return call.clips.padded;
}

/// [clips, heads, length, length] in fp32, for a batch's queries, [clips * length, heads, head size].
at::Tensor biasByDistance(const at::Tensor& queries, int64_t length, const at::Tensor& distances,
                          int64_t left) {
    const at::Tensor products =
        queries.matmul((distances / std::sqrt(queries.size(2))).t().to(queries.scalar_type()))
            .to(at::kFloat)
            .unflatten(0, {-1, length})
            .transpose(1, 2);
    const at::Tensor frames = at::arange(length, queries.options().dtype(at::kLong));
    const at::Tensor rows = (frames + left - frames.unsqueeze(1)).clamp_(0, distances.size(0) - 1);
    return products.gather(3, rows.expand({products.size(0), products.size(1), length, length}));
}

}  // namespace

Differentiable attention(const Attention& call) {
    const PaddedClips& padded = *paddedClipsOf(call);
    Tensors qkv;
    for (const at::Tensor& part : call.qkv) {
        qkv.push_back(part.index_select(0, padded.sources));
    }
    Differentiable batched = traceWithAutograd(qkv, [&](const Tensors& traced) {
        const Tensors biases = padded.keyBias.split_with_sizes(padded.rows);
        const auto attend = [&](size_t i, const Tensors& batch) {
            const at::Tensor bias = biases[i].to(batch[0].scalar_type()).view({-1, 1, 1, padded.lengths[i]});
            return attendToBatch(batch, padded.lengths[i], bias, call.dropout.rate);
        };
        return attendByBatch(traced, padded.rows, call.dropout, attend).index_select(0, padded.places);
    });
    // The padding's gradients are zero.
    return {batched.output,
            [backward = std::move(batched.backward), places = padded.places](const at::Tensor& gradient) {
                Tensors gradients = backward(gradient);
                for (at::Tensor& part : gradients) {
                    part = part.index_select(0, places);
                }
                return gradients;
            }};
}

Differentiable relativeAttention(const RelativeAttention& call) {
    Tensors inputs = call.attention.qkv;
    inputs.push_back(call.distances);
    const auto trace = [inputs, padded = paddedClipsOf(call.attention), dropout = call.attention.dropout,
                        left = call.left](bool recordsGraph) {
        const c10::AutoGradMode mode(recordsGraph);
        return traceWithAutograd(inputs, [&](const Tensors& traced) {
            Tensors qkv;
            for (size_t part = 0; part < 3; ++part) {
                qkv.push_back(traced[part].index_select(0, padded->sources));
            }
            const Tensors keyBiases = padded->keyBias.split_with_sizes(padded->rows);
            const auto attend = [&](size_t i, const Tensors& batch) {
                const int64_t length = padded->lengths[i];
                const at::Tensor bias = biasByDistance(batch[0], length, traced.back(), left)
                                            .add_(keyBiases[i].view({-1, 1, 1, length}))
                                            .to(batch[0].scalar_type());
                return attendToBatch(batch, length, bias, dropout.rate);
            };
            return attendByBatch(qkv, padded->rows, dropout, attend).index_select(0, padded->places);
        });
    };
    // ATen may choose another kernel, with other dropout masks, for a call that records no graph.
    return {trace(/*recordsGraph=*/call.attention.dropout.rate > 0).output,
            [trace](const at::Tensor& gradient) { return trace(/*recordsGraph=*/true).backward(gradient); }};
}

at::Tensor attentionWithBias(const Attention& call, const at::Tensor& gates, const at::Tensor& byDistance) {
    const Tensors gatesByClip = gates.split_with_sizes(call.clips.frames, 1);
    const at::Tensor table = byDistance.contiguous();
    const int64_t longest = call.clips.longest();
    return attendByBatch(call.qkv, call.clips.frames, call.dropout, [&](size_t i, const Tensors& clip) {
        const int64_t frames = call.clips.frames[i];
        // A window that slides over the distances gives the queries' rows, the last one's first.
        const at::Tensor rows =
            table.narrow(1, longest - frames, 2 * frames - 1).unfold(1, frames, 1).flip(1);
        const at::Tensor bias = (rows * gatesByClip[i].unsqueeze(2)).to(clip[0].scalar_type()).contiguous();
        return attendToBatch(clip, frames, bias.unsqueeze(0), call.dropout.rate);
    });
}

}  // namespace reference
}  // namespace wavtune
