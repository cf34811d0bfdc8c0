#pragma once

#include <string>
#include <vector>

#include "core/data/clips/clip.h"

namespace wavtune::data {

struct DataSource {
    fs::path path;      ///< a manifest, a folder in a known layout or a hub name; several are joined by +
    std::string split;  ///< "train", "train+validation" or "train[:10%]"; empty: everything
    std::string audioColumn;  ///< empty: found by its usual names
    std::string textColumn;
    std::string speakerColumn;
    std::string labelColumn;
    config::Target target = config::Target::Transcript;  ///< what each row must have
    bool keepsColumns = false;      ///< fills Clip::columns, by which errors can be grouped
    std::string encoding;           ///< of text that is not Unicode; empty: such text is an error
    std::string sheet;              ///< of a workbook; empty: the first that has the columns
    bool readsEveryHeader = false;  ///< even if a large corpus states its lengths
    std::string tier;               ///< an annotation's tier; empty: all that look like transcripts
    std::string configName;         ///< a subfolder, or a hub dataset's configuration
    fs::path cacheDir;              ///< for the hub; empty: HF's cache
    std::string token;
    bool takesRejected = false;  ///< "everything" includes the split that the corpus's reviewers rejected

    std::optional<int64_t> channel;  ///< from 1; empty: all are mixed
    bool foldersAreText = false;  ///< a folder's name may be taken for the transcript of the recordings in it
    bool trustsUnchecked = false;  ///< a model's unchecked lines are taken for transcripts

    bool needsTarget = true;  ///< if not, a table may lack the column of `target`

    bool operator==(const DataSource&) const = default;
};

/// The start of a manifest as it is written, and the columns that would be read.
struct TablePreview {
    static constexpr size_t kRows = 20;

    fs::path file;
    std::vector<std::string> columns;
    std::vector<std::vector<std::string>> rows;
    std::optional<size_t> audio;
    std::optional<size_t> text;
    std::optional<size_t> speaker;
    std::optional<size_t> label;

    static void fields(auto& self, auto visit) {
        visit("file", self.file);
        visit("columns", self.columns);
        visit("rows", self.rows);
        visit("audio", self.audio);
        visit("text", self.text);
        visit("speaker", self.speaker);
        visit("label", self.label);
    }
};

struct Dataset {
    std::string layout;       ///< "CSV manifest", "LibriSpeech", ...
    std::vector<Clip> clips;  ///< in the source's order; a transcript may be empty
    std::vector<Problem> problems;
    std::vector<Clip> excluded;      ///< by `--corrections`
    int64_t resampled = 0;           ///< clips that are not at kSampleRate
    int64_t downmixed = 0;           ///< clips with several channels
    std::vector<std::string> tiers;  ///< what DataSource::tier could name
};

}  // namespace wavtune::data
