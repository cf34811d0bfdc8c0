#pragma once

#include <string>
#include <vector>

#include "core/base/folders.h"
#include "core/data/clips/dataset.h"

namespace wavtune::data {

/// A file that lists clips, or a folder that holds them.
struct Listing {
    fs::path file;
    std::string split;  ///< empty if it belongs to none
    bool hasRows = true;
    std::string lack;  ///< why it is only a part of its split; empty if nothing is missing
};

/// One way of arranging a corpus on disk. sources/corpus.cpp lists them in the order that they are tried.
class Layout {
public:
    virtual ~Layout() = default;

    /// The listings at an absolute path, in reading order; none if it is not in this layout.
    virtual std::vector<Listing> find(const fs::path& path) const = 0;

    /// The rows of one listing, without opening any audio: a clip's `audio` is as the listing spells it, and
    /// a `duration` of 0 means to the end of the file. The source's split is the listing's.
    virtual Dataset read(const fs::path& file, const DataSource& source, Reporter& reporter) const = 0;

    /// Empty unless the listings are tables.
    virtual std::optional<TablePreview> preview(const fs::path& /*file*/, const DataSource& /*source*/,
                                                Reporter& /*reporter*/) const {
        return std::nullopt;
    }
};

const Layout& annotatedRecordingsLayout();
const Layout& audiofolderLayout();
const Layout& classFoldersLayout();
const Layout& columnarLayout();
const Layout& commonVoiceLayout();
const Layout& fairseqLayout();
const Layout& kaldiLayout();
const Layout& libriSpeechLayout();
const Layout& ljSpeechLayout();
const Layout& manifestLayout();
const Layout& multilingualLibriSpeechLayout();
/// As textBesideAudioLayout, but it is found by any text that has a recording's name.
const Layout& pairedTextLayout();
const Layout& speechCommandsLayout();
const Layout& sphinxLayout();
const Layout& spontaneousSpeechLayout();
const Layout& textBesideAudioLayout();
const Layout& timitLayout();

/// How many recordings have a .txt or .lab beside them; it stops counting at `most`.
int64_t countUsualPairs(const fs::path& folder, int64_t most);

/// The only table that lists audio in the folder, or in each of its splits' folders, whatever its name.
std::vector<Listing> onlyTablesIn(const fs::path& folder, const DataSource& source);

/// What a file with a table's name turns out to hold.
enum class TableContent { Clips, AudioWithoutTarget, SomethingElse };
TableContent contentOfTable(const fs::path& file, const DataSource& source);

/// One spelling for the names of a split: "Dev" and "valid" give "validation", "test_other" gives
/// "test-other".
std::string standardSplitName(std::string_view name);

/// Whether a text file has anything after its first `headerLines` lines that are not blank.
bool hasRowsAfter(const fs::path& file, int headerLines);

/// A text file of the source, in its encoding.
std::string readListingText(const fs::path& file, const DataSource& source, Reporter& reporter);

/// Both trimmed.
std::pair<std::string_view, std::string_view> firstWordAndRest(std::string_view line);

/// Without marks of what is not speech, such as "[noise]".
std::string withoutBracketedTags(std::string_view text);

/// Something else that is known of a clip. It is kept if the source wants columns, or may want it as a label.
void addColumn(Clip& clip, std::string name, std::string value, const DataSource& source);

bool isAudioName(std::string_view name);
bool isAnnotationName(std::string_view name);

/// "train" for train, "validation" for an4_dev and "test-noisy" for test_noisy; empty if it names no split.
std::string splitInName(std::string_view name);

/// The subfolders that are named after splits, if there is one for training or no other; else `folder`
/// itself.
std::vector<Listing> splitFoldersOf(const fs::path& folder);

}  // namespace wavtune::data
