#include "core/data/tables/json_lines.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/json.h"
#include "core/base/unicode.h"
#include "core/data/tables/columns.h"

namespace wavtune::data {
namespace {

/// Past white space, and the comments and Markdown fences that a pasted file brings along.
std::string_view jsonContent(std::string_view text) {
    while (true) {
        text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
        if (text.starts_with("/*")) {
            text.remove_prefix(std::min(text.find("*/", 2), text.size() - 2) + 2);
        } else if (text.starts_with("//") || text.starts_with('#') || text.starts_with("```")) {
            text.remove_prefix(std::min(text.find('\n'), text.size()));
        } else {
            return text;
        }
    }
}

std::string jsonValueAsCell(const Json& value) {
    if (value.is_string()) {
        return value.get<std::string>();
    }
    if (value.is_object()) {  // as HF's datasets and SpeechBrain write audio
        return jsonValueAsCell(value.value("path", value.value("file", Json())));
    }
    if (!value.is_array()) {
        return value.is_null() ? "" : value.dump();
    }
    std::string words;  // or phonemes
    for (const Json& word : value) {
        words += word.is_string() ? word.get<std::string>() + ' ' : "";
    }
    return words;
}

/// Rows nearly always have the keys of the row before, so `columns` is kept until they differ.
void addJsonRow(const Json& object, const fs::path& file, int64_t row, const DataSource& source,
                std::optional<Columns>& columns, Dataset& rows) {
    if (!object.is_object()) {
        throw InputError(R"(the row is not a JSON object; write it as {{"path": ..., "text": ...}})");
    }
    std::vector<std::string> keys;
    std::vector<std::string> cells;
    keys.reserve(object.size());
    cells.reserve(object.size());
    for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
        keys.push_back(key);
        cells.push_back(jsonValueAsCell(value));
        if (value.is_object() && value.contains("file") && value.contains("start") &&
            value.contains("stop")) {
            keys.insert(keys.end(), {"start", "stop", "duration"});
            for (const Json& time :
                 {value["start"], value["stop"], object.value("duration", object.value("length", Json()))}) {
                cells.push_back(jsonValueAsCell(time));
            }
        }
    }
    if (!columns || columns->names() != keys) {
        columns.emplace(std::move(keys), source);
    }
    if (!columns->isComplete()) {
        throw InputError("the row {}", columns->describeLack());
    }
    columns->addRow(cells, file, row, rows);
}

bool isListOfObjects(const Json& value) {
    return value.is_array() && !value.empty() && value.front().is_object();
}

/// The rows in one value that spans lines: an array, an object such as {"data": [...]}, or SpeechBrain's
/// object with a row under each id.
Json rowsInJson(Json value) {
    if (value.is_object() && std::count_if(value.begin(), value.end(), isListOfObjects) == 1) {
        return std::move(*std::find_if(value.begin(), value.end(), isListOfObjects));
    }
    const auto isRow = [](const Json& each) { return each.is_object(); };
    if (value.is_array() ||
        (value.is_object() && !value.empty() && std::all_of(value.begin(), value.end(), isRow))) {
        return value;
    }
    return Json::array({std::move(value)});
}

/// Not one row a line: an array, an indented object, or a lone line such as {"data": [{...}]}.
bool spansTheFile(std::string_view text) {
    const std::string_view start = jsonContent(text);
    const std::string_view line = trimmed(start.substr(0, start.find('\n')));
    const std::string_view firstValue = jsonContent(line.substr(line.find(':') + 1));
    const bool wrapsRows = (firstValue.starts_with("[{") || firstValue.starts_with('{')) &&
                           jsonContent(start.substr(line.size())).empty();
    return start.starts_with('[') || line.ends_with('{') || line.ends_with('[') || wrapsRows;
}

/// A row that was cut from an array keeps its comma. pandas gives NaN for an empty cell.
Json parseJsonLine(std::string_view line) {
    line = trimmed(line);
    return parseJson(line.substr(0, line.size() - (line.ends_with(',') ? 1 : 0)), "the row",
                     NonFinite::AsNull);
}

/// Calls `visit(row, parse)` until it returns false. `parse()` gives the row's value, or throws InputError.
void forEachJsonRow(TextStream& stream, LineReader& lines, const auto& visit) {
    if (spansTheFile(lines.upcoming())) {
        Json values =
            parseJsonSequence(stream.readAll(lines.upcoming()), lines.file().string(), NonFinite::AsNull);
        int64_t row = 0;
        for (Json& object : rowsInJson(std::move(values.size() == 1 ? values[0] : values))) {
            if (!visit(++row, [&object] { return std::move(object); })) {
                return;
            }
        }
        return;
    }
    while (lines.next()) {
        const std::string_view line = jsonContent(lines.line());
        if (!line.empty() && !visit(lines.number(), [line] { return parseJsonLine(line); })) {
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

void readJsonRows(TextStream& stream, LineReader& lines, const DataSource& source, Dataset& rows) {
    const fs::path& file = lines.file();
    rows.layout = jsonContent(lines.upcoming()).starts_with('[') ? "JSON manifest" : "JSON-lines manifest";
    std::optional<Columns> columns;
    bool anyHasTheKeys = false;
    forEachJsonRow(stream, lines, [&](int64_t row, const auto& parse) {
        try {
            addJsonRow(parse(), file, row, source, columns, rows);
            anyHasTheKeys = true;
        } catch (const InputError& error) {
            rows.problems.push_back({file, row, printable(error.what())});
        }
        return true;
    });
    if (!anyHasTheKeys && !rows.problems.empty()) {
        throw InputError("{} needs one JSON object a line, each with a clip; at row {}, {}", file.string(),
                         rows.problems.front().row, rows.problems.front().reason);
    }
}

TablePreview previewJsonRows(TextStream& stream, LineReader& lines, const DataSource& source) {
    std::vector<Json> objects;
    Json everyKey = Json::object();
    forEachJsonRow(stream, lines, [&](int64_t /*row*/, const auto& parse) {
        try {
            if (Json object = parse(); object.is_object()) {
                everyKey.update(object);
                objects.push_back(std::move(object));
            }
        } catch (const InputError&) {  // readJsonRows names the row.
        }
        return objects.size() < TablePreview::kRows;
    });
    std::vector<std::string> keys;
    for (const auto& [key, value] : everyKey.items()) {
        keys.push_back(key);
    }
    TablePreview preview = Columns(keys, source).preview(lines.file());
    for (const Json& object : objects) {
        std::vector<std::string>& cells = preview.rows.emplace_back();
        for (const std::string& key : keys) {
            cells.push_back(jsonValueAsCell(object.value(key, Json())));
        }
    }
    return preview;
}

}  // namespace wavtune::data
