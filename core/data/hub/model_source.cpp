#include "core/data/hub/model_source.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/hub_names.h"
#include "core/data/hub/hub_cache.h"
#include "core/speech/omnilingual/omnilingual.h"
#include "core/speech/wav2vec2/adapter_files.h"
#include "core/speech/weights/weight_store.h"

namespace wavtune::data {
namespace {

constexpr std::array kModelSettingsFiles = {
    "config.json", "preprocessor_config.json", "processor_config.json", "tokenizer_config.json",
    "vocab.json",  "special_tokens_map.json",  "added_tokens.json",     "tokenizer.json"};

enum class Wanted { Config, Everything };

std::vector<std::string> languageModelFilesOf(const HubListing& listing) {
    std::vector<std::string> names;
    std::ranges::copy_if(listing.files, std::back_inserter(names), [](const std::string& name) {
        return name == "alphabet.json" || (name.starts_with("language_model/") && staysInHubCache(name));
    });
    // A binary is made from the ARPA file beside it, and is smaller.
    if (std::ranges::any_of(
            names, [](const auto& name) { return name.ends_with(".bin") || name.ends_with(".binary"); })) {
        std::erase_if(names, [](const std::string& name) { return name.find(".arpa") != std::string::npos; });
    }
    return names;
}

// The weights are fetched last, and the revision is updated after them, so an interrupted download never
// looks complete or hides an older model.
fs::path downloadModel(const ModelSource& source, Wanted wanted, const HubListing& listing,
                       const HubClient& client, const HubCache& cache, Reporter& reporter) {
    const auto isListed = [&](std::string_view name) { return listing.files.contains(std::string(name)); };
    const auto weights = std::ranges::find_if(speech::kWeightFileNames, isListed);
    if (weights == speech::kWeightFileNames.end() || !isListed("config.json")) {
        throw InputError(
            "{} is not in the transformers format: it needs config.json, and model.safetensors or "
            "pytorch_model.bin",
            source.nameOrPath);
    }
    const auto fetch = [&](const std::string& name) { cache.fetch(client, listing.commit, name, reporter); };
    if (wanted == Wanted::Config) {
        fetch("config.json");
        return cache.snapshot(listing.commit);
    }
    for (const char* name : kModelSettingsFiles) {
        if (isListed(name)) {
            fetch(name);
        }
    }
    if (source.withLanguageModel) {
        std::ranges::for_each(languageModelFilesOf(listing), fetch);
    }
    const std::vector<std::string> adapterFiles = speech::adapterFileNames(source.language);
    if (const auto adapters = std::ranges::find_if(adapterFiles, isListed); adapters != adapterFiles.end()) {
        fetch(*adapters);
    }
    fetch(std::string(*weights));
    fs::path folder = cache.snapshot(listing.commit);
    if (speech::isShardIndex(*weights)) {
        std::ranges::for_each(speech::readShardNames(folder / *weights), fetch);
    }
    cache.pointRevisionAt(source.revision, listing.commit, reporter);
    return folder;
}

fs::path fetchHubModel(const ModelSource& source, Wanted wanted, Reporter& reporter) {
    const std::string& name = source.nameOrPath;
    const HubSettings settings(source);
    const HubCache cache(settings.cache, name);
    const std::optional<fs::path> cached = cache.findUsable(source.revision);
    if (settings.offline) {
        if (!cached) {
            throw InputError(
                "{} is not a folder, and not a model in the cache {}; unset HF_HUB_OFFLINE to "
                "download it",
                name, settings.cache.string());
        }
        return *cached;
    }

    const HubClient client(settings, name);
    HubListing listing;
    try {
        listing = client.list(source.revision, reporter);
    } catch (const platform::HttpError& error) {
        if (!cached) {
            throw InputError("{} is not a folder, and {} does not serve it at revision {}: {}", name,
                             settings.endpoint, source.revision, error.what());
        }
        reporter.warning(fmt::format("Using the cached copy of {}, as {} does not serve it: {}", name,
                                     settings.endpoint, error.what()));
        return *cached;
    }

    fs::path folder;
    downloading(name, [&] { folder = downloadModel(source, wanted, listing, client, cache, reporter); });
    return folder;
}

fs::path findOrFetch(const ModelSource& source, Wanted wanted, Reporter& reporter) {
    const std::string& name = source.nameOrPath;
    std::error_code ignored;
    if (fs::is_directory(name, ignored) || speech::omnilingual::isMetaFile(name)) {
        return name;
    }
    if (fs::exists(name, ignored)) {
        throw InputError("{} is a file; give the model's folder, which holds config.json", printable(name));
    }
    if (!isHubModelName(name)) {
        throw InputError(
            "there is no model folder '{}'; give a folder, or a hub name such as "
            "facebook/wav2vec2-base-960h",
            printable(name));
    }
    if (!staysInHubCache(source.revision)) {
        throw InputError("the model revision '{}' is not a branch, tag or commit",
                         printable(source.revision));
    }
    return fetchHubModel(source, wanted, reporter);
}

}  // namespace

fs::path fetchModel(const ModelSource& source, Reporter& reporter) {
    return findOrFetch(source, Wanted::Everything, reporter);
}

fs::path fetchModelConfig(const ModelSource& source, Reporter& reporter) {
    if (std::error_code ignored;
        source.nameOrPath.ends_with(".json") && fs::exists(source.nameOrPath, ignored)) {
        return source.nameOrPath;
    }
    const fs::path model = findOrFetch(source, Wanted::Config, reporter);
    return speech::omnilingual::isMetaFile(model) ? model : model / "config.json";
}

bool isHubModelName(const std::string& name) {
    const size_t slash = name.find('/');
    return isPlainHubName(name.substr(0, slash)) &&
           (slash == std::string::npos || isPlainHubName(name.substr(slash + 1)));
}

}  // namespace wavtune::data
