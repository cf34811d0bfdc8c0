// Arrow's reader returns a cell's content but not its offset. So it is given pages in which each cell has
// been replaced by its offset and length, and it resolves the nulls and the dictionary as usual.

#include "core/speech/modules/arrow/parquet_cells.h"

#include <cstring>

#include <arrow/io/memory.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

namespace wavtune::speech {
namespace {

constexpr size_t kLengthBytes = sizeof(uint32_t);

std::string_view contentOfPage(const parquet::Page& page) {
    return {reinterpret_cast<const char*>(page.data()), static_cast<size_t>(page.size())};
}

/// Reads the 32-bit length prefix at `offset`, and checks that so many bytes follow it.
uint32_t lengthAt(std::string_view content, size_t offset) {
    uint32_t length = 0;
    if (offset + kLengthBytes <= content.size()) {
        std::memcpy(&length, content.data() + offset, kLengthBytes);
    }
    if (offset + kLengthBytes + length > content.size()) {
        throw std::runtime_error("a page of its audio is damaged; download or copy it again");
    }
    return length;
}

/// `content` with each cell from `first` on replaced by a Cell, counted from `origin`.
std::shared_ptr<arrow::Buffer> withOffsetsForCells(std::string_view content, size_t first, int64_t origin) {
    constexpr uint32_t kCellBytes = sizeof(CellIndex::Cell);
    std::string replaced(content.substr(0, first));
    for (size_t offset = first; offset + kLengthBytes <= content.size();) {
        const CellIndex::Cell cell{origin + static_cast<int64_t>(offset + kLengthBytes),
                                   lengthAt(content, offset)};
        replaced.append(reinterpret_cast<const char*>(&kCellBytes), kLengthBytes);
        replaced.append(reinterpret_cast<const char*>(&cell), kCellBytes);
        offset += kLengthBytes + cell.bytes;
    }
    return arrow::Buffer::FromString(std::move(replaced));
}

class OffsetPageReader : public parquet::PageReader {
public:
    OffsetPageReader(const std::shared_ptr<arrow::Buffer>& whole, parquet::RowGroupReader& group, int leaf,
                     CellIndex& index)
        : fileStart_(whole->data()),
          column_(*group.metadata()->schema()->Column(leaf)),
          decompressed_(group.GetColumnPageReader(leaf)),
          index_(index) {
        const auto chunk = group.metadata()->ColumnChunk(leaf);
        const int64_t dictionary = chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : 0;
        const int64_t data = chunk->data_page_offset();
        const auto rest =
            valueOf(arrow::SliceBufferSafe(whole, dictionary > 0 ? std::min(dictionary, data) : data));
        codec_ = chunk->compression();
        stored_ = Open(std::make_shared<arrow::io::BufferReader>(rest), chunk->num_values(),
                       arrow::Compression::UNCOMPRESSED, parquet::default_reader_properties(), column_);
    }

    std::shared_ptr<parquet::Page> NextPage() override {
        std::shared_ptr<parquet::Page> page = decompressed_->NextPage();
        const std::shared_ptr<parquet::Page> stored = page ? stored_->NextPage() : nullptr;
        if (!stored) {
            return nullptr;
        }
        if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
            const auto& words = static_cast<const parquet::DictionaryPage&>(*page);
            return std::make_shared<parquet::DictionaryPage>(replace(*page, *stored, 0, 0, codec_),
                                                             words.num_values(), words.encoding());
        }
        const parquet::Encoding::type encoding = static_cast<const parquet::DataPage&>(*page).encoding();
        if (encoding == parquet::Encoding::RLE_DICTIONARY ||
            encoding == parquet::Encoding::PLAIN_DICTIONARY) {
            return page;
        }
        if (encoding != parquet::Encoding::PLAIN) {
            throw std::runtime_error("its audio has the encoding " + parquet::EncodingToString(encoding) +
                                     "; write it again with PLAIN, as pyarrow and datasets do");
        }
        if (page->type() == parquet::PageType::DATA_PAGE) {
            const auto& old = static_cast<const parquet::DataPageV1&>(*page);
            const size_t levels =
                column_.max_definition_level() > 0 ? kLengthBytes + lengthAt(contentOfPage(*page), 0) : 0;
            const auto content = replace(*page, *stored, levels, 0, codec_);
            return std::make_shared<parquet::DataPageV1>(content, old.num_values(), encoding,
                                                         old.definition_level_encoding(),
                                                         old.repetition_level_encoding(), content->size());
        }
        const auto& old = static_cast<const parquet::DataPageV2&>(*stored);
        const size_t levels =
            static_cast<size_t>(old.definition_levels_byte_length()) + old.repetition_levels_byte_length();
        const auto content = replace(*page, old, levels, levels,
                                     old.is_compressed() ? codec_ : arrow::Compression::UNCOMPRESSED);
        return std::make_shared<parquet::DataPageV2>(
            content, old.num_values(), old.num_nulls(), old.num_rows(), encoding,
            old.definition_levels_byte_length(), old.repetition_levels_byte_length(), content->size());
    }

    void set_max_page_header_size(uint32_t size) override {
        decompressed_->set_max_page_header_size(size);
        stored_->set_max_page_header_size(size);
    }

private:
    /// The cells follow `levels` bytes that mark the nulls. The first `bare` bytes are never compressed.
    std::shared_ptr<arrow::Buffer> replace(const parquet::Page& page, const parquet::Page& stored,
                                           size_t levels, size_t bare, arrow::Compression::type codec) {
        const auto skipped = static_cast<int64_t>(bare);
        const int64_t origin = index_.end() - skipped;
        index_.addBlocks(contentOfPage(stored).substr(bare), stored.data() - fileStart_ + skipped,
                         page.size() - skipped, codec);
        return withOffsetsForCells(contentOfPage(page), levels, origin);
    }

    const uint8_t* fileStart_;
    const parquet::ColumnDescriptor& column_;
    arrow::Compression::type codec_;
    std::unique_ptr<PageReader> decompressed_;
    std::unique_ptr<PageReader> stored_;  ///< the same pages, as they lie in the file
    CellIndex& index_;
};

}  // namespace

CellIndex indexParquetCells(const std::shared_ptr<arrow::Buffer>& whole, parquet::RowGroupReader& group,
                            int leaf) {
    CellIndex index;
    const auto reader = std::static_pointer_cast<parquet::ByteArrayReader>(
        parquet::ColumnReader::Make(group.metadata()->schema()->Column(leaf),
                                    std::make_unique<OffsetPageReader>(whole, group, leaf, index)));
    parquet::ByteArray value;
    int16_t level = 0;
    for (int64_t values = 0; reader->ReadBatch(1, &level, nullptr, &value, &values) == 1;) {
        CellIndex::Cell& cell = index.cells.emplace_back();
        if (values == 1 && value.len == sizeof cell) {
            std::memcpy(&cell, value.ptr, sizeof cell);
        }
    }
    return index;
}

}  // namespace wavtune::speech
