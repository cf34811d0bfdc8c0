// CTC on packed clips, in log space. A clip's states are its labels with a blank before, between and after.

#include "model/kernels/cuda/common.cuh"

namespace wavtune::cuda {

inline float impossible() {
    return __uint_as_float(0xFF800000U);  // Minus infinity.
}

inline float logSumExp(float first, float second, float third) {
    const float highest = fmaxf(first, fmaxf(second, third));
    const float base = highest == impossible() ? 0 : highest;
    return base + logf(expf(first - base) + expf(second - base) + expf(third - base));
}

inline Index classOf(const CtcArguments& a, const CtcClip& clip, Index state) {
    return state % 2 == 0 ? a.blank : a.labels[clip.firstLabel + state / 2];
}

/// A block fills one clip's alpha table, or where the grid's y is 1 its beta table. Beta is the alpha of the
/// clip with its frames and states reversed.
WAVTUNE_KERNEL ctcTables(const CtcArguments a) {
    const CtcClip clip = a.clips[blockIdx.x];
    const Index states = 2 * clip.labels + 1;
    const bool isReversed = blockIdx.y == 1;
    const Index onward = isReversed ? -1 : 1;
    float* table = (isReversed ? a.beta : a.alpha) + clip.firstCell;
    for (Index step = 0; step < clip.frames; ++step) {
        const Index frame = isReversed ? clip.frames - 1 - step : step;
        const float* logProbs = a.logProbs + (clip.firstFrame + frame) * a.classes;
        for (Index place = threadIdx.x; place < states; place += blockDim.x) {
            const Index state = isReversed ? states - 1 - place : place;
            const Index label = classOf(a, clip, state);
            float before = place < 2 ? 0 : impossible();
            if (step > 0) {
                const float* earlier = table + (frame - onward) * states + state;
                const bool maySkip = place >= 2 && label != classOf(a, clip, state - 2 * onward);
                before = logSumExp(earlier[0], place >= 1 ? earlier[-onward] : impossible(),
                                   maySkip ? earlier[-2 * onward] : impossible());
            }
            table[frame * states + state] = before + logProbs[label];
        }
        __syncthreads();
    }
    if (!isReversed && threadIdx.x == 0) {
        const float* last = table + clip.frames * states - 1;
        a.losses[blockIdx.x] = -logSumExp(last[0], states > 1 ? last[-1] : impossible(), impossible());
    }
}

/// A block takes one frame, by the grid's x, of one clip, by its y. The gradient for a class is minus the
/// share of the paths that pass through it.
WAVTUNE_KERNEL ctcGradient(const CtcArguments a) {
    const CtcClip clip = a.clips[blockIdx.y];
    const Index frame = blockIdx.x;
    if (frame >= clip.frames) {
        return;
    }
    const Index states = 2 * clip.labels + 1;
    const float* logProbs = a.logProbs + (clip.firstFrame + frame) * a.classes;
    float* gradients = a.logProbGradients + (clip.firstFrame + frame) * a.classes;
    const auto shareOf = [&](Index state) {
        const Index cell = clip.firstCell + frame * states + state;
        return expf(a.alpha[cell] + a.beta[cell] - logProbs[classOf(a, clip, state)] + a.losses[blockIdx.y]);
    };
    for (Index label = threadIdx.x; label < a.classes; label += blockDim.x) {
        gradients[label] = 0;
    }
    float blanks[] = {0};
    for (Index label = threadIdx.x; label <= clip.labels; label += blockDim.x) {
        blanks[0] += shareOf(2 * label);
    }
    sumOverBlock(blanks);  // Its barrier also puts the zeros before the sums below.
    const float scale = -a.lossGradients[blockIdx.y];
    for (Index label = threadIdx.x; label < clip.labels; label += blockDim.x) {
        atomicAdd(gradients + a.labels[clip.firstLabel + label], scale * shareOf(2 * label + 1));
    }
    if (threadIdx.x == 0) {
        atomicAdd(gradients + a.blank, scale * blanks[0]);
    }
}

}  // namespace wavtune::cuda
