#include "core/speech/modules/arrow/cell_index.h"

#include <algorithm>
#include <cstring>
#include <list>
#include <mutex>

#include <arrow/io/file.h>
#include <arrow/util/compression.h>

namespace wavtune::speech {
namespace {

using Block = CellIndex::Block;
using Content = std::shared_ptr<const std::string>;

constexpr int64_t kSnappyBlockBytes = 65536;
constexpr size_t kKeptPageBytes = size_t{256} << 20;

/// Splits a Snappy page, which often holds hundreds of clips, into independent blocks. Snappy's writers
/// restart every 64 KiB, though the format does not promise it; the result is empty if this one did not.
/// `page` must be valid and have no length prefix.
std::vector<Block> splitSnappy(std::string_view stored, const Block& page) {
    std::vector<Block> blocks;
    size_t place = 0;
    const auto number = [&](size_t bytes) {
        uint32_t value = 0;
        std::memcpy(&value, stored.data() + place, std::min(bytes, stored.size() - place));
        place += bytes;
        return static_cast<int64_t>(value);
    };
    while (place < stored.size()) {
        const int64_t done = blocks.empty() ? page.start : blocks.back().start + blocks.back().bytes;
        Block& block =
            blocks.emplace_back(Block{done, 0, page.fileOffset + static_cast<int64_t>(place), 0, page.codec});
        while (place < stored.size() && block.bytes < kSnappyBlockBytes) {
            const int64_t tag = number(1);
            const int64_t kind = tag & 3;
            int64_t length = (tag >> 2) + 1;
            int64_t distance = 0;
            if (kind == 0) {  // a literal, whose length may follow
                length = length > 60 ? number(length - 60) + 1 : length;
                place += length;
            } else if (kind == 1) {
                length = ((tag >> 2) & 7) + 4;
                distance = (tag >> 5) * 256 + number(1);
            } else {
                distance = number(kind == 2 ? 2 : 4);
            }
            if (distance > block.bytes) {
                return {};
            }
            block.bytes += length;
        }
        block.storedBytes = page.fileOffset + static_cast<int64_t>(place) - block.fileOffset;
    }
    return blocks;
}

Content decompress(arrow::io::ReadableFile& file, const Block& block) {
    std::string stored;
    if (block.codec == arrow::Compression::SNAPPY) {
        for (int64_t rest = block.bytes; rest > 0 || stored.empty(); rest >>= 7) {
            stored += static_cast<char>((rest & 0x7F) | (rest > 0x7F ? 0x80 : 0));
        }
    }
    const size_t lengthBytes = stored.size();
    stored.resize(lengthBytes + block.storedBytes);
    valueOf(file.ReadAt(block.fileOffset, block.storedBytes, stored.data() + lengthBytes));
    auto content = std::make_shared<std::string>(block.bytes, '\0');
    valueOf(valueOf(arrow::util::Codec::Create(block.codec))
                ->Decompress(std::ssize(stored), reinterpret_cast<const uint8_t*>(stored.data()), block.bytes,
                             reinterpret_cast<uint8_t*>(content->data())));
    return content;
}

/// Caches the latest pages that had to be decompressed whole, since the next clips are often in them.
class RecentPages {
public:
    Content find(const Block& block) {
        const std::scoped_lock lock(mutex_);
        const auto found =
            std::ranges::find_if(pages_, [&block](const Page& page) { return page.block.get() == &block; });
        return found != pages_.end() ? found->content : nullptr;
    }

    void keep(std::shared_ptr<const Block> block, Content content) {
        const std::scoped_lock lock(mutex_);
        bytes_ += content->size();
        pages_.push_front({std::move(block), std::move(content)});
        while (bytes_ > kKeptPageBytes && pages_.size() > 1) {
            bytes_ -= pages_.back().content->size();
            pages_.pop_back();
        }
    }

private:
    struct Page {
        std::shared_ptr<const Block> block;
        Content content;
    };

    std::mutex mutex_;
    std::list<Page> pages_;
    size_t bytes_ = 0;
};

class CellBytes : public ByteSource {
public:
    CellBytes(const std::string& file, std::shared_ptr<const CellIndex> index, CellIndex::Cell cell)
        : file_(valueOf(arrow::io::ReadableFile::Open(file))), index_(std::move(index)), cell_(cell) {}

    int64_t size() const override { return std::max<int64_t>(0, cell_.bytes); }

    int64_t read(int64_t offset, std::span<char> bytes) noexcept override {
        const int64_t wanted = std::min(std::ssize(bytes), size() - offset);
        int64_t filled = 0;
        try {
            for (int64_t count = 1; filled < wanted && count > 0; filled += count) {
                count =
                    readWithinBlock(cell_.start + offset + filled, wanted - filled, bytes.data() + filled);
            }
        } catch (const std::exception&) {  // The decoder reports the recording as damaged.
        }
        return filled;
    }

private:
    int64_t readWithinBlock(int64_t place, int64_t wanted, char* into) {
        const Block& block = *std::prev(std::ranges::upper_bound(index_->blocks, place, {}, &Block::start));
        const int64_t skipped = place - block.start;
        const int64_t count = std::clamp<int64_t>(block.bytes - skipped, 0, wanted);
        if (block.codec == arrow::Compression::UNCOMPRESSED) {
            return valueOf(file_->ReadAt(block.fileOffset + skipped, count, into));
        }
        if (&block != current_) {
            content_ = contentOf(block);
            current_ = &block;
        }
        return static_cast<int64_t>(content_->copy(into, count, skipped));
    }

    Content contentOf(const Block& block) const {
        static RecentPages recent;
        if (block.bytes <= kSnappyBlockBytes) {
            return decompress(*file_, block);
        }
        Content content = recent.find(block);
        if (!content) {
            content = decompress(*file_, block);
            recent.keep({index_, &block}, content);
        }
        return content;
    }

    std::shared_ptr<arrow::io::ReadableFile> file_;
    std::shared_ptr<const CellIndex> index_;
    CellIndex::Cell cell_;
    const Block* current_ = nullptr;
    Content content_;
};

}  // namespace

void CellIndex::addBlocks(std::string_view stored, int64_t fileOffset, int64_t bytes,
                          arrow::Compression::type codec) {
    Block page{end(), bytes, fileOffset, std::ssize(stored), codec};
    std::vector<Block> parts;
    if (codec == arrow::Compression::SNAPPY) {
        for (bool inLength = true; inLength && !stored.empty(); stored.remove_prefix(1)) {
            inLength = (stored.front() & 0x80) != 0;
            ++page.fileOffset;
            --page.storedBytes;
        }
        parts = splitSnappy(stored, page);
    }
    if (parts.empty()) {
        parts.push_back(page);
    }
    blocks.insert(blocks.end(), parts.begin(), parts.end());
}

std::unique_ptr<ByteSource> openIndexedCell(const std::string& file, std::shared_ptr<const CellIndex> index,
                                            int64_t row) {
    if (row >= std::ssize(index->cells)) {
        throw std::runtime_error("it has fewer rows than the address says; was it replaced?");
    }
    const CellIndex::Cell cell = index->cells[row];
    return std::make_unique<CellBytes>(file, std::move(index), cell);
}

}  // namespace wavtune::speech
