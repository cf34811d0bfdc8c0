#include "core/data/hub/hub_dataset.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/hub_names.h"

namespace wavtune::data {
namespace {

constexpr int kListingFormatVersion = 1;

/// HF's cache does not record which files a commit has, so a split with missing shards would look complete.
fs::path rememberedListing(const std::string& commit) {
    return cacheFolder() / "hub-datasets" / (commit + ".json");
}

}  // namespace

HubDataset::HubDataset(const ModelSource& source, Reporter& reporter)
    : name_(source.nameOrPath),
      settings_(source),
      client_(settings_, name_, HubKind::Dataset),
      cache_(settings_.cache, name_, HubKind::Dataset) {
    if (settings_.offline) {
        if (!recallListing(source.revision)) {
            throw InputError(
                "{} is not a folder, and not a dataset in the cache {}; unset HF_HUB_OFFLINE to download it",
                name_, settings_.cache.string());
        }
        return;
    }
    try {
        listing_ = client_.list(source.revision);
    } catch (const platform::HttpError& error) {
        if (!recallListing(source.revision)) {
            throw InputError("{} is not a folder, and {} does not serve it as a dataset: {}", name_,
                             settings_.endpoint, error.what());
        }
        reporter.warning(fmt::format("Using the cached copy of {}, as {} does not serve it: {}", name_,
                                     settings_.endpoint, error.what()));
        return;
    }
    std::erase_if(listing_.files, [](const std::string& file) { return !staysInHubCache(file); });
    downloading(name_, [&] {
        if (const fs::path kept = rememberedListing(listing_.commit); !fs::exists(kept)) {
            fs::create_directories(kept.parent_path());
            writeJson(kept, {{"format_version", kListingFormatVersion},
                             {"files", listing_.files},
                             {"configs", listing_.configs}});
        }
        fs::create_directories(folder());
        cache_.pointRevisionAt(source.revision, listing_.commit, reporter);
    });
}

bool HubDataset::recallListing(const std::string& revision) {
    listing_.commit = cache_.commitOf(revision);
    const fs::path file = rememberedListing(listing_.commit);
    if (!fs::exists(file)) {
        return false;
    }
    Json kept = readJsonObject(file);
    if (kept["format_version"] != kListingFormatVersion || !kept["files"].is_array()) {
        throw InputError(
            "{} is damaged, or from a newer wavtune; delete it, and run again with the hub in reach",
            file.string());
    }
    for (const Json& name : kept["files"]) {
        if (name.is_string() && staysInHubCache(name)) {
            listing_.files.insert(name.get<std::string>());
        }
    }
    listing_.configs = kept["configs"];
    return true;
}

void HubDataset::fetch(const std::string& file, Reporter& reporter) const {
    if (settings_.offline && !fs::exists(folder() / file)) {
        throw InputError("{} of {} is not in the cache; unset HF_HUB_OFFLINE to download it", file, name_);
    }
    downloading(name_, [&] { cache_.fetch(client_, listing_.commit, file, reporter); });
}

}  // namespace wavtune::data
