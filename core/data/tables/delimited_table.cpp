// CSV libraries follow RFC 4180, under which one stray quote swallows the rows after it. Here a quote wraps a
// cell only if it is closed where a cell can end, and takes in no other row; any other quote is text.

#include "core/data/tables/delimited_table.h"

#include <algorithm>
#include <tuple>

#include "core/base/error.h"
#include "core/data/audio_paths.h"
#include "core/data/tables/columns.h"
#include "core/data/text_file.h"
#include "core/text/unicode.h"

namespace wavtune {
namespace {

constexpr int kMaxTitleLines = 50;

struct TableRecord {
    std::vector<std::string> cells;
    size_t bytes = 0;  ///< up to the end of its last line
};

struct TableHeader {
    Columns columns;
    char separator = ',';
    fs::path file;
};

/// If a well-formed quoted cell starts at `position`, returns it and moves to its end.
std::optional<std::string> readQuotedCell(std::string_view text, char separator, size_t& position) {
    const size_t opening = text.find_first_not_of(' ', position);
    if (opening == std::string_view::npos || text[opening] != '"') {
        return std::nullopt;
    }
    std::string cell;
    for (size_t from = opening + 1;;) {
        const size_t quote = text.find('"', from);
        if (quote == std::string_view::npos) {
            return std::nullopt;
        }
        cell += text.substr(from, quote - from);
        if (!text.substr(quote + 1).starts_with('"')) {
            const size_t end = std::min(text.find_first_not_of(' ', quote + 1), text.size());
            if (end < text.size() && text[end] != separator && text[end] != '\n') {
                return std::nullopt;
            }
            position = end;
            return cell;
        }
        cell += '"';
        from = quote + 2;
    }
}

TableRecord splitRecord(std::string_view text, char separator, Quotes quotes) {
    TableRecord record;
    for (size_t& position = record.bytes;; ++position) {
        auto cell = quotes == Quotes::WrapCells ? readQuotedCell(text, separator, position) : std::nullopt;
        if (!cell) {
            const size_t start = position;
            position = std::min(text.find_first_of(std::string{separator, '\n'}, start), text.size());
            cell = text.substr(start, position - start);
        }
        record.cells.push_back(std::move(*cell));
        if (position == text.size() || text[position] == '\n') {
            return record;
        }
    }
}

/// Tells a cell with line breaks in it from rows that two stray quotes have joined.
bool joinsSeveralRows(std::string_view record, const TableHeader& header) {
    int withAudio = 0;
    int withEveryCell = 0;
    for (LineReader lines(record, {}); lines.next();) {
        const std::vector<std::string> cells =
            splitRecord(lines.line(), header.separator, Quotes::AreText).cells;
        const std::string audio = header.columns.audioIn(cells);
        withAudio +=
            mentionsAudioFile(lines.line()) || (!audio.empty() && locateAudio(audio, header.file)) ? 1 : 0;
        withEveryCell += cells.size() >= header.columns.size() ? 1 : 0;
    }
    return (withAudio > 0 ? withAudio : withEveryCell) > 1;
}

std::vector<std::string> readRecord(LineReader& lines, const TableHeader& header, Quotes quotes) {
    const std::string_view text = lines.remainder().substr(0, kMaxLineBytes + 1);
    TableRecord record = splitRecord(text, header.separator, quotes);
    if (record.bytes > lines.line().size() &&
        (record.bytes > kMaxLineBytes || joinsSeveralRows(text.substr(0, record.bytes), header))) {
        record = splitRecord(lines.line(), header.separator, quotes);
    }
    lines.consume(record.bytes);
    return std::move(record.cells);
}

/// The first line with every column that is needed, else the line most like one. Leaves `lines` on it.
TableHeader findHeader(LineReader& lines, const fs::path& file, const DataSource& source, Quotes quotes) {
    const auto likeness = [](const Columns& columns) {
        return std::tuple(columns.hasAudio(), columns.hasText(), columns.size());
    };
    std::optional<TableHeader> likeliest;
    LineReader likeliestLine = lines;
    for (int tried = 0; tried <= kMaxTitleLines && lines.next(); ++tried) {
        for (const char separator : {'\t', ',', ';', '|'}) {
            Columns columns(splitRecord(lines.line(), separator, quotes).cells, source);
            if (columns.isComplete()) {
                return {std::move(columns), separator, file};
            }
            // Among lines that name neither column, the first is the one to show.
            const bool competes = tried == 0 || columns.hasAudio() || columns.hasText();
            if (!likeliest || (competes && likeness(columns) > likeness(likeliest->columns))) {
                likeliest = {std::move(columns), separator, file};
                likeliestLine = lines;
            }
        }
    }
    if (!likeliest) {
        throw InputError("{} is empty; it needs a header such as path,text and a row for each clip",
                         file.string());
    }
    lines = likeliestLine;
    return *likeliest;
}

}  // namespace

Dataset readDelimitedTable(std::string_view text, const fs::path& file, const DataSource& source,
                           Quotes quotes) {
    LineReader lines(text, file);
    const TableHeader header = findHeader(lines, file, source, quotes);
    if (const Columns& columns = header.columns; !columns.isComplete()) {
        throw InputError(
            "{} {}{}", file.string(), columns.describeLack(),
            columns.hasAudio() || columns.hasText() ? "" : ", or add a header such as path,text");
    }
    const std::string_view headerLine = lines.line();  // Files that were joined together repeat it.
    Dataset rows{.layout = header.separator == '\t' ? "TSV manifest" : "CSV manifest"};
    while (lines.next()) {
        if (lines.line() == headerLine) {
            continue;
        }
        const int64_t row = lines.number();
        const std::vector<std::string> cells = readRecord(lines, header, quotes);
        if (!std::ranges::all_of(cells, [](const std::string& cell) { return trimmed(cell).empty(); })) {
            header.columns.addRow(cells, file, row, rows);
        }
    }
    return rows;
}

TablePreview previewDelimitedTable(std::string_view text, const fs::path& file, const DataSource& source,
                                   Quotes quotes) {
    LineReader lines(text, file);
    const TableHeader header = findHeader(lines, file, source, quotes);
    TablePreview preview = header.columns.preview(file);
    while (preview.rows.size() < TablePreview::kRows && lines.next()) {
        preview.rows.push_back(readRecord(lines, header, quotes));
    }
    return preview;
}

}  // namespace wavtune
