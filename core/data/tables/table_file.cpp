#include "core/data/tables/table_file.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/data/clips/audio_paths.h"
#include "core/data/tables/json_lines.h"
#include "core/data/tables/table_header.h"
#include "core/data/tables/workbook.h"

namespace wavtune::data {
namespace {

/// Tells a cell with line breaks in it from rows that two stray quotes have joined.
bool joinsSeveralRows(std::string_view record, const TableHeader& header, const fs::path& file) {
    int withAudio = 0;
    int withEveryCell = 0;
    for (LineReader lines(record, {}); withAudio < 2 && lines.next();) {
        const std::vector<std::string> cells =
            splitRecord(lines.line(), {header.dialect.separator, '\0'}).cells;
        const std::string audio = header.columns.audioIn(cells);
        withAudio += mentionsAudioFile(lines.line()) || (!audio.empty() && locateAudio(audio, file)) ? 1 : 0;
        withEveryCell += cells.size() >= header.columns.size() ? 1 : 0;
    }
    return (withAudio > 0 ? withAudio : withEveryCell) > 1;
}

std::vector<std::string> readRecord(LineReader& lines, const TableHeader& header) {
    const std::string_view text = lines.remainder().substr(0, kMaxLineBytes + 1);
    TableRecord record = splitRecord(text, header.dialect);
    if (record.bytes > lines.line().size() &&
        (record.bytes > kMaxLineBytes ||
         joinsSeveralRows(text.substr(0, record.bytes), header, lines.file()))) {
        record = splitRecord(lines.line(), header.dialect);
    }
    if (record.hasStrayQuotes &&
        lines.line().find(std::string{'\\', header.dialect.quote}) != std::string_view::npos) {
        throw InputError("{0} line {1} has \\{2} in a cell; write a quote inside quotes twice, as {2}{2}",
                         lines.file().string(), lines.number(), header.dialect.quote);
    }
    lines.consume(record.bytes);
    return std::move(record.cells);
}

/// Blank, or a rule such as the one under the header of a Markdown table.
bool holdsNothing(const std::vector<std::string>& cells) {
    return std::ranges::all_of(cells, [](const std::string& cell) {
        return trimmed(cell).find_first_not_of("-=:") == std::string_view::npos;
    });
}

/// Calls `visit(row, cells)` until it returns false.
void forEachTableRow(LineReader& lines, const TableHeader& header, const auto& visit) {
    while (lines.next()) {
        // Files that were joined together repeat the header.
        if (const int64_t row = lines.number(); row >= header.firstRow && lines.line() != header.line) {
            const std::vector<std::string> cells = readRecord(lines, header);
            if (!holdsNothing(cells) && !visit(row, cells)) {
                return;
            }
        }
    }
}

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

/// Adds to `rows` those of a table whose cells are separated by tabs, commas, semicolons or bars. Throws
/// InputError if neither a header nor the cells show the columns that are needed.
void readDelimitedRows(LineReader& lines, const DataSource& source, Quotes quotes, Dataset& rows) {
    const TableHeader header = findHeader(lines.upcoming(), lines.file(), source, quotes);
    const Columns& columns = header.columns;
    if (!columns.isComplete()) {
        const bool mayLackHeader = header.line.empty() || (!columns.hasAudio() && !columns.hasTarget());
        throw InputError("{} {}{}", lines.file().string(), columns.describeLack(),
                         mayLackHeader ? ", or add a header such as path,text" : "");
    }
    rows.layout = header.dialect.separator == '\t' ? "TSV manifest" : "CSV manifest";
    forEachTableRow(lines, header, [&](int64_t row, const std::vector<std::string>& cells) {
        columns.addRow(cells, lines.file(), row, rows);
        return true;
    });
}

}  // namespace

Dataset readDelimitedTable(std::string_view text, const fs::path& file, const DataSource& source,
                           Quotes quotes) {
    LineReader lines(text, file);
    Dataset rows;
    readDelimitedRows(lines, source, quotes, rows);
    return rows;
}

TablePreview previewDelimitedTable(std::string_view text, const fs::path& file, const DataSource& source,
                                   Quotes quotes) {
    const TableHeader header = findHeader(text, file, source, quotes);
    TablePreview preview = header.columns.preview(file);
    LineReader lines(text, file);
    forEachTableRow(lines, header, [&preview](int64_t /*row*/, const std::vector<std::string>& cells) {
        preview.rows.push_back(cells);
        return preview.rows.size() < TablePreview::kRows;
    });
    return preview;
}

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

}  // namespace wavtune::data
