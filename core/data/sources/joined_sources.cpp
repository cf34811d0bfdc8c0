#include "core/data/sources/joined_sources.h"

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/data/hub/hub_dataset.h"
#include "core/data/layouts/layout.h"

namespace wavtune {
namespace {

std::vector<std::string_view> entriesPerDataset(const std::string& list, size_t datasets, const char* what) {
    std::vector<std::string_view> entries = cutAt(list, ',');
    if (entries.size() != 1 && entries.size() != datasets) {
        throw InputError("'{}' lists {} for {}; give one for all, or one for each with commas between",
                         printable(list), countOf(std::ssize(entries), what),
                         countOf(static_cast<int64_t>(datasets), "dataset"));
    }
    entries.resize(datasets, std::string_view(entries.front()));
    return entries;
}

}  // namespace

std::vector<DataSource> datasetsOf(const DataSource& source) {
    const std::vector<std::string> paths = splitJoinedPaths(source.path);
    const auto configs = entriesPerDataset(source.configName, paths.size(), "configuration");
    const auto splits = entriesPerDataset(source.split, paths.size(), "split");
    std::vector<DataSource> datasets;
    for (size_t i = 0; i < paths.size(); ++i) {
        if (source.split.empty() || !trimmed(splits[i]).empty()) {
            DataSource& dataset = datasets.emplace_back(source);
            dataset.path = paths[i];
            dataset.configName = trimmed(configs[i]);
            dataset.split = trimmed(splits[i]);
        }
    }
    if (datasets.empty()) {
        throw InputError("'{}' names no split; write one like train", printable(source.split));
    }
    return datasets;
}

}  // namespace wavtune
