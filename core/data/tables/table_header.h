#pragma once

#include "core/data/tables/columns.h"
#include "core/data/tables/table_file.h"

namespace wavtune::data {

inline constexpr int kMaxTitleLines = 50;
inline constexpr size_t kMaxTableColumns = 4096;

struct TableHeader {
    Columns columns;  ///< may be incomplete
    Dialect dialect;
    std::string line;      ///< empty if the table has none; its columns are then called 1, 2, ...
    int64_t firstRow = 0;  ///< the number of the line from which rows are read
};

/// The first line with every column that is needed. Else the columns as the first rows show them, if the
/// table has no header; else the line most like one. Throws InputError if `start` has no line.
TableHeader findHeader(std::string_view start, const fs::path& file, const DataSource& source, Quotes quotes);

}  // namespace wavtune::data
