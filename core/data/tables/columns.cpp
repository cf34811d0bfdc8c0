#include "core/data/tables/columns.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/data/tables/cells.h"

namespace wavtune::data {
namespace {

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
                                     "targettext", "wrd", "words", "utterance", "phonemes"});
    speaker_ =
        role(source.speakerColumn, {"speaker", "speakerid", "spkid", "clientid", "speakername", "spk"});
    label_ = role(source.labelColumn, {"label", "labels", "class", "classname", "category", "intent",
                                       "emotion", "keyword", "command", "target"});
    if (!audio_) {  // as for most lines that are tried for a header
        return;
    }
    start_ = time({"offset", "start", "starttime", "begin", "begintime"});
    end_ = start_.index ? time({"end", "endtime", "stop"}) : TimeColumn();
    duration_ = time({"duration"});
    for (size_t column = 0; source.keepsColumns && column < size(); ++column) {
        const std::initializer_list<std::optional<size_t>> roles = {
            audio_,
            text_,
            speaker_,
            start_.index,
            end_.index,
            duration_.index,
            source.target == config::Target::Label ? label_ : std::nullopt};
        if (!comparable[column].empty() && std::ranges::count(roles, column) == 0) {
            others_.push_back(column);
        }
    }
}

std::optional<Columns::Lack> Columns::firstLack() const {
    if (!audio_) {
        return Lack{"audio", source_.audioColumn};
    }
    if (!text_ && source_.target == config::Target::Transcript) {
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
    } else if (isGiven(duration_)) {
        clip.duration = seconds(duration_);
    }
}

}  // namespace wavtune::data
