#include "core/data/clips/audio_fingerprint.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include <fcntl.h>
#include <fmt/core.h>
#include <xxhash.h>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/base/stop_signal.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::data {
namespace {

constexpr size_t kMostFingerprintedRecordings = 10'000;
constexpr int64_t kMostFingerprintedBytes = 256 * kMiB;
constexpr int64_t kFingerprintBlockBytes = 8192;

/// What a copy of the clip is likely to have kept: its file's name, or its length and text.
std::array<uint64_t, 2> likenessesOf(const Clip& clip) {
    const std::hash<std::string_view> hash;
    return {hash(std::string_view(clip.audio).substr(clip.audio.rfind('/') + 1)),
            RandomKey(hash(clip.text) + hash(clip.label)).with(std::llround(100 * clip.duration)).bits()};
}

bool haveSameBytes(const fs::path& first, const fs::path& second) {
    if (fs::equivalent(first, second)) {
        return true;
    }
    const FileDescriptor one = openFile(first, O_RDONLY);
    const FileDescriptor other = openFile(second, O_RDONLY);
    for (int64_t offset = 0;; offset += kMiB) {
        const std::string block = readAt(one, offset, kMiB);
        if (block != readAt(other, offset, kMiB)) {
            return false;
        }
        if (std::ssize(block) < kMiB) {
            return true;
        }
    }
}

/// Gives all copies of a recording one name: that of the first which it was asked about.
class RecordingNames {
public:
    std::string_view of(const std::string& audio) {
        const auto [entry, isNew] = names_.try_emplace(audio, audio);
        if (const uint64_t sample = isNew ? hashOfRecording(audio, 1) : 0; sample != 0) {
            const std::string part = speech::splitAudioAddress(audio).suffix;
            std::vector<std::string_view>& alike = bySample_[RandomKey(sample).named(part.c_str()).bits()];
            const auto same = std::ranges::find_if(alike, [&](std::string_view other) {
                return haveSameBytes(speech::fileBehind(audio), speech::fileBehind(other));
            });
            entry->second = same == alike.end() ? alike.emplace_back(audio) : *same;
        }
        return entry->second;
    }

private:
    std::unordered_map<std::string_view, std::string_view> names_;
    std::unordered_map<uint64_t, std::vector<std::string_view>> bySample_;
};

bool overlapInTime(const Clip& one, const Clip& other) {
    const double common = std::min(one.offset + one.duration, other.offset + other.duration) -
                          std::max(one.offset, other.offset);
    return 2 * common > std::min(one.duration, other.duration);
}

}  // namespace

uint64_t hashOfRecording(const std::string& audio, int64_t mostBlocks) {
    try {
        const speech::AudioAddress address = speech::splitAudioAddress(audio);
        const std::unique_ptr<speech::ByteSource> bytes = speech::openAudioBytes(address);
        // A player may rewrite the tag.
        const int64_t start = speech::endOfId3Tag(*bytes);
        const int64_t blocks = (bytes->size() - start + kFingerprintBlockBytes - 1) / kFingerprintBlockBytes;
        const int64_t taken = std::min(blocks, mostBlocks);
        uint64_t hash = RandomKey(bytes->size() - start).with(address.channel.value_or(0)).bits();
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
        fingerprint = fingerprint.with(std::llround(clip.offset * speech::kSampleRate));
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

SharedSound findSharedSound(const std::vector<Clip>& first, const std::vector<Clip>& second) {
    SharedSound shared{std::vector<bool>(first.size()), std::vector<bool>(second.size())};
    std::unordered_map<uint64_t, std::vector<size_t>> unread;
    for (size_t index = 0; index < second.size(); ++index) {
        for (const uint64_t likeness : likenessesOf(second[index])) {
            unread[likeness].push_back(index);
        }
    }
    RecordingNames names;
    std::unordered_map<std::string_view, std::unordered_set<size_t>> byRecording;
    for (size_t index = 0; index < first.size() && !second.empty(); ++index) {
        throwIfStopped();
        bool isAlike = false;
        for (const uint64_t likeness : likenessesOf(first[index])) {
            if (const auto found = unread.find(likeness); found != unread.end()) {
                isAlike = true;
                for (const size_t other : std::exchange(found->second, {})) {
                    byRecording[names.of(second[other].audio)].insert(other);
                }
            }
        }
        const auto same = isAlike ? byRecording.find(names.of(first[index].audio)) : byRecording.end();
        if (same == byRecording.end()) {
            continue;
        }
        for (const size_t other : same->second) {
            if (overlapInTime(first[index], second[other])) {
                shared.inFirst[index] = shared.inSecond[other] = true;
            }
        }
    }
    return shared;
}

}  // namespace wavtune::data
