#pragma once

#include <string>
#include <vector>

#include "core/data/dataset.h"

namespace wavtune {

/// A file that lists clips.
struct Listing {
    fs::path file;
    std::string split;  ///< empty if it belongs to none
    bool hasRows = true;
};

/// One way of arranging a corpus on disk. A new layout is one of these, and an entry in dataset.cpp.
class Layout {
public:
    virtual ~Layout() = default;

    /// The listings at an absolute path, in reading order; none if it is not in this layout.
    virtual std::vector<Listing> find(const fs::path& path) const = 0;

    /// The rows of one listing, without opening any audio: a clip's `audio` is as the listing spells it, and
    /// a `duration` of 0 means to the end of the file.
    virtual Dataset read(const fs::path& file, const DataSource& source, Reporter& reporter) const = 0;

    /// Empty unless the listings are tables.
    virtual std::optional<TablePreview> preview(const fs::path& /*file*/, const DataSource& /*source*/,
                                                Reporter& /*reporter*/) const {
        return std::nullopt;
    }
};

const Layout& commonVoiceLayout();
const Layout& libriSpeechLayout();
const Layout& manifestLayout();
const Layout& textBesideAudioLayout();

/// The folder's CSV, TSV or JSON-lines file, whatever its name, if it has just one.
std::optional<fs::path> onlyTableIn(const fs::path& folder);

/// One spelling for the names of a split: "Dev" and "valid" give "validation", "test_other" gives
/// "test-other".
std::string standardSplitName(std::string_view name);

/// The entries of a folder in sorted order, less the hidden ones; none if it is not a readable folder.
std::vector<fs::directory_entry> visibleEntries(const fs::path& folder);

/// Whether a text file has anything after its first `headerLines` lines that are not blank.
bool hasRowsAfter(const fs::path& file, int headerLines);

}  // namespace wavtune
