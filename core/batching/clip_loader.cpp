#include "core/batching/clip_loader.h"

#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/data/usability.h"

namespace wavtune {

ClipLoader::ClipLoader(const std::vector<Clip>& clips, const ModelDescription& model, int64_t threads)
    : clips_(clips), model_(model) {
    for (int64_t i = 0; i < threads; ++i) {
        threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    }
}

std::vector<PendingPass> ClipLoader::request(const Passes& passes) {
    std::vector<PendingPass> pending;
    const std::scoped_lock lock(mutex_);
    for (const std::vector<int64_t>& pass : passes) {
        pending.emplace_back();
        for (const int64_t index : pass) {
            pending.back().push_back(queue_.emplace_back([this, index] { return load(index); }).get_future());
        }
    }
    requested_.notify_all();
    return pending;
}

LoadedClip ClipLoader::load(int64_t index) const {
    LoadedClip loaded{.index = index, .labels = model_.vocabulary.encode(clips_[index].text)};
    try {
        loaded.samples = decodeClip(clips_[index]);
        loaded.silence = whySilent(clips_[index], loaded.samples);
    } catch (const InputError& error) {
        loaded.failure = error.what();
    }
    if (model_.normalisesAudio) {
        normaliseLoudness(loaded.samples);
    }
    return loaded;
}

void ClipLoader::serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (requested_.wait(lock, stop, [this] { return !queue_.empty(); }) && !stop.stop_requested()) {
        std::packaged_task<LoadedClip()> task = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        task();
        lock.lock();
    }
}

void normaliseLoudness(std::span<float> samples) {
    const auto count = static_cast<double>(samples.size());
    const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
    double squares = 0;
    for (const float sample : samples) {
        squares += (sample - mean) * (sample - mean);
    }
    const double scale = 1 / std::sqrt(squares / count + 1e-7);
    for (float& sample : samples) {
        sample = static_cast<float>((sample - mean) * scale);
    }
}

}  // namespace wavtune
