#include "core/speech/weights/weight_files.h"

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/json.h"

namespace wavtune {

std::optional<fs::path> findWeightFile(const fs::path& modelFolder) {
    for (const std::string_view name : kWeightFileNames) {
        if (std::error_code ignored; fs::exists(modelFolder / name, ignored)) {
            return modelFolder / name;
        }
    }
    return std::nullopt;
}

bool isShardIndex(const fs::path& weightFile) {
    return weightFile.string().ends_with(".index.json");
}

std::set<std::string> readShardNames(const fs::path& index) {
    const Json weightMap = readJsonObject(index).value("weight_map", Json());
    if (!weightMap.is_object() || weightMap.empty()) {
        throw InputError("{} has no weight_map that names each tensor's file", index.string());
    }
    std::set<std::string> names;
    for (const Json& shard : weightMap) {
        const std::string name = shard.is_string() ? shard.get<std::string>() : "";
        if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos ||
            name != printable(name)) {
            throw InputError("{} names the shard {:.200}, which is not a file name in its folder",
                             index.string(), toLine(shard));
        }
        names.insert(name);
    }
    return names;
}

}  // namespace wavtune
