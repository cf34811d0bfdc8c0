#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/files.h"

namespace wavtune {

/// Builds a CSV file for spreadsheets: RFC 4180, in UTF-8 with the byte order mark that Excel needs.
///
///     CsvWriter csv({"step", "loss"});
///     csv.integer(1).number(0.25).endRow();
///     csv.save(file);
class CsvWriter {
public:
    explicit CsvWriter(const std::vector<std::string>& header);

    /// Text that a spreadsheet would run as a formula, such as `=1+1`, gets a leading apostrophe.
    CsvWriter& text(std::string_view value);
    /// Writes every digit. The cell stays empty for a value that is missing or not finite.
    CsvWriter& number(std::optional<double> value);
    CsvWriter& integer(int64_t value);
    void endRow();

    const std::string& content() const { return content_; }
    /// Writes the file atomically. Throws, naming the file, if it cannot be written.
    void save(const fs::path& file) const { writeFileAtomically(file, content_); }

private:
    CsvWriter& cell(std::string_view encoded);

    std::string content_;
    bool startsRow_ = true;
};

}  // namespace wavtune
