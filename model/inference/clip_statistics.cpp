#include "model/inference/clip_statistics.h"

#include <cmath>
#include <numeric>

namespace wavtune::inference {

ClipStatistics::ClipStatistics(const Matrix& values) : means(values.width), variances(values.width) {
    const double share = 1 / static_cast<double>(values.frames);
    for (int64_t frame = 0; frame < values.frames; ++frame) {
        for (int64_t channel = 0; channel < values.width; ++channel) {
            const double value = values.row(frame)[channel];
            means[channel] += share * value;
            variances[channel] += share * value * value;
        }
    }
    for (int64_t channel = 0; channel < values.width; ++channel) {
        variances[channel] -= means[channel] * means[channel];
    }
}

ClipStatistics::ClipStatistics(const speech::graph::Conv& conv, const Matrix& input) {
    const int64_t size = conv.taps.kernel * input.width;
    const int64_t windows = conv.taps.countIn(input.frames);
    const double share = 1 / static_cast<double>(windows);
    std::vector<double> mean(size);
    std::vector<double> moments(size * size);
    for (int64_t i = 0; i < windows; ++i) {
        const float* window = input.row(i * conv.taps.stride);
        for (int64_t row = 0; row < size; ++row) {
            mean[row] += share * window[row];
            for (int64_t column = 0; column < size; ++column) {
                moments[row * size + column] += share * window[row] * window[column];
            }
        }
    }
    const speech::graph::Floats weights = conv.weight();
    for (auto weight = weights.begin(); weight != weights.end(); weight += size) {
        const double unbiased = std::inner_product(mean.begin(), mean.end(), weight, 0.0);
        double squares = 0;
        for (int64_t row = 0; row < size; ++row) {
            squares += weight[row] * std::inner_product(weight, weight + size, &moments[row * size], 0.0);
        }
        variances.push_back(squares - unbiased * unbiased);
        means.push_back(unbiased + (conv.bias.empty() ? 0 : conv.bias[means.size()]));
    }
}

speech::graph::Norm ClipStatistics::fold(speech::graph::Norm norm) const {
    for (size_t channel = 0; channel < means.size(); ++channel) {
        const double factor =
            norm.weight[channel] / std::sqrt(std::max(0.0, variances[channel]) + norm.epsilon);
        norm.weight[channel] = static_cast<float>(factor);
        norm.bias[channel] = static_cast<float>(norm.bias[channel] - factor * means[channel]);
    }
    return norm;
}

}  // namespace wavtune::inference
