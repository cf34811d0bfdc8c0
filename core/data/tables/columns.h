#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/data/dataset.h"

namespace wavtune {

/// Which of a table's columns, or of a JSON object's keys, hold the parts of a clip.
class Columns {
public:
    Columns(std::vector<std::string> names, const DataSource& source);

    size_t size() const { return names_.size(); }
    bool hasAudio() const { return audio_.has_value(); }
    bool hasText() const { return text_.has_value(); }
    bool isComplete() const { return hasAudio() && hasText() && (speaker_ || wantedSpeaker_.empty()); }

    /// The names and their roles, with no rows yet.
    TablePreview preview(const fs::path& file) const { return {file, names_, {}, audio_, text_, speaker_}; }

    /// The cell of a row that names its audio; empty if the row is too short.
    std::string audioIn(const std::vector<std::string>& cells) const;

    /// What an incomplete set lacks and the option that settles it, to follow the name of a file or row.
    std::string describeLack() const;

    /// Adds the row to `rows`, as a clip or as a problem. The columns must be complete.
    void addRow(const std::vector<std::string>& cells, const fs::path& file, int64_t row,
                Dataset& rows) const;

private:
    Clip toClip(const std::vector<std::string>& cells) const;

    std::vector<std::string> names_;
    std::string wantedAudio_;
    std::string wantedText_;
    std::string wantedSpeaker_;
    std::optional<size_t> audio_;
    std::optional<size_t> text_;
    std::optional<size_t> speaker_;
    std::optional<size_t> start_;
    std::optional<size_t> end_;
    std::optional<size_t> duration_;
};

}  // namespace wavtune
