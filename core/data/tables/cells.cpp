#include "core/data/tables/cells.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>

#include <csv.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"

namespace wavtune::data {
namespace {

/// The record at the start of `text`, or nothing if its quotes break RFC 4180.
std::optional<TableRecord> parseQuotedRecord(std::string_view text, Dialect dialect) {
    csv_parser parser{};
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
    csv_set_delim(&parser, dialect.separator);
    csv_set_quote(&parser, dialect.quote);
    csv_set_blk_size(&parser, 1000);
    struct Row {
        std::vector<std::string> cells;
        bool hasEnded = false;
    } row;
    row.cells.reserve(8);  // Growing it from one cell costs as much as the parsing.
    const auto addCell = [](void* cell, size_t size, void* self) {
        static_cast<Row*>(self)->cells.emplace_back(static_cast<const char*>(cell), size);
    };
    const auto endRow = [](int /*terminator*/, void* self) { static_cast<Row*>(self)->hasEnded = true; };
    // Line by line, so that the parser stops at the end of this record.
    for (size_t start = 0; start < text.size() && csv_error(&parser) == CSV_SUCCESS;) {
        const size_t end = std::min(text.find('\n', start), text.size());
        csv_parse(&parser, &text[start], std::min(end + 1, text.size()) - start, addCell, endRow, &row);
        if (end == text.size() && csv_error(&parser) == CSV_SUCCESS) {
            csv_fini(&parser, addCell, endRow, &row);
        }
        if (row.hasEnded) {
            return TableRecord{std::move(row.cells), end};
        }
        start = end + 1;
    }
    return std::nullopt;
}

/// The last mark is the decimal one, except in a count of milliseconds such as "1,500".
std::optional<double> numberInCell(std::string_view cell, bool countsMilliseconds) {
    std::string number(cell.substr(cell.starts_with('+') ? 1 : 0));
    if (const size_t mark = number.find_last_of(".,"); mark != std::string::npos) {
        const bool onlyGroups = countsMilliseconds && number[mark] == ',' && number.size() - mark == 4;
        std::erase(number, number[mark] == '.' || onlyGroups ? ',' : '.');
        std::ranges::replace(number, ',', '.');
    }
    const std::optional<double> value = parseNumber<double>(number);
    return value >= 0 ? value : std::nullopt;
}

}  // namespace

TableRecord splitRecord(std::string_view text, Dialect dialect) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (dialect.separator == ' ') {
        const std::string_view words = trimmed(line);
        const std::string_view first = words.substr(0, words.find(' '));
        return {{std::string(first), std::string(words.substr(first.size()))}, line.size()};
    }
    const bool hasQuotes = dialect.quote != 0 && line.find(dialect.quote) != std::string_view::npos;
    if (std::optional<TableRecord> record = hasQuotes ? parseQuotedRecord(text, dialect) : std::nullopt) {
        return std::move(*record);
    }
    const std::vector<std::string_view> cells = cutAt(line, dialect.separator);
    return {{cells.begin(), cells.end()}, line.size(), hasQuotes};
}

double secondsInCell(std::string_view cell, double unit, const std::string& column) {
    constexpr double kMillisecond = 1e-3;
    std::string_view rest = cell;
    if (rest.ends_with('s')) {
        unit = rest.ends_with("ms") ? kMillisecond : 1;
        rest = trimmed(rest.substr(0, rest.size() - (unit == 1 ? 1 : 2)));
    }
    const auto colons = std::ranges::count(rest, ':');
    unit = colons > 0 ? 1 : unit;
    double value = 0;
    for (auto parts = colons + 1; parts > 0; --parts) {
        const std::string_view part = rest.substr(0, rest.find(':'));
        value = 60 * value + numberInCell(part, unit == kMillisecond).value_or(NAN);
        rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    }
    if (!std::isfinite(value) || colons > 2) {
        throw InputError("{} is '{:.40}'; give a number of seconds, such as 1.5", column, cell);
    }
    return unit == kMillisecond ? value / 1000 : value;
}

}  // namespace wavtune::data
