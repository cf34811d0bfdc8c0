#include "core/data/lengths/measure_clips.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include <zlib.h>

#include "core/base/format.h"
#include "core/base/moved_files.h"
#include "core/base/random.h"
#include "core/base/stop_signal.h"
#include "core/data/clips/usability.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::data {
namespace {

constexpr int kHeaderCacheVersion = 2;
constexpr int64_t kMaxHeaderCacheBytes = 1024 * kMiB;
constexpr size_t kRecentHeaders = 4096;

/// The first line of the file; the entries follow as they lie in memory.
std::string headerCacheTitle(std::string_view entries) {
    const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(entries.data()), entries.size());
    return toLine(
               {{"format_version", kHeaderCacheVersion}, {"wavtune", WAVTUNE_VERSION}, {"crc32", checksum}}) +
           '\n';
}

constexpr int64_t kSampledHeaders = 200;

/// Decoders differ by a few frames on an MP3's length, and listings round theirs.
constexpr double kStatedLengthSlackSeconds = 0.15;

/// The bytes per second of the files whose stated lengths were right. A file outside this range is truncated,
/// misdescribed or just unusual, and its header is read.
struct UsualByteRates {
    double lowest = INFINITY;
    double highest = 0;

    bool admit(const AudioFile& file, double seconds) const {
        const double rate = static_cast<double>(file.bytes) / seconds;
        return file.bytes > 0 && rate >= 0.9 * lowest && rate <= 1.1 * highest;
    }
};

/// Checks a sample of the stated lengths against the headers, and returns an empty range if they cannot be
/// trusted. The sample is fixed, so a resumed run gets the same lengths.
UsualByteRates sampleStatedLengths(const std::vector<Clip>& clips, AudioFinder& finder, HeaderCache& headers,
                                   Reporter& reporter) {
    const int64_t stated = std::ranges::count_if(clips, &Clip::statesLength);
    if (stated < kLeastTrustedLengths) {
        return {};
    }
    UsualByteRates rates;
    int64_t seen = 0;
    int64_t right = 0;
    int64_t wrong = 0;
    for (const Clip& clip : clips) {
        if (!clip.statesLength || seen++ % (stated / kSampledHeaders) != 0) {
            continue;
        }
        throwIfStopped();
        try {
            const std::optional<AudioFile> file = finder.find(clip.audio, clip.file);
            if (file && std::abs(headers.probe(*file).seconds - clip.duration) <= kStatedLengthSlackSeconds) {
                const double rate = static_cast<double>(file->bytes) / clip.duration;
                rates = {std::min(rates.lowest, rate), std::max(rates.highest, rate)};
                ++right;
            } else if (file) {
                ++wrong;
            }
        } catch (const InputError&) {
            ++wrong;
        }
    }
    if (wrong > 0 || right < kSampledHeaders / 2) {
        return {};
    }
    reporter.info(fmt::format("Taking the lengths that {} states, as the {} headers sampled agree with it.",
                              printable(clips.front().file), right));
    return rates;
}

/// Whether the file is just the clip, and the row's times are its place in the recording that it was cut
/// from.
bool isCutAlready(const Clip& clip, double fileSeconds) {
    constexpr double kMostPaddingSeconds = 0.5;
    return clip.offset > 0 && clip.offset + clip.duration > fileSeconds + speech::kSegmentSlackSeconds &&
           std::abs(clip.duration - fileSeconds) <= std::min(kMostPaddingSeconds, fileSeconds / 5);
}

RowError missingAudio(const Clip& clip) {
    const bool isRemote = clip.audio.find("://") != std::string::npos && !clip.audio.starts_with("file:");
    return {ProblemKind::MissingAudio,
            fmt::format("the audio file {:.300} was not found; {} its path from {} or a folder above it",
                        clip.audio, isRemote ? "download it, and give" : "give",
                        fs::path(clip.file.str()).parent_path().string())};
}

}  // namespace

HeaderCache::HeaderCache(const fs::path& corpus)
    : file_(cacheFolder() / "lengths" / fmt::format("{:016x}", RandomKey().named(corpus.c_str()).bits())),
      recent_(kRecentHeaders) {
    try {
        const std::string content = readFile(file_, kMaxHeaderCacheBytes);
        const std::string_view entries = std::string_view(content).substr(content.find('\n') + 1);
        if (entries.size() >= sizeof(Entry) && content.starts_with(headerCacheTitle(entries))) {
            stored_.resize(entries.size() / sizeof(Entry));
            std::memcpy(stored_.data(), entries.data(), stored_.size() * sizeof(Entry));
        }
    } catch (const InputError&) {  // There is none yet.
    }
}

speech::AudioInfo HeaderCache::probe(const AudioFile& file) {
    const uint64_t key = RandomKey().named(file.path.c_str()).with(file.bytes).with(file.modified).bits();
    if (const auto stored = std::ranges::lower_bound(stored_, key, {}, &Entry::key);
        stored != stored_.end() && stored->key == key) {
        return stored->info;
    }
    Entry& recent = recent_[key % kRecentHeaders];
    std::unique_lock lock(mutex_);
    if (recent.key != key) {
        lock.unlock();
        const speech::AudioInfo info = speech::probeAudio(file.path);
        lock.lock();
        recent = fresh_.emplace_back(Entry{key, info});
    }
    return recent.info;
}

void HeaderCache::save() {
    if (fresh_.empty() || stored_.size() + fresh_.size() < kLeastSaved) {
        return;
    }
    std::vector<Entry> entries = std::exchange(fresh_, {});
    entries.insert(entries.end(), stored_.begin(), stored_.end());
    std::ranges::sort(entries, {}, &Entry::key);
    const auto isSame = [](const Entry& one, const Entry& other) { return one.key == other.key; };
    entries.erase(std::unique(entries.begin(), entries.end(), isSame), entries.end());
    const std::string_view bytes(reinterpret_cast<const char*>(entries.data()),
                                 entries.size() * sizeof(Entry));
    try {
        fs::create_directories(file_.parent_path());
        writeFileAtomically(file_, headerCacheTitle(bytes).append(bytes));
    } catch (const std::runtime_error&) {
        // The folder is read-only or full, or another rank got there first.
    }
}

void measureClips(Dataset& dataset, const DataSource& source, Reporter& reporter) {
    AudioFinder finder(dataset.clips, source.encoding);
    HeaderCache headers(source.path.empty() ? source.path : fs::absolute(source.path));
    const UsualByteRates usual = source.readsEveryHeader || source.channel
                                     ? UsualByteRates()
                                     : sampleStatedLengths(dataset.clips, finder, headers, reporter);
    const bool trusts = usual.highest > 0;
    std::atomic<int64_t> resampled = 0;
    std::atomic<int64_t> downmixed = 0;
    std::atomic<int64_t> elsewhere = 0;
    std::string example;
    const MovedFiles moved;
    const auto measure = [&](Clip& clip) {
        const std::optional<AudioFile> file = finder.find(moved.current(clip.audio), clip.file);
        if (!file) {
            throw missingAudio(clip);
        }
        if (file->isElsewhere && elsewhere++ == 0) {
            example = fmt::format("{:.300} is taken to be {}", clip.audio, file->path);
        }
        if (clip.audio != file->path) {
            clip.audio = std::string(file->path);  // Assigning in place may take twice the memory.
        }
        const bool statesLength = std::exchange(clip.statesLength, false);
        if (statesLength && usual.admit(*file, clip.duration)) {
            return;
        }
        speech::AudioInfo info = headers.probe(*file);
        if (source.channel && info.channels > 1) {
            clip.audio = speech::withChannel(clip.audio, info.channels, source.channel);
            info = *source.channel > info.channels ? speech::probeAudio(clip.audio)
                                                   : speech::AudioInfo{info.sampleRate, 1, info.seconds};
        }
        if (isCutAlready(clip, info.seconds)) {
            clip.offset = clip.duration = 0;
        }
        const bool isPart = clip.duration > 0 && !statesLength;
        clip.duration = speech::segmentSeconds(clip.audio, info.seconds, clip.offset,
                                               isPart ? std::optional(clip.duration) : std::nullopt);
        clip.isSegment = clip.duration < info.seconds;
        resampled += info.sampleRate != speech::kSampleRate ? 1 : 0;
        downmixed += info.channels > 1 ? 1 : 0;
    };
    try {
        sortOutClips(dataset.clips, dataset.problems,
                     trusts ? "Finding audio files" : "Reading audio headers", reporter, measure);
    } catch (const Stopped&) {
        headers.save();
        throw;
    }
    headers.save();
    // Counts from a few headers would mislead.
    dataset.resampled = trusts ? 0 : resampled.load();
    dataset.downmixed = trusts ? 0 : downmixed.load();
    if (elsewhere > 0) {
        reporter.warning(printable(fmt::format("Found {} in another place or spelling than listed: {}",
                                               countOf(elsewhere, "audio file"), example)));
    }
}

}  // namespace wavtune::data
