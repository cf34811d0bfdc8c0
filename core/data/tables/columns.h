#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/clips/dataset.h"

namespace wavtune::data {

/// How a table sets its cells apart.
struct Dialect {
    char separator = ',';  ///< a space separates only the first word from the rest
    char quote = '"';      ///< 0 if every quote is text
};

struct TableRecord {
    std::vector<std::string> cells;
    size_t bytes = 0;  ///< up to the end of its last line
    bool hasStrayQuotes = false;
};

/// The cells at the start of `text`, up to the first line end outside quotes. Transcripts often have quotes
/// that break RFC 4180; all the quotes of such a line are read as text, so that they cannot swallow the next
/// rows.
TableRecord splitRecord(std::string_view text, Dialect dialect);

/// "1.5", "1,5", "1.234,5", "0:01:02.5" or "1500 ms". A bare number counts `unit` seconds each. Throws
/// InputError, naming `column`, for anything else.
double secondsInCell(std::string_view cell, double unit, const std::string& column);

/// Which of a table's columns, or of a JSON object's keys, hold the parts of a clip.
class Columns {
public:
    Columns(std::vector<std::string> names, const DataSource& source);

    const std::vector<std::string>& names() const { return names_; }
    size_t size() const { return names_.size(); }
    bool hasAudio() const { return audio_.has_value(); }
    /// What is to be learnt: the transcript, or the class.
    bool hasTarget() const { return target().has_value(); }
    bool isComplete() const { return !firstLack(); }

    /// The names and their roles, with no rows yet.
    TablePreview preview(const fs::path& file) const {
        return {file, names_, {}, audio_, text_, speaker_, label_};
    }

    /// The cell of a row that names its audio; empty if the row is too short.
    std::string audioIn(const std::vector<std::string>& cells) const;

    /// What an incomplete set lacks and the option that settles it, to follow the name of a file or row.
    std::string describeLack() const;

    /// Adds the row to `rows`, as a clip or as a problem. The columns must be complete.
    void addRow(const std::vector<std::string>& cells, const fs::path& file, int64_t row,
                Dataset& rows) const;

private:
    struct Lack {
        const char* role;
        std::string wanted;
    };
    struct TimeColumn {
        std::optional<size_t> index;
        double unit = 1;  ///< seconds
    };

    std::optional<size_t> target() const { return source_.target == config::Target::Label ? label_ : text_; }
    std::optional<Lack> firstLack() const;
    Clip toClip(const std::vector<std::string>& cells) const;
    void readTimes(const std::vector<std::string>& cells, Clip& clip) const;

    std::vector<std::string> names_;
    DataSource source_;
    std::optional<size_t> audio_;
    std::optional<size_t> text_;
    std::optional<size_t> speaker_;
    std::optional<size_t> label_;
    std::optional<size_t> uncheckedMark_;
    TimeColumn start_;
    TimeColumn end_;
    TimeColumn duration_;
    std::vector<size_t> others_;  ///< to keep in Clip::columns
};

}  // namespace wavtune::data
