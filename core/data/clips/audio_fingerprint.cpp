#include "core/data/clips/audio_fingerprint.h"

#include <cmath>
#include <unordered_set>

#include <fmt/core.h>
#include <xxhash.h>

#include "core/base/error.h"
#include "core/base/for_each_index.h"
#include "core/base/random.h"
#include "core/base/stop_signal.h"
#include "core/speech/audio/audio_bytes.h"

namespace wavtune {
namespace {

constexpr size_t kMostFingerprintedRecordings = 10'000;
constexpr int64_t kMostFingerprintedBytes = 256 * kMiB;
constexpr int64_t kFingerprintBlockBytes = 8192;

}  // namespace

uint64_t hashOfRecording(const std::string& audio, int64_t mostBlocks) {
    try {
        const AudioAddress address = splitAudioAddress(audio);
        const std::unique_ptr<ByteSource> bytes = openAudioBytes(address);
        // A player may rewrite the tag.
        const int64_t start = endOfId3Tag(*bytes);
        const int64_t blocks = (bytes->size() - start + kFingerprintBlockBytes - 1) / kFingerprintBlockBytes;
        const int64_t taken = std::min(blocks, mostBlocks);
        uint64_t hash =
            RandomKey(bytes->size() - start).with(address.part == kChannelPart ? address.number : 0).bits();
        for (int64_t part = 0; part < taken; ++part) {
            const int64_t middle = (2 * part + 1) * blocks / (2 * taken);
            const std::string block =
                bytes->textAt(start + middle * kFingerprintBlockBytes, kFingerprintBlockBytes);
            hash = XXH3_64bits_withSeed(block.data(), block.size(), hash);
        }
        return hash;
    } catch (const InputError&) {
        return 0;  // Whoever decodes it reports the fault.
    }
}

std::string audioFingerprintOf(const std::vector<Clip>& clips) {
    RandomKey fingerprint;
    std::vector<const std::string*> recordings;
    std::unordered_set<std::string_view> seen;
    for (const Clip& clip : clips) {
        fingerprint = fingerprint.with(std::llround(clip.offset * kSampleRate));
        if (seen.insert(clip.audio).second) {
            recordings.push_back(&clip.audio);
        }
    }
    std::vector<uint64_t> hashes(std::min(recordings.size(), kMostFingerprintedRecordings));
    forEachIndex(hashes.size(), [&](size_t index) {
        throwIfStopped();
        hashes[index] =
            hashOfRecording(*recordings[index * recordings.size() / hashes.size()],
                            kMostFingerprintedBytes / kFingerprintBlockBytes / std::ssize(hashes));
    });
    for (const uint64_t hash : hashes) {
        fingerprint = fingerprint.with(static_cast<int64_t>(hash));
    }
    return fmt::format("{:016x}", fingerprint.bits());
}

}  // namespace wavtune
