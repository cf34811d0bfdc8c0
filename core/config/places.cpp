#include "core/config/places.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/format.h"
#include "core/base/hub_names.h"

namespace wavtune::config {
namespace {

std::string changeJoinedPlaces(const std::string& text,
                               const std::function<std::string(const std::string&)>& change,
                               const fs::path& base) {
    std::vector<std::string> places = splitJoinedPaths(text, base);
    std::ranges::transform(places, places.begin(), change);
    return fmt::to_string(fmt::join(places, "+"));
}

}  // namespace

bool namesPlaces(const OptionSpec& spec) {
    return spec.type == OptionType::Path || spec.type == OptionType::PathOrName || spec.name == "eval_sets" ||
           spec.name == "ngram_text";
}

Json withPlacesChanged(const OptionSpec& spec, const Json& value,
                       const std::function<std::string(const std::string&)>& change, const fs::path& base) {
    if (value.is_array()) {
        Json items = Json::array();
        for (const Json& item : value) {
            items.push_back(withPlacesChanged(spec, item, change, base));
        }
        return items;
    }
    if (!namesPlaces(spec) || !value.is_string()) {
        return value;
    }
    const std::string text = value;
    if (spec.group != OptionGroup::Data) {
        return change(text);
    }
    const size_t sign = text.find('=');
    const bool isNamed =
        spec.type == OptionType::List && sign != std::string::npos && isPlainName(text.substr(0, sign));
    const size_t start = isNamed ? sign + 1 : 0;
    return text.substr(0, start) + changeJoinedPlaces(text.substr(start), change, base);
}

std::optional<std::string> modelEvaluatedBy(const Json& savedOptions) {
    if (!savedOptions.is_object() || savedOptions.value("do_train", Json()) != false) {
        return std::nullopt;
    }
    const Json name = savedOptions.value("model_name_or_path", Json());
    return name.is_string() ? std::optional(name.get<std::string>()) : std::nullopt;
}

std::string publicNameOf(const std::string& places) {
    const auto lastPart = [](const std::string& place) {
        const fs::path path = fs::path(place).lexically_normal();
        return path.is_absolute() ? (path.has_filename() ? path : path.parent_path()).filename().string()
                                  : place;
    };
    return printable(changeJoinedPlaces(places, lastPart, {}));
}

}  // namespace wavtune::config
