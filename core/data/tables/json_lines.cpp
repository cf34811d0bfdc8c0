#include "core/data/tables/json_lines.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/wording.h"
#include "core/data/tables/columns.h"
#include "core/data/text_file.h"

namespace wavtune {
namespace {

/// Past white space, and the comments and Markdown fences that a pasted file brings along.
std::string_view jsonContent(std::string_view text) {
    while (true) {
        text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
        if (!text.starts_with("//") && !text.starts_with('#') && !text.starts_with("```")) {
            return text;
        }
        text.remove_prefix(std::min(text.find('\n'), text.size()));
    }
}

std::string jsonValueAsCell(const Json& value) {
    if (value.is_string()) {
        return value.get<std::string>();
    }
    if (value.is_object() && value.contains("path")) {  // as HF's datasets writes audio
        return jsonValueAsCell(value["path"]);
    }
    return value.is_number() ? value.dump() : "";
}

void addJsonRow(const Json& object, const fs::path& file, int64_t row, const DataSource& source,
                Dataset& rows) {
    if (!object.is_object()) {
        throw InputError(R"(the row is not a JSON object; write it as {{"path": ..., "text": ...}})");
    }
    std::vector<std::string> keys;
    std::vector<std::string> cells;
    for (const auto& [key, value] : object.items()) {
        keys.push_back(key);
        cells.push_back(jsonValueAsCell(value));
    }
    const Columns columns(std::move(keys), source);
    if (!columns.isComplete()) {
        throw InputError("the row {}", columns.describeLack());
    }
    columns.addRow(cells, file, row, rows);
}

/// Calls `visit(row, parse)` until it returns false. `parse()` gives the row's value, or throws InputError.
void forEachJsonRow(std::string_view text, const fs::path& file, const auto& visit) {
    if (jsonContent(text).starts_with('[')) {
        int64_t row = 0;
        for (const Json& object : parseJson(jsonContent(text), file.string())) {
            if (!visit(++row, [&] { return object; })) {
                return;
            }
        }
        return;
    }
    for (LineReader lines(text, file); lines.next();) {
        // Lines cut from an array end in a comma.
        const std::string_view line =
            jsonContent(lines.line().substr(0, lines.line().find_last_not_of(", \t") + 1));
        if (!line.empty() && !visit(lines.number(), [&] { return parseJson(line, "the row"); })) {
            return;
        }
    }
}

}  // namespace

bool looksLikeJson(std::string_view text) {
    const std::string_view start = jsonContent(text);
    return start.starts_with('{') ||
           (start.starts_with('[') && jsonContent(start.substr(1)).starts_with('{'));
}

Dataset readJsonLines(std::string_view text, const fs::path& file, const DataSource& source) {
    Dataset rows{.layout = "JSON-lines manifest"};
    bool anyHasTheKeys = false;
    const auto add = [&](int64_t row, const auto& parse) {
        try {
            addJsonRow(parse(), file, row, source, rows);
            anyHasTheKeys = true;
        } catch (const InputError& error) {
            rows.problems.push_back({file, row, printable(error.what())});
        }
        return true;
    };
    if (jsonContent(text).starts_with('[')) {
        rows.layout = "JSON manifest";
    }
    forEachJsonRow(text, file, add);
    if (!anyHasTheKeys && !rows.problems.empty()) {
        throw InputError("{} needs one JSON object a line, each with a clip; at row {}, {}", file.string(),
                         rows.problems.front().row, rows.problems.front().reason);
    }
    return rows;
}

TablePreview previewJsonLines(std::string_view text, const fs::path& file, const DataSource& source) {
    std::vector<Json> objects;
    Json everyKey = Json::object();
    forEachJsonRow(text, file, [&](int64_t /*row*/, const auto& parse) {
        try {
            if (Json object = parse(); object.is_object()) {
                everyKey.update(object);
                objects.push_back(std::move(object));
            }
        } catch (const InputError&) {  // readJsonLines names the row.
        }
        return objects.size() < TablePreview::kRows;
    });
    std::vector<std::string> keys;
    for (const auto& [key, value] : everyKey.items()) {
        keys.push_back(key);
    }
    TablePreview preview = Columns(keys, source).preview(file);
    for (const Json& object : objects) {
        std::vector<std::string>& cells = preview.rows.emplace_back();
        for (const std::string& key : keys) {
            cells.push_back(jsonValueAsCell(object.value(key, Json())));
        }
    }
    return preview;
}

}  // namespace wavtune
