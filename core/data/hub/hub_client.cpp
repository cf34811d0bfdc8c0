#include "core/data/hub/hub_client.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <sstream>

#include <strings.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/hub_names.h"

namespace wavtune::data {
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

constexpr int kMaxHubRedirects = 10;

[[noreturn]] void throwForHubStatus(const platform::HttpReply& reply, const char* noun) {
    const std::string code = reply.header("x-error-code");
    if (code == "GatedRepo") {
        throw HubRefusal(
            fmt::format("the {} is gated: accept its terms on its page, and set HF_TOKEN", noun));
    }
    if (code == "RevisionNotFound") {
        throw HubRefusal(fmt::format("the {} has no such revision", noun));
    }
    // The hub answers 401 for a missing model, so as not to reveal private ones.
    if (reply.status == 401 || reply.status == 403 || reply.status == 404) {
        throw HubRefusal(fmt::format("not found (HTTP {}); check the name, or set HF_TOKEN for a private {}",
                                     reply.status, noun));
    }
    throw platform::NetworkError(fmt::format("the server answered HTTP {}", reply.status));
}

std::string linkedOrPlainHeader(const platform::HttpReply& reply, const std::string& linked,
                                const std::string& plain) {
    return reply.header(reply.headers.contains(linked) ? linked : plain);
}

}  // namespace

HubSettings::HubSettings(const ModelSource& source)
    : endpoint(hubEndpoint()),
      cache(hubCacheFolder(source)),
      token(hubToken(source)),
      offline(hubIsOffline()),
      metadataStallSeconds(hubStallSeconds("HF_HUB_ETAG_TIMEOUT", 10)),
      downloadStallSeconds(hubStallSeconds("HF_HUB_DOWNLOAD_TIMEOUT", 30)) {}

const char* nounOf(HubKind kind) {
    return kind == HubKind::Model ? "model" : "dataset";
}

// Redirects are followed here, not by libcurl, to decide at each hop whether the token may go along.
platform::HttpReply HubClient::send(platform::HttpRequest request) const {
    request.headers.emplace_back("Accept-Encoding: identity");
    for (int hop = 0; hop <= kMaxHubRedirects; ++hop) {
        platform::HttpRequest authorized = request;
        if (!settings_.token.empty() && platform::haveSameOrigin(request.url, settings_.endpoint)) {
            authorized.headers.push_back("Authorization: Bearer " + settings_.token);
        }
        platform::HttpReply reply = platform::sendHttp(authorized);
        // A large file's checksum and size come with the redirect to its storage.
        const bool describesFile = !request.receive && !reply.redirect.empty() &&
                                   reply.headers.contains("x-linked-etag") &&
                                   reply.headers.contains("x-linked-size");
        if (reply.succeeded() || describesFile) {
            return reply;
        }
        if (reply.redirect.empty()) {
            throwForHubStatus(reply, nounOf(kind_));
        }
        request.url = reply.redirect;
    }
    throw platform::NetworkError("the server redirects without end");
}

HubListing HubClient::list(const std::string& revision) const {
    std::string body;
    const auto keep = [&](const platform::HttpReply&, std::string_view piece) {
        if (std::ssize(body.append(piece)) > kMaxJsonFileBytes) {
            throw platform::NetworkError("the list of files is too long");
        }
    };
    send({.url = fmt::format("{}/api/{}s/{}/revision/{}", settings_.endpoint, nounOf(kind_), repo_,
                             platform::escapeUrlSegment(revision)),
          .stallSeconds = settings_.metadataStallSeconds,
          .receive = keep});
    HubListing listing;
    try {
        const Json model = parseJson(body, "the reply");
        listing.commit = model.at("sha");
        for (const Json& sibling : model.at("siblings")) {
            listing.files.insert(sibling.at("rfilename").get<std::string>());
        }
        listing.configs = model.value("/cardData/configs"_json_pointer, Json());
    } catch (const std::exception&) {  // such as a guest network's log-in page
        throw platform::NetworkError(fmt::format("the reply is not a {}'s list of files", nounOf(kind_)));
    }
    if (!platform::isGitHash(listing.commit)) {
        throw platform::NetworkError("the reply names no valid commit");
    }
    return listing;
}

platform::RemoteFile HubClient::describe(const std::string& commit, const std::string& name) const {
    platform::RemoteFile file{name, fmt::format("{}/{}{}/resolve/{}", settings_.endpoint,
                                                kind_ == HubKind::Dataset ? "datasets/" : "", repo_, commit)};
    for (const fs::path& segment : fs::path(name)) {
        file.url += '/' + platform::escapeUrlSegment(segment);
    }
    const platform::HttpReply reply = send({.url = file.url, .stallSeconds = settings_.metadataStallSeconds});
    file.etag = linkedOrPlainHeader(reply, "x-linked-etag", "etag");
    file.etag.erase(0, file.etag.starts_with("W/") ? 2 : 0);
    std::erase(file.etag, '"');
    const std::string size = linkedOrPlainHeader(reply, "x-linked-size", "content-length");
    const bool sized = std::from_chars(size.data(), size.data() + size.size(), file.bytes).ec == std::errc();
    if (!isPlainHubName(file.etag) || !sized || file.bytes < 0) {
        throw platform::NetworkError("the server gives no valid checksum and size for " + name);
    }
    return file;
}

void HubClient::download(const platform::RemoteFile& file, const fs::path& partial,
                         Reporter& reporter) const {
    platform::downloadFile(file, partial, reporter, [this](platform::HttpRequest request) {
        request.stallSeconds = settings_.downloadStallSeconds;
        send(std::move(request));
    });
}

}  // namespace wavtune::data
