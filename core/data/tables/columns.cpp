#include "core/data/tables/columns.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include <csv.h>
#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/data/annotation/unchecked_lines.h"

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

using ColumnAliases = std::initializer_list<std::string_view>;

/// "Audio File-Path" and "audio_filepath" are the same name.
std::string comparableColumnName(std::string_view name) {
    std::string comparable;
    for (const std::string lower = lowerCased(composed(name)); const auto word : splitAtWhiteSpace(lower)) {
        comparable += word;
    }
    std::erase_if(comparable, [](char character) {
        return std::string_view("_-#.()[]*").find(character) != std::string_view::npos;
    });
    return comparable;
}

std::optional<size_t> firstColumnOf(const std::vector<std::string>& names, ColumnAliases aliases,
                                    const std::string& suffix = "") {
    for (const std::string_view alias : aliases) {
        if (const auto found = std::ranges::find(names, std::string(alias) + suffix); found != names.end()) {
            return found - names.begin();
        }
    }
    return std::nullopt;
}

std::string_view cellAt(const std::vector<std::string>& cells, std::optional<size_t> column) {
    return column && *column < cells.size() ? trimmed(cells[*column]) : std::string_view();
}

/// Without the apostrophe that keeps a spreadsheet from taking it for a formula.
std::string textInCell(std::string_view cell) {
    const bool isGuarded = cell.starts_with('\'') && cell.substr(1).find_first_of("=+-@") == 0;
    return std::string(cell.substr(isGuarded ? 1 : 0));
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

Columns::Columns(std::vector<std::string> names, const DataSource& source)
    : names_(std::move(names)), source_(source) {
    std::vector<std::string> comparable(names_.size());
    std::ranges::transform(names_, comparable.begin(), comparableColumnName);
    const auto role = [&comparable](const std::string& wanted, ColumnAliases aliases) {
        return wanted.empty() ? firstColumnOf(comparable, aliases)
                              : firstColumnOf(comparable, {comparableColumnName(wanted)});
    };
    const auto time = [&comparable](ColumnAliases aliases) -> TimeColumn {
        for (const std::string unit :
             {"", "s", "sec", "secs", "seconds", "inseconds", "ms", "msec", "inms", "milliseconds"}) {
            if (const std::optional<size_t> found = firstColumnOf(comparable, aliases, unit)) {
                return {found, unit.find('m') == std::string::npos ? 1 : 1e-3};
            }
        }
        return {};
    };
    audio_ = role(source.audioColumn, {"audiofilepath", "audiopath", "audiofile", "audiofilename",
                                       "wavfilename", "wavpath", "wavfile", "path", "filepath", "audio",
                                       "wav", "filename", "file", "recording", "clip", "soundfile"});
    text_ = role(source.textColumn, {"text", "sentence", "transcript", "transcription", "normalizedtext",
                                     "targettext", "wrd", "words", "utterance", "phonemes", "txt"});
    speaker_ =
        role(source.speakerColumn, {"speaker", "speakerid", "spkid", "clientid", "speakername", "spk"});
    label_ = role(source.labelColumn, {"label", "labels", "class", "classname", "category", "intent",
                                       "emotion", "keyword", "command", "target"});
    if (!audio_) {  // as for most lines that are tried for a header
        return;
    }
    uncheckedMark_ = firstColumnOf(comparable, {"unchecked"});
    start_ = time({"offset", "start", "starttime", "begin", "begintime"});
    end_ = start_.index ? time({"end", "endtime", "stop"}) : TimeColumn();
    duration_ = time({"duration"});
    for (size_t column = 0; source.keepsColumns && column < size(); ++column) {
        const std::initializer_list<std::optional<size_t>> roles = {
            audio_,          text_,
            speaker_,        uncheckedMark_,
            start_.index,    end_.index,
            duration_.index, source.target == config::Target::Label ? label_ : std::nullopt};
        if (!comparable[column].empty() && std::ranges::count(roles, column) == 0) {
            others_.push_back(column);
        }
    }
}

std::optional<Columns::Lack> Columns::firstLack() const {
    if (!audio_) {
        return Lack{"audio", source_.audioColumn};
    }
    if (!text_ && source_.target == config::Target::Transcript && source_.needsTarget) {
        return Lack{"text", source_.textColumn};
    }
    if (!label_ && (source_.target == config::Target::Label || !source_.labelColumn.empty())) {
        return Lack{"label", source_.labelColumn};
    }
    if (!speaker_ && !source_.speakerColumn.empty()) {
        return Lack{"speaker", source_.speakerColumn};
    }
    return std::nullopt;
}

std::string Columns::audioIn(const std::vector<std::string>& cells) const {
    return std::string(cellAt(cells, audio_));
}

std::string Columns::describeLack() const {
    const auto [role, wanted] = firstLack().value();
    const bool mayClassify = audio_ && !text_ && label_ && source_.target == config::Target::Transcript;
    return printable(fmt::format("has no {} column{} among: {:.300}; name it with --{}_column_name{}", role,
                                 wanted.empty() ? "" : " '" + wanted + "'",
                                 fmt::format("{}", fmt::join(names_, ", ")), role,
                                 mayClassify ? ", or give --task classification" : ""));
}

void Columns::addRow(const std::vector<std::string>& cells, const fs::path& file, int64_t row,
                     Dataset& rows) const {
    try {
        Clip& clip = rows.clips.emplace_back(toClip(cells));
        clip.file = file;
        clip.row = row;
    } catch (const InputError& error) {
        rows.problems.push_back({file, row, printable(error.what())});
    }
}

Clip Columns::toClip(const std::vector<std::string>& cells) const {
    bool overflows = false;
    for (size_t column = size(); column < cells.size(); ++column) {
        overflows = overflows || !cellAt(cells, column).empty();
    }
    if (overflows || audio_ >= cells.size() || target() >= cells.size()) {
        throw InputError(
            "the row has {} and the table has {}; {}", countOf(std::ssize(cells), "cell"),
            countOf(std::ssize(names_), "column"),
            overflows ? "put quotes around a cell that holds the separator" : "fill in the rest");
    }
    Clip clip{.audio = textInCell(cellAt(cells, audio_)),
              .text = textInCell(cellAt(cells, text_)),
              .speaker = composed(textInCell(cellAt(cells, speaker_))),
              .label = composed(textInCell(cellAt(cells, label_)))};
    if (clip.audio.empty() || clip.audio.find('\0') != std::string::npos) {
        throw InputError("the row names no audio file; fill in its path");
    }
    clip.isUnchecked = uncheckedMark_ && cellAt(cells, uncheckedMark_) == uncheckedMarkOf(clip.text);
    readTimes(cells, clip);
    for (const size_t column : others_) {
        if (const std::string_view value = cellAt(cells, column); !value.empty()) {
            clip.columns.push_back({std::string(trimmed(names_[column])), textInCell(value)});
        }
    }
    return clip;
}

void Columns::readTimes(const std::vector<std::string>& cells, Clip& clip) const {
    const auto isGiven = [&cells](const TimeColumn& column) { return !cellAt(cells, column.index).empty(); };
    const auto seconds = [&](const TimeColumn& column) {
        return secondsInCell(cellAt(cells, column.index), column.unit, names_[column.index.value_or(0)]);
    };
    if (!start_.index) {
        try {
            clip.duration = isGiven(duration_) ? seconds(duration_) : 0;
            clip.statesLength = clip.duration > 0;
        } catch (const InputError&) {  // It only describes the file, whose header knows better.
        }
        return;
    }
    if (isGiven(start_) || isGiven(end_)) {
        clip.offset = seconds(start_);
    }
    if (isGiven(end_)) {
        clip.duration = seconds(end_) - clip.offset;
        if (clip.duration <= 0) {
            throw InputError("the segment does not end after it starts; correct its times");
        }
        // SpeechBrain counts the start and the end in samples, and only the duration in seconds.
        const double rate = clip.duration /
                            numberInCell(cellAt(cells, duration_.index), false).value_or(INFINITY) /
                            duration_.unit;
        for (const double usual : {1e3, 8e3, 16e3, 22.05e3, 24e3, 32e3, 44.1e3, 48e3}) {
            if (std::abs(rate / usual - 1) < 0.02) {
                clip.offset /= usual;
                clip.duration /= usual;
            }
        }
    } else if (isGiven(duration_)) {
        clip.duration = seconds(duration_);
    }
}

}  // namespace wavtune::data
