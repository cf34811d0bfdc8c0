// A CSV, TSV, JSON-lines or .xlsx file, or a folder of them that are named after their splits.

#include <algorithm>
#include <array>

#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/clips/audio_paths.h"
#include "core/data/layouts/layout.h"
#include "core/data/tables/json_lines.h"
#include "core/data/tables/table_file.h"
#include "core/data/tables/workbook.h"

namespace wavtune::data {
namespace {

bool hasManifestExtension(const fs::path& file) {
    constexpr std::array<std::string_view, 6> kExtensions = {".csv",    ".tsv",  ".jsonl",
                                                             ".ndjson", ".json", ".xlsx"};
    // Excel keeps a file ~$name.xlsx beside a workbook that is open.
    return !file.filename().native().starts_with("~$") &&
           std::ranges::count(kExtensions, lowerCased(file.extension().native())) > 0;
}

/// "train" for train.csv and train_manifest.json, "test-noisy" for an4_test_noisy.csv; empty for
/// metadata.csv.
std::string splitNamedBy(const fs::path& file) {
    std::string split = splitInName(file.stem().native());
    // eval.csv often lies beside test.csv.
    if (split.starts_with("test") && lowerCased(file.stem().native()).find("test") == std::string::npos) {
        split.replace(0, 4, "eval");
    }
    return standardSplitName(split.substr(0, split.find("-manifest")));
}

class ManifestLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        std::vector<Listing> splits;
        std::vector<Listing> others;
        for (const std::string& name : namesIn(path).files) {
            if (const fs::path file = path / name; hasManifestExtension(file)) {
                const std::string start = peekAtTextFile(file);
                const bool hasRows = Workbook::recognises(file) || mentionsAudioFile(start) ||
                                     hasRowsAfter(file, looksLikeJson(start) ? 0 : 1);
                const std::string split = splitNamedBy(file);
                if (!split.empty()) {
                    splits.push_back({file, split, hasRows});
                } else if (const std::string stem = lowerCased(file.stem().native());
                           stem == "manifest" || stem == "metadata") {
                    others.push_back({file});
                }
            }
        }
        return splits.empty() ? others : splits;
    }

    Dataset read(const fs::path& file, const DataSource& source, Reporter& reporter) const override {
        return readTable(file, source, reporter, Quotes::WrapCells);
    }

    std::optional<TablePreview> preview(const fs::path& file, const DataSource& source,
                                        Reporter& reporter) const override {
        return previewTableFile(file, source, reporter, Quotes::WrapCells);
    }
};

}  // namespace

TableContent contentOfTable(const fs::path& file, const DataSource& source) {
    const bool mentionsAudio = mentionsAudioFile(peekAtTextFile(file));
    // Reading a large one twice would take time, and no stray file is large and full of recordings' names.
    if (std::error_code gone;
        fs::file_size(file, gone) > kMiB / 4 && (mentionsAudio || Workbook::recognises(file))) {
        return TableContent::Clips;
    }
    try {
        SilentReporter toldOnReading;
        if (const TablePreview table =
                manifestLayout().preview(file, source, toldOnReading).value_or(TablePreview());
            table.audio) {
            return (source.target == config::Target::Label ? table.label : table.text)
                       ? TableContent::Clips
                       : TableContent::AudioWithoutTarget;
        }
    } catch (const EncodingError&) {
        return TableContent::Clips;  // Reading it names the option.
    } catch (const InputError&) {    // It is judged by what it mentions.
    }
    return mentionsAudio ? TableContent::AudioWithoutTarget : TableContent::SomethingElse;
}

std::vector<Listing> onlyTablesIn(const fs::path& folder, const DataSource& source) {
    const auto onlyTableIn = [&source](const fs::path& place) {
        std::vector<fs::path> tables;
        for (const std::string& name : namesIn(place).files) {
            // A .json file is more often a config. WeNet's manifest is data.list.
            if ((hasManifestExtension(name) && !name.ends_with(".json")) || name.ends_with(".list")) {
                tables.push_back(place / name);
            }
        }
        if (constexpr size_t kMostTried = 8; tables.size() > 1 && tables.size() <= kMostTried) {
            std::erase_if(tables, [&](const fs::path& file) {
                return contentOfTable(file, source) != TableContent::Clips;
            });
        }
        return tables.size() == 1 ? tables.front() : fs::path();
    };
    if (const fs::path table = onlyTableIn(folder); !table.empty()) {
        return {{table}};
    }
    std::vector<Listing> listings;
    for (const Listing& split : splitFoldersOf(folder)) {
        if (const fs::path table = split.split.empty() ? fs::path() : onlyTableIn(split.file);
            !table.empty()) {
            listings.push_back({table, split.split});
        }
    }
    return listings;
}

const Layout& manifestLayout() {
    static const ManifestLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
