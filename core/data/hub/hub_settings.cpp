#include "core/data/hub/hub_settings.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include <strings.h>
#include <unistd.h>

namespace wavtune {
namespace {

/// People set these time-outs to years to mean "be patient". libcurl rejects such values, and a run must not
/// hang on a silent server.
constexpr double kMaxHubStallSeconds = 300;

std::string firstSetVariable(std::initializer_list<const char*> names) {
    for (const char* name : names) {
        if (std::string value = environmentValue(name); !value.empty()) {
            return value;
        }
    }
    return {};
}

/// Empty if none is set. A leading `~/` is expanded, as a quoted value escapes the shell.
fs::path hubPathVariable(std::initializer_list<const char*> names) {
    return expandHome(firstSetVariable(names));
}

fs::path hubHome() {
    if (fs::path home = hubPathVariable({"HF_HOME"}); !home.empty()) {
        return home;
    }
    return userFolder("XDG_CACHE_HOME", "~/.cache") / "huggingface";
}

fs::path hubCacheFolder(const ModelSource& source) {
    const fs::path chosen = source.cacheDir.empty()
                                ? hubPathVariable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"})
                                : source.cacheDir;
    return fs::absolute(chosen.empty() ? hubHome() / "hub" : chosen);
}

std::string hubToken(const ModelSource& source) {
    std::string text =
        source.token.empty() ? firstSetVariable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}) : source.token;
    if (text.empty()) {
        const fs::path chosen = hubPathVariable({"HF_TOKEN_PATH"});
        const fs::path file = chosen.empty() ? hubHome() / "token" : chosen;
        // A shared HF_HOME may hold someone else's token, unreadable to us.
        if (std::error_code ignored; fs::is_regular_file(file, ignored) && access(file.c_str(), R_OK) == 0) {
            text = readFile(file, kMiB);
        }
    }
    std::string token;  // one word, so that a line break cannot reach a request's headers
    std::istringstream(text) >> token;
    return token;
}

std::string hubEndpoint() {
    std::string endpoint = environmentValue("HF_ENDPOINT");
    endpoint.erase(endpoint.find_last_not_of('/') + 1);
    return endpoint.empty() ? "https://huggingface.co" : endpoint;
}

bool hubIsOffline() {
    const std::string value = firstSetVariable({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"});
    return std::ranges::any_of(std::initializer_list<const char*>{"1", "on", "yes", "true"},
                               [&](const char* word) { return strcasecmp(value.c_str(), word) == 0; });
}

long hubStallSeconds(const char* variable, long fallback) {
    const double seconds = std::strtod(environmentValue(variable).c_str(), nullptr);
    return seconds > 0 ? std::lround(std::clamp(seconds, 1.0, kMaxHubStallSeconds)) : fallback;
}

}  // namespace

HubSettings::HubSettings(const ModelSource& source)
    : endpoint(hubEndpoint()),
      cache(hubCacheFolder(source)),
      token(hubToken(source)),
      offline(hubIsOffline()),
      metadataStallSeconds(hubStallSeconds("HF_HUB_ETAG_TIMEOUT", 10)),
      downloadStallSeconds(hubStallSeconds("HF_HUB_DOWNLOAD_TIMEOUT", 30)) {}

}  // namespace wavtune
