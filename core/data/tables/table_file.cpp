#include "core/data/tables/table_file.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/data/tables/json_lines.h"
#include "core/data/tables/table_header.h"
#include "core/data/tables/workbook.h"

namespace wavtune {
namespace {

/// The sheet that was asked for, else the first with the columns that are needed, else the first with any
/// text.
std::string textOfChosenSheet(const fs::path& file, const DataSource& source, Reporter& reporter) {
    const Workbook workbook(file);
    const std::vector<std::string>& names = workbook.sheetNames();
    const std::string list = printable(fmt::format("{:.300}", fmt::to_string(fmt::join(names, ", "))));
    if (!source.sheet.empty()) {
        const auto comparable = [](const std::string& name) { return lowerCased(composed(trimmed(name))); };
        const auto found = std::ranges::find(names, comparable(source.sheet), comparable);
        if (found == names.end()) {
            throw InputError("{} has no sheet '{}'; give one of these as --sheet_name: {}", file.string(),
                             printable(source.sheet), list);
        }
        return workbook.sheetAsText(found - names.begin());
    }
    std::string firstFilled;
    for (size_t sheet = 0; sheet < names.size(); ++sheet) {
        std::string text = workbook.sheetAsText(sheet);
        if (trimmed(text).empty()) {
            continue;
        }
        if (findHeader(text, file, source, Quotes::AreText).columns.isComplete()) {
            if (names.size() > 1) {
                reporter.warning(
                    fmt::format("Only the sheet {} of {} is read; --sheet_name chooses among {}.",
                                printable(names[sheet]), file.string(), list));
            }
            return text;
        }
        if (firstFilled.empty()) {
            firstFilled = std::move(text);
        }
    }
    return firstFilled;
}

/// Generous, since pages that are never filled take no memory, while a vector that grows needs its size
/// twice.
size_t likelyRows(std::string_view start, const TextStream& stream) {
    constexpr double kMostReserved = 1 << 24;
    const auto lines = static_cast<double>(std::ranges::count(start, '\n'));
    const double parts = static_cast<double>(stream.size()) / static_cast<double>(start.size() + 1);
    return stream.isAtEnd() ? 0 : static_cast<size_t>(std::min(1.5 * lines * parts, kMostReserved));
}

}  // namespace

Dataset readTable(const fs::path& file, const DataSource& source, Reporter& reporter, Quotes quotes) {
    if (Workbook::recognises(file)) {
        Dataset rows =
            readDelimitedTable(textOfChosenSheet(file, source, reporter), file, source, Quotes::AreText);
        rows.layout = "Excel manifest";
        return rows;
    }
    TextStream stream(file, reporter, source.encoding);
    LineReader lines(stream);
    Dataset rows;
    rows.clips.reserve(likelyRows(lines.upcoming(), stream));
    if (looksLikeJson(lines.upcoming())) {
        readJsonRows(stream, lines, source, rows);
    } else {
        readDelimitedRows(lines, source, quotes, rows);
    }
    return rows;
}

TablePreview previewTableFile(const fs::path& file, const DataSource& source, Reporter& reporter,
                              Quotes quotes) {
    if (Workbook::recognises(file)) {
        return previewDelimitedTable(textOfChosenSheet(file, source, reporter), file, source,
                                     Quotes::AreText);
    }
    TextStream stream(file, reporter, source.encoding);
    LineReader lines(stream);
    return looksLikeJson(lines.upcoming()) ? previewJsonRows(stream, lines, source)
                                           : previewDelimitedTable(lines.upcoming(), file, source, quotes);
}

}  // namespace wavtune
