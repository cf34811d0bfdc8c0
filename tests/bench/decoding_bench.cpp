// How many seconds of audio one core loads for training in a second: it decodes, resamples, checks for
// silence, normalises and hashes each clip. It counts CPU time, so other programs disturb it little.
//
//   decoding_bench FOLDER_OF_CLIPS

#include <ctime>
#include <numeric>

#include <fmt/core.h>

#include "core/base/temporary_files.h"
#include "core/train/batching/clip_loader.h"
#include "tests/support/layers.h"

namespace wavtune::test {
namespace {

constexpr int kRounds = 5;
constexpr size_t kMostClips = 300;

void measureDecoding(const fs::path& folder) {
    std::vector<fs::path> files(fs::directory_iterator(folder), {});
    std::ranges::sort(files);
    files.resize(std::min(files.size(), kMostClips));
    std::vector<Clip> clips(files.size());
    std::ranges::transform(files, clips.begin(), [](const fs::path& file) { return Clip{.audio = file}; });
    MicroBatches all = {std::vector<int64_t>(clips.size())};
    std::iota(all[0].begin(), all[0].end(), 0);

    const ModelDescription model{.config = {{"model_type", "wav2vec2"}}};
    const TemporaryFolder scratch;
    const FeatureCache cache(scratch.path(), /*encoderKey=*/0, /*budgetBytes=*/0, /*sharers=*/1);
    ClipLoader loader(clips, model, /*threads=*/1);
    std::vector<double> rates;
    double audioSeconds = 0;
    for (int round = 0; round < kRounds; ++round) {
        audioSeconds = 0;
        const std::clock_t start = std::clock();
        std::vector<PendingMicroBatch> passes = loader.request(all, RandomKey(), &cache);
        for (std::future<LoadedClip>& pending : passes[0]) {
            const LoadedClip clip = pending.get();
            if (!clip.failure.empty()) {
                throw std::runtime_error(clip.failure);
            }
            audioSeconds += static_cast<double>(clip.samples.size()) / kSampleRate;
        }
        rates.push_back(audioSeconds * CLOCKS_PER_SEC / static_cast<double>(std::clock() - start));
    }
    std::ranges::sort(rates);
    fmt::print("{} clips, {:.0f} s of audio, the first at {} Hz\n", clips.size(), audioSeconds,
               probeAudio(files.at(0)).sampleRate);
    fmt::print("{:.0f} audio seconds a second of CPU time (median of {} rounds, from {:.0f} to {:.0f})\n",
               rates[kRounds / 2], kRounds, rates.front(), rates.back());
}

}  // namespace
}  // namespace wavtune::test

int main(int argc, char** argv) {
    try {
        if (argc != 2) {
            throw std::runtime_error("give one folder of clips");
        }
        wavtune::test::measureDecoding(argv[1]);
        return 0;
    } catch (const std::exception& error) {
        fmt::print(stderr, "error: {}\n", error.what());
        return 1;
    }
}
