#include "core/data/layouts/columnar.h"

#include <algorithm>
#include <charconv>
#include <map>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/json.h"
#include "core/base/stop_signal.h"
#include "core/data/tables/columns.h"
#include "core/speech/audio/audio_address.h"
#include "core/speech/audio/modules.h"

namespace wavtune::data {
namespace {

constexpr std::string_view kDefaultConfig = "default";

struct ShardPlace {
    std::string config;
    std::string split;
};

/// data/train-00000-of-00002.parquet, tr/test/0000.parquet, other/data-00000-of-00001.arrow or
/// corpus-train.arrow
ShardPlace placeOfShard(const fs::path& name) {
    std::string stem = name.stem();
    const size_t of = stem.find("-of-");
    const bool isNumbered = of != std::string::npos;
    stem.erase(std::min(of, stem.size()));
    if (const size_t last = stem.find_last_not_of("0123456789");
        last == std::string::npos || (stem.size() - last > 4 && (stem[last] == '-' || stem[last] == '_'))) {
        stem.erase(last == std::string::npos ? 0 : last);
    }
    const bool isNameless = stem.empty() || stem == "data" || stem == "part";
    fs::path folder = name.parent_path();
    std::string split = splitInName(folder.filename().native());
    if (split.empty() && isNameless && folder.filename() != "data") {
        split = standardSplitName(folder.filename().native());
    }
    if (!split.empty()) {
        folder = folder.parent_path();
    } else if (split = splitInName(stem); split.empty()) {
        split = isNumbered && !isNameless ? standardSplitName(stem) : "train";
    }
    fs::path config;
    for (const fs::path& part : folder) {
        config = part == "data" || part == "partial" ? config : config / part;
    }
    return {config.empty() ? std::string(kDefaultConfig) : config.string(), split};
}

constexpr int kMaxShardDepth = 4;

/// A file's rows, with HF's class numbers turned into their names.
class ColumnarTable {
public:
    ColumnarTable(fs::path file, DataSource source)
        : file_(std::move(file)),
          schema_(speech::withColumnarReader(
              file_, [this](speech::ColumnarReader& reader) { return reader.readSchema(file_); })) {
        findClassNames();
        // Not by name: `path` tells where the recording lay on the uploader's machine.
        if (source.audioColumn.empty() && !schema_.audioColumns.empty()) {
            source.audioColumn = schema_.audioColumns.front();
        }
        columns_.emplace(schema_.columns, source);
        if (!columns_->isComplete() && !classNames_.empty()) {
            std::string& lacking =
                source.target == config::Target::Label ? source.labelColumn : source.textColumn;
            lacking = lacking.empty() ? schema_.columns[classNames_.begin()->first] : lacking;
            columns_.emplace(schema_.columns, source);
        }
    }

    const Columns& columns() const { return *columns_; }

    void readRows(const speech::ColumnarReader::RowTaker& take) const {
        speech::withColumnarReader(file_, [&](speech::ColumnarReader& reader) {
            reader.readRows(file_, [&](std::vector<std::string>& cells) {
                throwIfStopped();
                for (const auto& [column, names] : classNames_) {
                    std::string& cell = cells[column];
                    size_t number = names.size();  // -1 stands for no class.
                    std::from_chars(cell.data(), cell.data() + cell.size(), number);
                    cell = number < names.size() ? names[number] : "";
                }
                return take(cells);
            });
        });
    }

private:
    void findClassNames() {
        if (schema_.hfMetadata.empty()) {
            return;
        }
        const Json metadata = parseJson(schema_.hfMetadata, "the metadata of " + file_.string());
        for (size_t column = 0; column < schema_.columns.size(); ++column) {
            const auto place = Json::json_pointer("/info/features") / schema_.columns[column] / "names";
            if (metadata.contains(place) && metadata.at(place).is_array()) {
                for (const Json& name : metadata.at(place)) {
                    classNames_[column].push_back(asText(name));
                }
            }
        }
    }

    fs::path file_;
    speech::ColumnarSchema schema_;
    std::map<size_t, std::vector<std::string>> classNames_;  ///< by column
    std::optional<Columns> columns_;
};

class ColumnarLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        if (!fs::is_directory(path)) {
            return speech::isColumnarFile(path.native()) ? std::vector<Listing>{{path}}
                                                         : std::vector<Listing>();
        }
        std::vector<fs::path> names;
        walkFolders(path, kMaxShardDepth, [&](const FolderNames& folder) {
            for (const std::string& name : folder.files) {
                if (isShardName(name)) {
                    names.push_back((folder.path / name).lexically_relative(path));
                }
            }
            return Walk::Deeper;
        });
        return listShards(path, names, "", path.string());
    }

    Dataset read(const fs::path& file, const DataSource& source, Reporter& /*reporter*/) const override {
        const ColumnarTable table(file, source);
        if (!table.columns().isComplete()) {
            throw InputError("{} {}", file.string(), table.columns().describeLack());
        }
        Dataset rows{.layout = extensionOf(file.native()) == ".arrow" ? "Arrow" : "Parquet"};
        int64_t row = 0;
        table.readRows([&](const std::vector<std::string>& cells) {
            table.columns().addRow(cells, file, ++row, rows);
            return true;
        });
        return rows;
    }

    std::optional<TablePreview> preview(const fs::path& file, const DataSource& source,
                                        Reporter& /*reporter*/) const override {
        const ColumnarTable table(file, source);
        TablePreview preview = table.columns().preview(file);
        table.readRows([&](std::vector<std::string> cells) {
            for (std::string& cell : cells) {
                cell = cell.starts_with(file.native()) ? fs::path(cell).filename().string() : cell;
            }
            preview.rows.push_back(std::move(cells));
            return preview.rows.size() < TablePreview::kRows;
        });
        return preview;
    }
};

}  // namespace

bool isShardName(const std::string& name) {
    const std::string own = fs::path(name).filename();
    return speech::isColumnarFile(own) && !own.starts_with("cache-") && own != "metadata.parquet";
}

void markPartialSplits(std::vector<Listing>& listings, const fs::path& root,
                       const std::vector<fs::path>& names) {
    // train-00001-of-00004.parquet is number 1 of the series "train-" of 4.
    const auto seriesOf = [](const fs::path& shard) -> std::pair<std::string, int64_t> {
        const std::string& name = shard.native();
        const size_t of = name.find("-of-", name.rfind('/') + 1);
        const size_t number = of == std::string::npos ? of : name.find_last_not_of("0123456789", of - 1) + 1;
        return {name.substr(0, number), number < of ? std::strtoll(&name[of + 4], nullptr, 10) : 0};
    };
    std::map<std::pair<std::string, int64_t>, int64_t> present;
    for (const fs::path& name : names) {
        ++present[seriesOf(name)];
    }
    for (Listing& listing : listings) {
        const fs::path name = listing.file.lexically_relative(root);
        const auto series = seriesOf(name);
        if (present[series] < series.second) {
            listing.lack = fmt::format(
                "has only {} of the {} shards {}*; fetch the others, or name the files that you mean, joined "
                "with +",
                present[series], series.second, printable(series.first));
        }
        // The hub converts only the first 5 GB of a large dataset, and says so in the folder's name.
        const std::string folders = '/' + name.parent_path().native() + '/';
        if (folders.find("/partial-") != std::string::npos ||
            folders.find("/partial/") != std::string::npos) {
            listing.split.insert(0, listing.split.starts_with(kPartialPrefix) ? "" : kPartialPrefix);
        }
    }
}

std::vector<Listing> listShards(const fs::path& root, const std::vector<fs::path>& names,
                                const std::string& config, const std::string& dataset) {
    std::map<std::string, std::vector<Listing>> byConfig;
    for (const fs::path& name : names) {
        const ShardPlace place = placeOfShard(name);
        byConfig[place.config].push_back({root / name, place.split});
    }
    for (auto& [name, listings] : byConfig) {
        markPartialSplits(listings, root, names);
    }
    if (config.empty() && byConfig.size() <= 1) {
        return byConfig.empty() ? std::vector<Listing>() : byConfig.begin()->second;
    }
    const auto chosen = byConfig.find(config.empty() ? std::string(kDefaultConfig) : config);
    if (chosen == byConfig.end()) {
        std::vector<std::string> known;
        known.reserve(byConfig.size());
        for (const auto& [name, listings] : byConfig) {
            known.push_back(name);
        }
        refuseConfig(dataset, config, known);
    }
    return chosen->second;
}

void refuseConfig(const std::string& dataset, const std::string& config,
                  const std::vector<std::string>& known) {
    throw InputError(
        "{} has {}; give --dataset_config_name one of: {:.600}", dataset,
        config.empty() ? "several configurations" : "no configuration '" + printable(config) + "'",
        printable(fmt::format("{}", fmt::join(known, ", "))));
}

// Parquet and Arrow files, as HF datasets writes them, with the recordings inside or named by path.

const Layout& columnarLayout() {
    static const ColumnarLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
