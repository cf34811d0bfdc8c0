#include "core/data/lengths/header_cache.h"

#include <algorithm>
#include <cstring>

#include <zlib.h>

#include "core/base/random.h"

namespace wavtune {
namespace {

constexpr int kHeaderCacheVersion = 1;
constexpr int64_t kMaxHeaderCacheBytes = 1024 * kMiB;
constexpr size_t kRecentHeaders = 4096;

/// The first line of the file; the entries follow as they lie in memory.
std::string headerCacheTitle(std::string_view entries) {
    const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(entries.data()), entries.size());
    return toLine(
               {{"format_version", kHeaderCacheVersion}, {"wavtune", WAVTUNE_VERSION}, {"crc32", checksum}}) +
           '\n';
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

AudioInfo HeaderCache::probe(const AudioFile& file) {
    const uint64_t key = RandomKey().named(file.path.c_str()).with(file.bytes).with(file.modified).bits();
    if (const auto stored = std::ranges::lower_bound(stored_, key, {}, &Entry::key);
        stored != stored_.end() && stored->key == key) {
        return stored->info;
    }
    Entry& recent = recent_[key % kRecentHeaders];
    std::unique_lock lock(mutex_);
    if (recent.key != key) {
        lock.unlock();
        const AudioInfo info = probeAudio(file.path);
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

}  // namespace wavtune
