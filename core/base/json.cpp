#include "core/base/json.h"

#include <algorithm>

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"

namespace wavtune {
namespace {

// RapidJSON fixes the names of what it calls.
// NOLINTBEGIN(readability-identifier-naming)

struct JsonText : rapidjson::MemoryStream {
    using MemoryStream::MemoryStream;
};

/// RapidJSON skips `//` and `/* */` itself, and calls this between tokens.
void SkipWhitespace(JsonText& text) {
    for (rapidjson::SkipWhitespace(text); text.Peek() == '#'; rapidjson::SkipWhitespace(text)) {
        text.src_ = std::find(text.src_, text.end_, '\n');
    }
}

/// Collects RapidJSON's events in an array of values.
class JsonBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonBuilder> {
public:
    JsonBuilder(Json& values, NonFinite nonFinite) : open_{&values}, nonFinite_(nonFinite) {}

    bool Null() { return add(nullptr); }
    bool Bool(bool value) { return add(value); }
    bool StartObject() { return add(Json::object()); }
    bool StartArray() { return add(Json::array()); }
    bool EndObject(unsigned /*size*/) { return close(); }
    bool EndArray(unsigned /*size*/) { return close(); }
    bool Key(const char* text, unsigned size, bool /*copy*/) { return isText(key_.assign(text, size)); }
    bool String(const char* text, unsigned size, bool /*copy*/) {
        return isText({text, size}) && add(withBytesRestored({text, size}));
    }

    // RapidJSON's own conversion does not always give the nearest double.
    bool RawNumber(const char* text, unsigned size, bool /*copy*/) {
        const std::string_view digits(text, size);
        if (const auto count = parseNumber<uint64_t>(digits)) {
            return add(*count);
        }
        if (const auto integer = parseNumber<int64_t>(digits)) {
            return add(*integer);
        }
        if (const auto number = parseNumber<double>(digits)) {
            return add(*number);
        }
        return nonFinite_ == NonFinite::AsNull ? add(nullptr) : refuse("has a number that is not finite");
    }

    /// Why it stopped the parser; empty if it did not.
    const std::string& fault() const { return fault_; }

private:
    bool add(Json value) {
        Json& parent = *open_.back();
        Json& added =
            parent.is_array() ? parent.emplace_back(std::move(value)) : parent[key_] = std::move(value);
        if (added.is_structured()) {
            open_.push_back(&added);
        }
        // Parsing, copying and printing a value all recurse.
        return open_.size() <= kMaxJsonDepth + 1 ||
               refuse(fmt::format("nests deeper than the limit of {} levels", kMaxJsonDepth));
    }

    bool close() {
        open_.pop_back();
        return true;
    }

    bool isText(std::string_view text) { return isValidUtf8(text) || refuse("has text that is not UTF-8"); }

    bool refuse(std::string fault) {
        fault_ = std::move(fault);
        return false;
    }

    std::vector<Json*> open_;  ///< the arrays and objects that have not been closed
    NonFinite nonFinite_;
    std::string key_;
    std::string fault_;
};

// NOLINTEND(readability-identifier-naming)

std::string placeInText(std::string_view text, size_t offset) {
    const std::string_view before = text.substr(0, offset);
    const auto startsCharacter = [](char byte) { return (byte & 0xC0) != 0x80; };
    return fmt::format("line {}, column {}", std::ranges::count(before, '\n') + 1,
                       std::ranges::count_if(before.substr(before.rfind('\n') + 1), startsCharacter) + 1);
}

/// An array of the one value in `text`, or with kParseStopWhenDoneFlag of all that it holds.
template <unsigned Flags>
Json parseJsonValues(std::string_view text, const std::string& origin, NonFinite nonFinite) {
    constexpr unsigned kFlags = Flags | rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag |
                                rapidjson::kParseNanAndInfFlag | rapidjson::kParseNumbersAsStringsFlag;
    // The parser would take a zero byte for the end, and drop the rest.
    if (const size_t zero = text.find('\0'); text.find_first_not_of('\0', zero) != std::string_view::npos) {
        throw InputError("{} is not valid JSON: it has a zero byte at {}; restore it, or save it as UTF-8",
                         origin, zero);
    }
    text.remove_prefix(text.starts_with("\uFEFF") ? 3 : 0);
    Json values = Json::array();
    JsonBuilder builder(values, nonFinite);
    JsonText stream(text.data(), text.size());
    rapidjson::Reader reader;
    while (reader.Parse<kFlags>(stream, builder)) {
        if (stream.Peek() == '\0') {
            return values;
        }
    }
    if (reader.GetParseErrorCode() == rapidjson::kParseErrorDocumentEmpty && !values.empty()) {
        return values;
    }
    const std::string place = placeInText(text, reader.GetErrorOffset());
    if (!builder.fault().empty()) {
        throw InputError("{} {} at {}; change that value", origin, builder.fault(), place);
    }
    throw InputError(
        R"({} is not valid JSON at {}: {} Write it as in {{"name": "a/b", "on": true, "off": null}})", origin,
        place, rapidjson::GetParseError_En(reader.GetParseErrorCode()));
}

void escapeBytesIn(Json& value) {
    if (value.is_string()) {
        value = withBytesEscaped(value.get_ref<const std::string&>());
    } else if (value.is_structured()) {
        std::for_each(value.begin(), value.end(), escapeBytesIn);
    }
}

std::string dumpJson(const Json& value, int indent) {
    try {
        return value.dump(indent);
    } catch (const Json::type_error&) {  // A file's name need not be UTF-8.
        Json escaped = value;
        escapeBytesIn(escaped);
        return escaped.dump(indent, ' ', false, Json::error_handler_t::replace);
    }
}

}  // namespace

Json parseJson(std::string_view text, const std::string& origin, NonFinite nonFinite) {
    return std::move(parseJsonValues<rapidjson::kParseNoFlags>(text, origin, nonFinite).front());
}

Json parseJsonSequence(std::string_view text, const std::string& origin, NonFinite nonFinite) {
    return parseJsonValues<rapidjson::kParseStopWhenDoneFlag>(text, origin, nonFinite);
}

std::vector<Json> parseJsonLog(std::string_view text) {
    std::vector<Json> rows;
    for (const std::string_view line : cutAt(text, '\n')) {
        if (Json row = Json::parse(line, nullptr, /*allow_exceptions=*/false); row.is_object()) {
            rows.push_back(std::move(row));
        }
    }
    return rows;
}

Json readJsonObject(const fs::path& path, NonFinite nonFinite) {
    SilentReporter silent;
    Json value =
        parseJson(TextStream(path, silent, {}, kMaxJsonFileBytes).readAll(), path.string(), nonFinite);
    if (!value.is_object()) {
        throw InputError("{} must hold one JSON object, {{...}}", path.string());
    }
    return value;
}

void writeJson(const fs::path& path, const Json& value) {
    writeFileAtomically(path, dumpJson(value, 2) + '\n');
}

std::string toLine(const Json& value) {
    // As escapes they mean the same, and the line is safe to print.
    return withControlsSpelled(dumpJson(value, -1), [](char32_t control) {
        return fmt::format("\\u{:04x}", static_cast<uint32_t>(control));
    });
}

std::string asText(const Json& value) {
    return value.is_string() ? value.get<std::string>() : toLine(value);
}

void requireKnownFormat(const Json& content, const fs::path& file, int newest) {
    const Json version = content.value("format_version", Json(newest));
    if (!version.is_number_integer() || version > newest) {
        throw InputError("{} has format_version {:.20}, and this wavtune reads up to {}; install a newer one",
                         file.string(), toLine(version), newest);
    }
}

}  // namespace wavtune
