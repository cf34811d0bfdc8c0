#include "core/data/hub/hub_dataset.h"

#include <algorithm>
#include <climits>

#include <yaml-cpp/yaml.h>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/base/format.h"
#include "core/base/hub_names.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"

namespace wavtune::data {
namespace {

constexpr int kListingFormatVersion = 1;

/// HF's cache does not always record which files a commit has, so a split with missing shards would look
/// complete.
fs::path rememberedListing(const std::string& commit) {
    return cacheFolder() / "hub-datasets" / (commit + ".json");
}

/// Empty unless all of them were listed.
std::set<std::string> rememberedFiles(const std::string& commit) {
    try {
        const Json kept = readJsonObject(rememberedListing(commit));
        return kept.value("is_whole_tree", false) ? kept.at("files").get<std::set<std::string>>()
                                                  : std::set<std::string>();
    } catch (const std::exception&) {  // The hub is asked again.
        return {};
    }
}

/// Aliases can make a short text stand for endless values, so the depth and the count are bounded.
Json jsonOfYaml(const YAML::Node& node, int depth, int64_t& budget) {
    if (depth == 0 || --budget < 0 || !node.IsDefined() || node.IsNull()) {
        return nullptr;
    }
    if (node.IsScalar()) {
        return node.Scalar() == "true" ? Json(true) : Json(node.Scalar());
    }
    Json json = node.IsMap() ? Json::object() : Json::array();
    for (auto entry = node.begin(); entry != node.end() && budget > 0; ++entry) {
        if (node.IsMap()) {
            json[entry->first.Scalar()] = jsonOfYaml(entry->second, depth - 1, budget);
        } else {
            json.push_back(jsonOfYaml(*entry, depth - 1, budget));
        }
    }
    return json;
}

/// From the front matter of a dataset's card; null if it has none.
Json configsInCard(const fs::path& card) {
    constexpr int kDeepestConfig = 8;
    int64_t budget = 1'000'000;
    SilentReporter silent;
    const std::string text = fs::exists(card) ? readTextFile(card, silent) : "";
    if (!trimmed(text).starts_with("---")) {
        return nullptr;
    }
    try {
        const YAML::Node matter = YAML::Load(text.substr(0, text.find("\n---", text.find("---"))));
        return matter.IsMap() ? jsonOfYaml(matter["configs"], kDeepestConfig, budget) : Json();
    } catch (const YAML::Exception& error) {
        throw InputError("{} starts with YAML that cannot be read ({}); download it again", card.string(),
                         printable(error.what()));
    }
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
    bool listsAnew = false;
    try {
        listing_ = client_.list(source.revision, reporter);
        // A commit's files never change, and listing many takes a request for each thousand.
        listing_.files = rememberedFiles(listing_.commit);
        if (listing_.files.empty()) {
            listing_.files = client_.listTree(listing_.commit, reporter);
            listsAnew = true;
        }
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
        if (const fs::path kept = rememberedListing(listing_.commit); listsAnew) {
            fs::create_directories(kept.parent_path());
            writeJson(kept, {{"format_version", kListingFormatVersion},
                             {"is_whole_tree", true},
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
        return !listing_.commit.empty() && listSnapshot();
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

bool HubDataset::listSnapshot() {
    if (const fs::path tree = cache_.tree(listing_.commit); fs::exists(tree)) {
        const Json files = readJsonObject(tree).value("files", Json::object());
        for (const auto& [name, details] : files.items()) {
            listing_.files.insert(name);
        }
    }
    walkFolders(folder(), INT_MAX, [this](const FolderNames& names) {
        for (const std::string& name : names.files) {
            listing_.files.insert((names.path / name).lexically_relative(folder()));
        }
        return Walk::Deeper;
    });
    std::erase_if(listing_.files, [](const std::string& file) { return !staysInHubCache(file); });
    listing_.configs = configsInCard(folder() / "README.md");
    return !listing_.files.empty();
}

void HubDataset::fetch(const std::string& file, Reporter& reporter) const {
    if (settings_.offline && !fs::exists(folder() / file)) {
        throw InputError("{} of {} is not in the cache; unset HF_HUB_OFFLINE to download it", file, name_);
    }
    downloading(name_, [&] { cache_.fetch(client_, listing_.commit, file, reporter); });
}

}  // namespace wavtune::data
