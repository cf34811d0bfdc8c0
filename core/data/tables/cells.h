#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wavtune::data {

/// How a table sets its cells apart.
struct Dialect {
    char separator = ',';  ///< a space separates only the first word from the rest
    char quote = '"';      ///< 0 if every quote is text
};

struct TableRecord {
    std::vector<std::string> cells;
    size_t bytes = 0;  ///< up to the end of its last line
    bool hasStrayQuotes = false;
};

/// The cells at the start of `text`, up to the first line end outside quotes. Transcripts often have quotes
/// that break RFC 4180; all the quotes of such a line are read as text, so that they cannot swallow the next
/// rows.
TableRecord splitRecord(std::string_view text, Dialect dialect);

/// "1.5", "1,5", "1.234,5", "0:01:02.5" or "1500 ms". A bare number counts `unit` seconds each. Throws
/// InputError, naming `column`, for anything else.
double secondsInCell(std::string_view cell, double unit, const std::string& column);

}  // namespace wavtune::data
