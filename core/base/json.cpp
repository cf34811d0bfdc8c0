#include "core/base/json.h"

#include "core/base/error.h"
#include "core/base/format.h"

namespace wavtune {
namespace {

// Checked before parsing, because copying or printing a deep value recurses.
bool nestsTooDeeply(std::string_view text) {
    int depth = 0;
    bool inString = false;
    for (size_t i = 0; i < text.size(); ++i) {
        const char character = text[i];
        if (character == '"') {
            inString = !inString;
        } else if (inString) {
            i += character == '\\' ? 1 : 0;
        } else if (character == ']' || character == '}') {
            --depth;
        } else if ((character == '[' || character == '{') && ++depth > kMaxJsonDepth) {
            return true;
        }
    }
    return false;
}

}  // namespace

Json parseJson(std::string_view text, const std::string& origin) {
    if (nestsTooDeeply(text)) {
        throw InputError("{} nests deeper than the limit of {} levels", origin, kMaxJsonDepth);
    }
    // The parser would take it for the end, and drop the rest.
    if (const size_t zero = text.find('\0'); text.find_first_not_of('\0', zero) != std::string_view::npos) {
        throw InputError("{} is not valid JSON: it has a zero byte at {}; restore it, or save it as UTF-8",
                         origin, zero);
    }
    try {
        return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/false);
    } catch (const Json::exception& error) {
        const std::string_view reason =
            error.what();  // "[json.exception.parse_error.101] parse error at ..."
        throw InputError("{} is not valid JSON: {:.200}", origin, reason.substr(reason.find(' ') + 1));
    }
}

Json readJsonObject(const fs::path& path) {
    Json value = parseJson(readFile(path, kMaxJsonFileBytes), path.string());
    if (!value.is_object()) {
        throw InputError("{} must hold one JSON object, {{...}}", path.string());
    }
    return value;
}

void writeJson(const fs::path& path, const Json& value) {
    writeFileAtomically(path, value.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
}

std::string toLine(const Json& value) {
    // As escapes they mean the same, and the line is safe to print.
    return withControlsSpelled(
        value.dump(-1, ' ', false, Json::error_handler_t::replace),
        [](char32_t control) { return fmt::format("\\u{:04x}", static_cast<uint32_t>(control)); });
}

std::string asText(const Json& value) {
    return value.is_string() ? value.get<std::string>() : toLine(value);
}

}  // namespace wavtune
