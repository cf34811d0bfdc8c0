#pragma once

#include <arrow/record_batch.h>

#include "core/speech/audio/module_interfaces.h"
#include "core/speech/modules/arrow/cell_index.h"

namespace wavtune::speech {

using Mapping = std::shared_ptr<arrow::Buffer>;

/// Maps a whole file. Release the mapping after use, so that a corpus's pages do not stay resident.
Mapping mapWhole(const std::string& file);

ColumnarSchema describeSchema(const arrow::Schema& schema);

/// Gives `take` the rows of `batch`, counting the file's rows in `row`. False if `take` wants no more.
bool takeBatch(const arrow::RecordBatch& batch, const ColumnarSchema& schema, const std::string& file,
               int64_t& row, const std::function<bool(const std::string& column)>& embeds,
               const ColumnarReader::RowTaker& take);

/// Calls `take`, if set, with each batch of an Arrow stream or file until it returns false. Copies nothing.
std::shared_ptr<arrow::Schema> walkBatches(const Mapping& whole,
                                           const std::function<bool(const arrow::RecordBatch&)>& take);

CellIndex indexArrowCells(const Mapping& whole, const std::string& column);

}  // namespace wavtune::speech
