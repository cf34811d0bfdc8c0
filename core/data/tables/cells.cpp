// CSV libraries follow RFC 4180, under which one stray quote swallows the rows after it. Here a quote wraps a
// cell only if it is closed where a cell can end; any other quote is text.

#include "core/data/tables/cells.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/base/error.h"
#include "core/base/parse_number.h"
#include "core/base/unicode.h"

namespace wavtune {
namespace {

enum class InnerQuotes { Doubled, AfterBackslash };

/// If a well-formed quoted cell opens at `opening`, returns it and sets `end`.
std::optional<std::string> readQuotedCell(std::string_view text, size_t opening, Dialect dialect,
                                          InnerQuotes inner, size_t& end) {
    std::string cell;
    for (size_t from = opening + 1;;) {
        const size_t quote = text.find(dialect.quote, from);
        if (quote == std::string_view::npos) {
            return std::nullopt;
        }
        cell += text.substr(from, quote - from);
        from = quote + 1;
        if (inner == InnerQuotes::Doubled && text.substr(from).starts_with(dialect.quote)) {
            cell += text[from++];
        } else if (inner == InnerQuotes::AfterBackslash && cell.ends_with('\\')) {
            cell.back() = dialect.quote;
        } else {
            const size_t next = std::min(text.find_first_not_of(' ', from), text.size());
            if (next < text.size() && text[next] != dialect.separator && text[next] != '\n') {
                return std::nullopt;
            }
            end = next;
            return cell;
        }
    }
}

std::string readCell(std::string_view text, Dialect dialect, size_t& position) {
    const size_t opening = text.find_first_not_of(' ', position);
    if (dialect.quote != 0 && opening != std::string_view::npos && text[opening] == dialect.quote) {
        for (const InnerQuotes inner : {InnerQuotes::Doubled, InnerQuotes::AfterBackslash}) {
            if (std::optional<std::string> cell = readQuotedCell(text, opening, dialect, inner, position)) {
                return std::move(*cell);
            }
        }
    }
    const size_t start = position;
    while (position < text.size() && text[position] != dialect.separator && text[position] != '\n') {
        ++position;
    }
    return std::string(text.substr(start, position - start));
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
    TableRecord record;
    if (dialect.separator == ' ') {
        record.bytes = std::min(text.find('\n'), text.size());
        const std::string_view line = trimmed(text.substr(0, record.bytes));
        const std::string_view word = line.substr(0, line.find(' '));
        record.cells = {std::string(word), std::string(line.substr(word.size()))};
        return record;
    }
    for (size_t& position = record.bytes;; ++position) {
        record.cells.push_back(readCell(text, dialect, position));
        if (position == text.size() || text[position] == '\n') {
            return record;
        }
    }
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

}  // namespace wavtune
