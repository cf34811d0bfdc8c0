#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "core/base/files.h"

namespace wavtune {

using Json = nlohmann::json;

inline constexpr int kMaxJsonDepth = 64;
inline constexpr int64_t kMaxJsonFileBytes = 64 * kMiB;

/// What to make of NaN and Infinity, which JSON lacks but Python writes.
enum class NonFinite { Refused, AsNull };

/// Also takes comments (`//`, `/* */`, `#`) and trailing commas. Throws InputError, with `origin`, the line
/// and the column, for bad syntax or nesting past kMaxJsonDepth.
Json parseJson(std::string_view text, const std::string& origin, NonFinite nonFinite = NonFinite::Refused);

/// The same for values that follow one another, as jq prints them. The result is an array of them.
Json parseJsonSequence(std::string_view text, const std::string& origin, NonFinite nonFinite);

/// The objects of a log that has one a line. A line that a crash cut short is passed over.
std::vector<Json> parseJsonLog(std::string_view text);

/// Reads a text file that must hold one JSON object.
Json readJsonObject(const fs::path& path, NonFinite nonFinite = NonFinite::Refused);

/// Indented, and written atomically.
void writeJson(const fs::path& path, const Json& value);

/// One line. Bytes that are not UTF-8, as a file name may hold, are escaped; parseJson restores them.
std::string toLine(const Json& value);

/// A string without its quotes; anything else as toLine gives it.
std::string asText(const Json& value);

/// One JSON value a line, written atomically.
template <class T>
void writeJsonLines(const fs::path& path, const std::vector<T>& rows) {
    std::string lines;
    for (const T& row : rows) {
        lines += toLine(row) + '\n';
    }
    writeFileAtomically(path, lines);
}

/// A struct that lists its members once, in `static void fields(auto& self, auto visit)`, converts to and
/// from JSON. A missing key leaves the member's default; null stands for an empty optional or a non-finite
/// number.
template <class T>
concept Record = requires(T record) {
    T::fields(record, nullptr);
};

namespace detail {

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

}  // namespace detail

/// Raise one only together with a way to read the older version; docs/formats.md describes each.
inline constexpr int kRunFormatVersion = 1;  ///< configs, run folders, checkpoints and the state folder
inline constexpr int kScoresFormatVersion = 1;
inline constexpr int kLogitsFormatVersion = 1;
inline constexpr int kTranscriptFormatVersion = 1;
inline constexpr int kTextRulesVersion = 2;

/// Throws InputError if `content`, read from `file`, has a `format_version` beyond `newest`.
void requireKnownFormat(const Json& content, const fs::path& file, int newest = kRunFormatVersion);

}  // namespace wavtune

template <class T>
struct nlohmann::adl_serializer<std::optional<T>, void> {
    static void to_json(wavtune::Json& json, const std::optional<T>& value) {
        json = value ? wavtune::Json(*value) : wavtune::Json();
    }

    static void from_json(const wavtune::Json& json, std::optional<T>& value) {
        value = json.is_null() ? std::nullopt : std::optional<T>(std::in_place, json.get<T>());
    }
};

template <wavtune::Record T>
struct nlohmann::adl_serializer<T, void> {
    using Json = wavtune::Json;

    static void to_json(Json& json, const T& record) {
        json = Json::object();
        T::fields(record, [&json](const char* key, const auto& field) { json[key] = field; });
    }

    static void from_json(const Json& json, T& record) {
        T::fields(record, [&json]<class Field>(const char* key, Field& field) {
            const auto found = json.find(key);
            if (found == json.end()) {
                return;
            }
            if constexpr (std::is_floating_point_v<Field>) {
                field =
                    found->is_null() ? std::numeric_limits<Field>::quiet_NaN() : found->template get<Field>();
            } else {
                found->get_to(field);
            }
        });
    }
};
