#include "core/eval/ngram/corpus.h"

#include <algorithm>
#include <array>
#include <memory>

#include <fcntl.h>
#include <zlib.h>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/base/stop_signal.h"
#include "core/base/temporary_files.h"
#include "core/base/text_file.h"
#include "core/eval/ngram/arpa.h"
#include "core/speech/scoring/error_rate.h"

namespace wavtune::eval {

namespace {

std::unique_ptr<gzFile_s, decltype(&gzclose)> openPacked(const fs::path& file) {
    return {gzopen(file.c_str(), "rbe"), gzclose};
}

/// Only gzip is read.
void refuseOtherPacking(const fs::path& file) {
    struct Packing {
        std::string_view start;
        const char* name;
        const char* command;
    };
    constexpr std::array<Packing, 4> kPackings = {{{"BZh", "bzip2", "bzip2 -dk"},
                                                   {"\xFD"
                                                    "7zXZ",
                                                    "xz", "xz -dk"},
                                                   {"\x28\xB5\x2F\xFD", "Zstandard", "zstd -d"},
                                                   {"PK\x03\x04", "zip", "unzip"}}};
    const std::string start = readAt(openRegularFile(file).descriptor, 0, 8);
    for (const auto& [mark, name, command] : kPackings) {
        if (start.starts_with(mark)) {
            throw InputError(
                "{} is packed with {}; unpack it with `{}`, and give the result, plain or gzipped",
                file.string(), name, command);
        }
    }
}

}  // namespace

bool isGzipped(const fs::path& file) {
    return fs::is_regular_file(file) && readAt(openFile(file, O_RDONLY), 0, 2) == "\x1f\x8b";
}

void gunzip(const fs::path& file, const fs::path& target, int64_t maxBytes) {
    const auto input = openPacked(file);
    const FileDescriptor output = openFile(target, O_WRONLY | O_CREAT | O_TRUNC);
    std::string piece(kMiB, '\0');
    int64_t total = 0;
    for (int count = 0; input && (count = gzread(input.get(), piece.data(), kMiB)) > 0;) {
        throwIfStopped();
        total += count;
        if (total > maxBytes) {
            throw InputError("{} unpacks to more than the limit of {} MiB; split it", file.string(),
                             maxBytes / kMiB);
        }
        writeAll(output, std::string_view(piece).substr(0, count), target);
    }
    int status = Z_ERRNO;
    gzerror(input.get(), &status);
    if (status != Z_OK) {
        throw InputError("cannot unpack {}: it is damaged or cut short; download it again", file.string());
    }
}

std::string peekAtPackedText(const fs::path& file) {
    constexpr unsigned kBytes = 1 << 16;
    std::string start(kBytes, '\0');
    start.resize(std::max(gzread(openPacked(file).get(), start.data(), kBytes), 0));
    return start;
}

std::string readPackedText(const fs::path& file, Reporter& reporter,
                           const std::optional<std::string>& encoding) {
    if (!isGzipped(file)) {
        refuseOtherPacking(file);
        return readTextFile(file, reporter, encoding);
    }
    const TemporaryFolder folder;
    const fs::path unpacked = folder.path() / file.filename();
    gunzip(file, unpacked, kMaxListingBytes);
    return readTextFile(unpacked, reporter, encoding);
}

TextCorpus::TextCorpus()
    : words_{std::string(kUnknownWord), std::string(kSentenceStart), std::string(kSentenceEnd)} {}

void TextCorpus::add(std::string_view sentence) {
    std::vector<std::string> words = speech::splitIntoWords(sentence);
    std::erase_if(words, isNgramMarker);
    if (words.empty()) {
        return;
    }
    if (std::ssize(tokens_) + std::ssize(words) + 2 > kMaxTokens) {
        throw InputError(
            "the text has over {} words; build its model with KenLM's lmplz, which sorts on disk",
            kMaxTokens);
    }
    ++sentences_;
    tokens_.push_back(kStart);
    for (const std::string& word : words) {
        const auto [entry, isNew] = ids_.try_emplace(word, words_.size());
        if (isNew) {
            words_.push_back(word);
        }
        tokens_.push_back(entry->second);
    }
    tokens_.push_back(kEnd);
}

std::vector<bool> TextCorpus::holds(std::span<const std::string> texts) const {
    constexpr size_t kTellingWords = 5;
    constexpr size_t kKeyTokens = 3;  // as many as the shortest pattern has
    const auto keyOf = [](std::span<const uint32_t> tokens) {
        return RandomKey(tokens[0]).with(tokens[1]).with(tokens[2]).bits();
    };
    std::vector<std::vector<uint32_t>> patterns(texts.size());
    std::unordered_multimap<uint64_t, size_t> sought;
    for (size_t index = 0; index < texts.size(); ++index) {
        std::vector<uint32_t>& pattern = patterns[index];
        for (const std::string& word : speech::splitIntoWords(texts[index])) {
            const auto found = ids_.find(word);
            pattern.push_back(found == ids_.end() ? 0 : found->second);
        }
        if (pattern.size() < kTellingWords) {
            pattern.insert(pattern.begin(), kStart);
            pattern.push_back(kEnd);
        }
        if (pattern.size() >= kKeyTokens) {
            sought.emplace(keyOf(pattern), index);
        }
    }
    std::vector<bool> held(texts.size());
    for (std::span<const uint32_t> rest = tokens_; rest.size() >= kKeyTokens; rest = rest.subspan(1)) {
        for (auto [entry, last] = sought.equal_range(keyOf(rest)); entry != last;) {
            const std::vector<uint32_t>& pattern = patterns[entry->second];
            if (std::ranges::equal(pattern, rest.first(std::min(rest.size(), pattern.size())))) {
                held[entry->second] = true;
                entry = sought.erase(entry);
            } else {
                ++entry;
            }
        }
    }
    return held;
}

}  // namespace wavtune::eval
