#include "core/data/tables/table_header.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/base/error.h"
#include "core/base/unicode.h"
#include "core/data/clips/audio_paths.h"

namespace wavtune::data {
namespace {

using TableRows = std::vector<std::vector<std::string>>;

struct NumberedLine {
    std::string_view text;
    int64_t number = 0;
};

std::vector<Dialect> dialectsFor(std::string_view line, Quotes quotes) {
    const char quote = quotes == Quotes::AreText ? '\0' : trimmed(line).starts_with('\'') ? '\'' : '"';
    return {{'\t', quote}, {',', quote}, {';', quote}, {'|', quote}};
}

/// None if there are more than a table may have.
std::vector<std::string> cellsOfLine(std::string_view line, Dialect dialect) {
    std::vector<std::string> cells = splitRecord(line, dialect).cells;
    return cells.size() > kMaxTableColumns ? std::vector<std::string>() : cells;
}

int64_t filledCells(const std::vector<std::string>& cells) {
    return std::ranges::count_if(cells, [](const std::string& cell) { return !trimmed(cell).empty(); });
}

/// Where a table with no header starts.
struct BareStart {
    size_t line = 0;
    Dialect dialect;
    size_t audio = 0;
};

/// The first line with a cell that is a recording. A file that exists tells the separator best.
std::optional<BareStart> findFirstClip(const std::vector<NumberedLine>& lines, const fs::path& file,
                                       Quotes quotes) {
    constexpr size_t kCellsTried = 8;
    constexpr size_t kLinesTriedForBareNames = 3;  // Each such name is sought with every extension.
    AudioFinder finder;
    for (size_t line = 0; line < lines.size(); ++line) {
        std::optional<BareStart> byName;
        std::vector<Dialect> dialects = dialectsFor(lines[line].text, quotes);
        dialects.push_back({' ', '\0'});
        for (const Dialect dialect : dialects) {
            const std::vector<std::string> cells = cellsOfLine(lines[line].text, dialect);
            for (size_t column = 0; filledCells(cells) > 1 && column < std::min(cells.size(), kCellsTried);
                 ++column) {
                const std::string cell(trimmed(cells[column]));
                const bool hasExtension = mentionsAudioFile(fs::path(cell).extension().native());
                const bool mayLackOne = line < kLinesTriedForBareNames && column == 0 && !cell.empty();
                if ((hasExtension || mayLackOne) && finder.find(cell, file)) {
                    return BareStart{line, dialect, column};
                }
                if (!byName && hasExtension) {
                    byName = {line, dialect, column};
                }
            }
        }
        if (byName) {
            return byName;
        }
    }
    return std::nullopt;
}

/// The least that is common: an unquoted separator in a transcript makes a row wider.
size_t usualWidth(const TableRows& rows) {
    std::map<size_t, size_t> counts;
    for (const std::vector<std::string>& cells : rows) {
        ++counts[cells.size()];
    }
    return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

/// The only other column that is not numbers; or the only one of those with several words in a cell.
std::optional<size_t> guessTargetColumn(const TableRows& rows, size_t width, size_t audio,
                                        const fs::path& file) {
    std::vector<size_t> numbers;
    std::vector<size_t> words;
    std::vector<size_t> sentences;
    for (size_t column = 0; column < width; ++column) {
        std::string all;
        for (const std::vector<std::string>& cells : rows) {
            all += column < cells.size() && column != audio ? trimmed(cells[column]) : "";
        }
        if (!all.empty()) {
            const bool isNumeric = all.find_first_not_of("0123456789.,:") == std::string::npos;
            (isNumeric ? numbers : all.find(' ') == std::string::npos ? words : sentences).push_back(column);
        }
    }
    if (numbers.size() > 1) {
        throw InputError(
            "{} has no header, and its columns of numbers may be times in the recordings; add a header such "
            "as path,start,end,text",
            file.string());
    }
    const std::vector<size_t>& likeliest = !sentences.empty() ? sentences : !words.empty() ? words : numbers;
    return likeliest.size() == 1 ? std::optional(likeliest.front()) : std::nullopt;
}

std::optional<TableHeader> headerOfBareTable(const std::vector<NumberedLine>& lines, const fs::path& file,
                                             DataSource source, Quotes quotes) {
    const std::optional<BareStart> start = findFirstClip(lines, file, quotes);
    if (!start) {
        return std::nullopt;
    }
    TableRows rows;
    for (size_t line = start->line; line < lines.size(); ++line) {
        if (auto cells = cellsOfLine(lines[line].text, start->dialect); filledCells(cells) > 1) {
            rows.push_back(std::move(cells));
        }
    }
    const size_t width = usualWidth(rows);
    const bool followsNames = start->line > 0 && start->dialect.separator != ' ' &&
                              filledCells(cellsOfLine(lines[start->line - 1].text, start->dialect)) > 1;
    if (followsNames) {
        return std::nullopt;
    }
    std::vector<std::string> names;
    while (names.size() < width) {
        names.push_back(std::to_string(names.size() + 1));
    }
    if (source.audioColumn.empty()) {
        source.audioColumn = std::to_string(start->audio + 1);
    }
    if (std::string& target = source.target == config::Target::Label ? source.labelColumn : source.textColumn;
        target.empty()) {
        const std::optional<size_t> guess = guessTargetColumn(rows, width, start->audio, file);
        target = guess ? names[*guess] : "";
    }
    return TableHeader{Columns(names, source), start->dialect, "", lines[start->line].number};
}

}  // namespace

TableHeader findHeader(std::string_view start, const fs::path& file, const DataSource& source,
                       Quotes quotes) {
    const auto likeness = [](const Columns& columns) {
        return std::tuple(columns.hasAudio(), columns.hasTarget(), columns.size());
    };
    std::vector<NumberedLine> tried;
    std::optional<TableHeader> likeliest;
    for (LineReader lines(start, file); tried.size() <= kMaxTitleLines && lines.next();) {
        tried.push_back({lines.line(), lines.number()});
        for (const Dialect dialect : dialectsFor(lines.line(), quotes)) {
            TableHeader header{Columns(cellsOfLine(lines.line(), dialect), source), dialect,
                               std::string(lines.line()), lines.number() + 1};
            const Columns& columns = header.columns;
            if (columns.isComplete()) {
                return header;
            }
            // Among lines that name neither column, the first is the one to show.
            const bool competes = tried.size() == 1 || columns.hasAudio() || columns.hasTarget();
            if (!likeliest || (competes && likeness(columns) > likeness(likeliest->columns))) {
                likeliest = std::move(header);
            }
        }
    }
    if (!likeliest) {
        throw InputError("{} is empty; it needs a header such as path,text and a row for each clip",
                         file.string());
    }
    return headerOfBareTable(tried, file, source, quotes).value_or(*likeliest);
}

}  // namespace wavtune::data
