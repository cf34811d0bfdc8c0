#pragma once

#include <arrow/io/file.h>
#include <parquet/file_reader.h>

#include "core/speech/modules/arrow/cell_index.h"

namespace wavtune::speech {

/// Indexes the binary column `leaf` of one row group, one page at a time. `whole` is the mapped file.
CellIndex indexParquetCells(const std::shared_ptr<arrow::Buffer>& whole, parquet::RowGroupReader& group,
                            int leaf);

}  // namespace wavtune::speech
