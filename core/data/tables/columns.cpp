#include "core/data/tables/columns.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/text/unicode.h"

namespace wavtune {
namespace {

/// "Audio File-Path" and "audio_filepath" are the same name.
std::string comparableColumnName(std::string_view name) {
    std::string comparable = lowerCased(composed(trimmed(name)));
    std::erase_if(comparable, [](char character) {
        return std::string_view(" _-#\n").find(character) != std::string_view::npos;
    });
    return comparable;
}

/// "1.5", "1,5", "1,234.5" or "1.234,5": the last mark is the decimal one.
double secondsInCell(std::string_view cell, const std::string& column) {
    std::string number(cell.substr(cell.starts_with('+') ? 1 : 0));
    if (const size_t mark = number.find_last_of(".,"); mark != std::string::npos) {
        std::erase(number, number[mark] == '.' ? ',' : '.');
        std::ranges::replace(number, ',', '.');
    }
    double seconds = 0;
    const char* end = number.data() + number.size();
    const auto parsed = std::from_chars(number.data(), end, seconds);
    if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(seconds) || seconds < 0) {
        throw InputError("{} is '{:.40}'; give a number of seconds, such as 1.5", column, cell);
    }
    return seconds;
}

}  // namespace

Columns::Columns(std::vector<std::string> names, const DataSource& source)
    : names_(std::move(names)),
      wantedAudio_(source.audioColumn),
      wantedText_(source.textColumn),
      wantedSpeaker_(source.speakerColumn) {
    std::vector<std::string> comparable(names_.size());
    std::ranges::transform(names_, comparable.begin(), comparableColumnName);
    const auto firstOf =
        [&comparable](std::initializer_list<std::string_view> aliases) -> std::optional<size_t> {
        for (const std::string_view alias : aliases) {
            if (const auto found = std::ranges::find(comparable, alias); found != comparable.end()) {
                return found - comparable.begin();
            }
        }
        return std::nullopt;
    };
    audio_ = wantedAudio_.empty() ? firstOf({"audiofilepath", "audiopath", "audiofile", "audiofilename",
                                             "wavfilename", "wavpath", "wavfile", "path", "filepath", "audio",
                                             "wav", "filename", "file", "recording", "clip"})
                                  : firstOf({comparableColumnName(wantedAudio_)});
    text_ = wantedText_.empty() ? firstOf({"text", "sentence", "transcript", "transcription",
                                           "normalizedtext", "targettext", "wrd", "words", "utterance"})
                                : firstOf({comparableColumnName(wantedText_)});
    speaker_ = wantedSpeaker_.empty() ? firstOf({"speaker", "speakerid", "spkid", "clientid"})
                                      : firstOf({comparableColumnName(wantedSpeaker_)});
    start_ = firstOf({"offset", "start", "starttime", "begin"});
    end_ = firstOf({"end", "endtime", "stop"});
    duration_ = firstOf({"duration"});
}

std::string Columns::audioIn(const std::vector<std::string>& cells) const {
    return audio_ && *audio_ < cells.size() ? std::string(trimmed(cells[*audio_])) : "";
}

std::string Columns::describeLack() const {
    const std::string& wanted = !hasAudio() ? wantedAudio_ : !hasText() ? wantedText_ : wantedSpeaker_;
    const char* kind = !hasAudio() ? "audio" : !hasText() ? "text" : "speaker";
    return printable(fmt::format("has no {} column{} among: {:.300}; name it with --{}_column_name", kind,
                                 wanted.empty() ? "" : " '" + wanted + "'",
                                 fmt::format("{}", fmt::join(names_, ", ")), kind));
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
    const auto cell = [&cells](std::optional<size_t> column) {
        return column && *column < cells.size() ? trimmed(cells[*column]) : std::string_view();
    };
    const auto seconds = [&](std::optional<size_t> column) {
        return secondsInCell(cell(column), names_[column.value_or(0)]);
    };
    bool overflows = false;
    for (size_t column = size(); column < cells.size(); ++column) {
        overflows = overflows || !cell(column).empty();
    }
    if (overflows || audio_ >= cells.size() || text_ >= cells.size()) {
        throw InputError(
            "the row has {} and the header has {}; {}", countOf(std::ssize(cells), "cell"), size(),
            overflows ? "put quotes around a cell that holds the separator" : "fill in the rest");
    }
    Clip clip{.audio = audioIn(cells), .text = std::string(cell(text_)), .speaker = composed(cell(speaker_))};
    if (clip.audio.empty() || clip.audio.find('\0') != std::string::npos) {
        throw InputError("the row names no audio file; fill in its path");
    }
    // With no column of starts, a duration only describes the file, whose header knows better.
    if (!start_) {
        return clip;
    }
    if (!cell(start_).empty() || !cell(end_).empty()) {
        clip.offset = seconds(start_);
    }
    if (!cell(end_).empty()) {
        clip.duration = seconds(end_) - clip.offset;
        if (clip.duration <= 0) {
            throw InputError("the segment does not end after it starts; correct its times");
        }
    } else if (!cell(duration_).empty()) {
        clip.duration = seconds(duration_);
    }
    return clip;
}

}  // namespace wavtune
