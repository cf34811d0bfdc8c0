#pragma once

#include <string>

#include "core/base/files.h"
#include "core/base/json.h"
#include "core/base/reporter.h"

namespace wavtune::data {

struct ModelSource {
    std::string nameOrPath;  ///< a folder, or a hub name such as facebook/wav2vec2-base-960h
    std::string revision = "main";
    fs::path cacheDir;               ///< empty: HF's cache
    std::string token;               ///< empty: HF's variables and token file
    std::string language;            ///< the language whose adapters are fetched too
    bool withLanguageModel = false;  ///< also fetch `language_model/`, which can exceed the weights

    static void fields(auto& self, auto visit) {
        visit("name_or_path", self.nameOrPath);
        visit("revision", self.revision);
        visit("cache_dir", self.cacheDir);
        visit("token", self.token);
        visit("language", self.language);
    }
};

/// The folder that holds the model's config, weights and tokenizer files, downloaded if need be.
fs::path fetchModel(const ModelSource& source, Reporter& reporter);

/// The model's config.json; no weights are downloaded. The source may also name that file itself.
fs::path fetchModelConfig(const ModelSource& source, Reporter& reporter);

/// "name" or "owner/name"
bool isHubModelName(const std::string& name);

}  // namespace wavtune::data
