// Parquet and Arrow files, as HF datasets writes them, with the recordings inside or named by path.

#include <algorithm>
#include <charconv>
#include <map>

#include "core/base/json.h"
#include "core/base/stop_signal.h"
#include "core/data/layouts/layout.h"
#include "core/data/layouts/shards.h"
#include "core/data/tables/columns.h"
#include "core/speech/audio/audio_address.h"
#include "core/speech/audio/modules.h"

namespace wavtune::data {
namespace {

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

const Layout& columnarLayout() {
    static const ColumnarLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
