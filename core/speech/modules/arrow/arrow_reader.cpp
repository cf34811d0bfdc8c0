// Parquet and Arrow files as HF datasets writes them: a recording is a struct of `bytes` and `path`.

#include <algorithm>
#include <map>
#include <mutex>

#include <arrow/io/memory.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/statistics.h>

#include "core/base/files.h"
#include "core/speech/audio/module_interfaces.h"
#include "core/speech/modules/arrow/batches.h"
#include "core/speech/modules/arrow/parquet_cells.h"
#include "core/speech/modules/arrow/sample_columns.h"

namespace wavtune::speech {
namespace {

using IndexPointer = std::shared_ptr<const CellIndex>;

/// A file's metadata and cell indices, cached between clips. They take a few bytes a row.
class KnownFile {
public:
    explicit KnownFile(std::string path) : path_(std::move(path)) {
        const Mapping whole = mapWhole(path_);
        if (!std::string_view(*whole).starts_with("PAR1")) {
            schema_ = describeSchema(*walkBatches(whole, nullptr));
            return;
        }
        parquet_ = parquet::ReadMetaData(std::make_shared<arrow::io::BufferReader>(whole));
        std::shared_ptr<arrow::Schema> schema;
        PARQUET_THROW_NOT_OK(parquet::arrow::FromParquetSchema(parquet_->schema(),
                                                               parquet::default_arrow_reader_properties(),
                                                               parquet_->key_value_metadata(), &schema));
        schema_ = describeSchema(*schema);
        int64_t rows = 0;
        for (int group = 0; group < parquet_->num_row_groups(); ++group) {
            firstRows_.push_back(rows);
            rows += parquet_->RowGroup(group)->num_rows();
        }
    }

    const ColumnarSchema& schema() const { return schema_; }

    void readRows(const ColumnarReader::RowTaker& take) {
        const Mapping whole = mapWhole(path_);
        int64_t row = 0;
        const auto isStored = [&](const std::string& column) {
            const auto [index, inIndex] = locate(column, row);
            return index->cells.at(inIndex).bytes >= 0;
        };
        if (!parquet_) {
            walkBatches(whole, [&](const auto& batch) {
                return takeBatch(batch, schema_, path_, row, isStored, take);
            });
            return;
        }
        const auto reader =
            valueOf(parquet::arrow::FileReader::Make(arrow::default_memory_pool(), openParquet(whole)));
        for (int group = 0; group < parquet_->num_row_groups(); ++group) {
            std::map<std::string, bool> hasNoNulls;  // Without nulls, the audio pages need not be read.
            for (const std::string& column : schema_.audioColumns) {
                if (holdsSamplesIn(column)) {
                    continue;
                }
                const auto counts = parquet_->RowGroup(group)->ColumnChunk(audioLeaf(column))->statistics();
                hasNoNulls[column] = counts && counts->HasNullCount() && counts->null_count() == 0;
            }
            const auto embeds = [&](const std::string& column) {
                return hasNoNulls[column] || isStored(column);
            };
            const auto batches = valueOf(reader->GetRecordBatchReader({group}, textLeaves()));
            while (const auto batch = valueOf(batches->Next())) {
                if (!takeBatch(*batch, schema_, path_, row, embeds, take)) {
                    return;
                }
            }
        }
    }

    bool holdsSamplesIn(const std::string& column) const {
        return std::ranges::count(schema_.sampleColumns, column) > 0;
    }

    /// Gives `take` batches that have `column` whole.
    void walkColumn(const std::string& column, const BatchTaker& take) const {
        constexpr int64_t kRowsPerBatch = 16;
        const Mapping whole = mapWhole(path_);
        if (!parquet_) {
            walkBatches(whole, take);
            return;
        }
        std::vector<int> leaves;
        for (int leaf = 0; leaf < parquet_->num_columns(); ++leaf) {
            if (parquet_->schema()->GetColumnRoot(leaf)->name() == column) {
                leaves.push_back(leaf);
            }
        }
        const auto reader =
            valueOf(parquet::arrow::FileReader::Make(arrow::default_memory_pool(), openParquet(whole)));
        reader->set_batch_size(kRowsPerBatch);
        for (int group = 0; group < parquet_->num_row_groups(); ++group) {
            const auto batches = valueOf(reader->GetRecordBatchReader({group}, leaves));
            while (const auto batch = valueOf(batches->Next())) {
                take(*batch);
            }
        }
    }

    /// Returns the index that holds the row, and the row's number in it. Row groups are indexed on first use.
    std::pair<IndexPointer, int64_t> locate(const std::string& column, int64_t row) {
        const auto next = std::ranges::upper_bound(firstRows_, row);
        const int group = std::max(0, static_cast<int>(next - firstRows_.begin()) - 1);
        std::unique_lock all(mutex_);
        Slot& slot = slots_[{column, group}];
        all.unlock();
        const std::scoped_lock one(slot.mutex);
        if (!slot.index) {
            const Mapping whole = mapWhole(path_);
            slot.index = std::make_shared<CellIndex>(
                parquet_ ? indexParquetCells(whole, *openParquet(whole)->RowGroup(group), audioLeaf(column))
                         : indexArrowCells(whole, column));
        }
        return {slot.index, row - (parquet_ ? firstRows_.at(group) : 0)};
    }

private:
    struct Slot {
        std::mutex mutex;
        IndexPointer index;
    };

    std::unique_ptr<parquet::ParquetFileReader> openParquet(const Mapping& whole) const {
        return parquet::ParquetFileReader::Open(std::make_shared<arrow::io::BufferReader>(whole),
                                                parquet::default_reader_properties(), parquet_);
    }

    int audioLeaf(const std::string& column) const {
        const parquet::SchemaDescriptor& leaves = *parquet_->schema();
        const int leaf = std::max(leaves.ColumnIndex(column + ".bytes"), leaves.ColumnIndex(column));
        if (leaf < 0 || leaves.Column(leaf)->physical_type() != parquet::Type::BYTE_ARRAY ||
            leaves.Column(leaf)->max_repetition_level() > 0) {
            throw std::runtime_error("it has no audio in a column " + column);
        }
        return leaf;
    }

    std::vector<int> textLeaves() const {
        std::vector<int> leaves;
        for (const std::string& column : schema_.columns) {
            const bool isAudio = std::ranges::count(schema_.audioColumns, column) > 0;
            leaves.push_back(parquet_->schema()->ColumnIndex(isAudio ? column + ".path" : column));
        }
        std::erase(leaves, -1);
        return leaves;
    }

    std::string path_;
    ColumnarSchema schema_;
    std::shared_ptr<parquet::FileMetaData> parquet_;  ///< null for an Arrow file
    std::vector<int64_t> firstRows_;                  ///< of the row groups
    std::mutex mutex_;
    std::map<std::pair<std::string, int>, Slot> slots_;
};

class ArrowReader : public ColumnarReader {
public:
    ColumnarSchema readSchema(const std::string& file) override { return know(file)->schema(); }

    void readRows(const std::string& file, const RowTaker& take) override { know(file)->readRows(take); }

    std::unique_ptr<ByteSource> openCell(const std::string& file, const std::string& column, int64_t row,
                                         const std::string& cache) override {
        std::string stored = file;
        if (const auto known = know(file); known->holdsSamplesIn(column)) {
            const std::string identity = fs::canonical(file).string() + '#' + column + ' ' +
                                         std::to_string(fs::file_size(file)) + ' ' +
                                         std::to_string(fs::last_write_time(file).time_since_epoch().count());
            stored = cache + '/' + std::to_string(std::hash<std::string>()(identity)) + ".arrow";
            if (!fs::exists(stored)) {
                writeSamplesAsWav([&](const BatchTaker& take) { known->walkColumn(column, take); }, column,
                                  stored);
            }
        }
        auto [index, inIndex] = know(stored)->locate(column, row);
        return openIndexedCell(stored, std::move(index), inIndex);
    }

private:
    using Stamp = std::pair<uintmax_t, fs::file_time_type>;

    std::shared_ptr<KnownFile> know(const std::string& file) {
        const Stamp stamp(fs::file_size(file), fs::last_write_time(file));
        const std::scoped_lock lock(mutex_);
        auto& [seen, known] = files_[file];
        if (!known || seen != stamp) {
            known = std::make_shared<KnownFile>(file);
            seen = stamp;
        }
        return known;
    }

    std::mutex mutex_;
    std::map<std::string, std::pair<Stamp, std::shared_ptr<KnownFile>>> files_;
};

}  // namespace
}  // namespace wavtune::speech

wavtune::speech::ColumnarReader* wavtuneColumnarReader() {
    static wavtune::speech::ArrowReader reader;
    return &reader;
}
