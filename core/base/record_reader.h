#pragma once

#include <limits>
#include <string>
#include <utility>

#include <simdjson.h>

#include "core/base/json.h"
#include "core/base/unicode.h"

namespace wavtune {

/// As from_json, but by simdjson, which is several times as fast: for files of very many lines. False if a
/// value has another type.
template <class Field>
bool readQuickly(simdjson::dom::element value, Field& field) {
    if constexpr (detail::kIsOptional<Field>) {
        field.reset();
        return value.is_null() || readQuickly(value, field.emplace());
    } else if constexpr (std::is_same_v<Field, double>) {
        field = std::numeric_limits<double>::quiet_NaN();
        return value.is_null() || value.get(field) == simdjson::SUCCESS;
    } else if constexpr (std::is_same_v<Field, std::string>) {
        std::string_view text;
        const bool isText = value.get(text) == simdjson::SUCCESS;
        field = withBytesRestored(text);
        return isText;
    } else if constexpr (std::is_same_v<Field, int>) {
        int64_t wide = 0;
        const bool fits = value.get(wide) == simdjson::SUCCESS && std::in_range<int>(wide);
        field = static_cast<int>(wide);
        return fits;
    } else if constexpr (Record<Field>) {
        simdjson::dom::object object;
        bool isSound = value.get(object) == simdjson::SUCCESS;
        Field::fields(field, [&](std::string_view key, auto& member) {
            if (simdjson::dom::element item; isSound && object[key].get(item) == simdjson::SUCCESS) {
                isSound = readQuickly(item, member);
            }
        });
        return isSound;
    } else if constexpr (requires { field.emplace_back(); }) {
        simdjson::dom::array items;
        if (value.get(items) != simdjson::SUCCESS) {
            return false;
        }
        field.clear();
        field.reserve(items.size());
        for (const simdjson::dom::element item : items) {
            if (!readQuickly(item, field.emplace_back())) {
                return false;
            }
        }
        return true;
    } else {
        return value.get(field) == simdjson::SUCCESS;
    }
}

}  // namespace wavtune
