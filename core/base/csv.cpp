#include "core/base/csv.h"

#include <cmath>

#include <fmt/core.h>

namespace wavtune {
namespace {

/// Some spreadsheets trim a cell before they look at its first character.
bool readsAsFormula(std::string_view text) {
    const size_t first = text.find_first_not_of(" \t\r\n");
    return first != std::string_view::npos &&
           std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

}  // namespace

CsvWriter::CsvWriter(const std::vector<std::string>& header) : content_("\xEF\xBB\xBF") {
    for (const std::string& title : header) {
        text(title);
    }
    endRow();
}

CsvWriter& CsvWriter::text(std::string_view value) {
    std::string encoded = readsAsFormula(value) ? "'" : "";
    for (const char character : value) {
        encoded.append(character == '"' ? 2 : 1, character);
    }
    // Semicolons and tabs too: an import that splits at them must not find the start of a cell there.
    const bool needsQuotes = value.find_first_of(",\"\r\n;\t") != std::string_view::npos;
    return cell(needsQuotes ? '"' + encoded + '"' : encoded);
}

CsvWriter& CsvWriter::number(std::optional<double> value) {
    return cell(value && std::isfinite(*value) ? fmt::format("{}", *value) : "");
}

CsvWriter& CsvWriter::integer(int64_t value) {
    return cell(std::to_string(value));
}

void CsvWriter::endRow() {
    content_ += "\r\n";
    startsRow_ = true;
}

CsvWriter& CsvWriter::cell(std::string_view encoded) {
    if (!std::exchange(startsRow_, false)) {
        content_ += ',';
    }
    content_ += encoded;
    return *this;
}

}  // namespace wavtune
