#include "core/data/hub/hub_client.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <sstream>
#include <thread>

#include <strings.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/hub_names.h"
#include "core/base/stop_signal.h"
#include "core/base/stopwatch.h"
#include "core/base/unicode.h"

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

fs::path hubTokenFile() {
    const fs::path chosen = hubPathVariable({"HF_TOKEN_PATH"});
    return chosen.empty() ? hubHome() / "token" : chosen;
}

std::string hubTokenOrigin(const ModelSource& source) {
    if (!source.token.empty()) {
        return "--token";
    }
    for (const char* name : {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}) {
        if (!environmentValue(name).empty()) {
            return name;
        }
    }
    return hubTokenFile();
}

std::string hubToken(const ModelSource& source) {
    std::string text =
        source.token.empty() ? firstSetVariable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}) : source.token;
    if (text.empty()) {
        const fs::path file = hubTokenFile();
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
/// The hub counts requests over five minutes.
constexpr double kLongestHubWaitSeconds = 330;
constexpr size_t kMaxHubFiles = 10'000'000;

/// What the reply asks for, else half a second that doubles with each attempt.
double secondsToWait(const platform::HttpReply& reply, int attempt) {
    const std::string limit = reply.header("ratelimit");  // such as "api";r=0;t=55
    const size_t reset = limit.find("t=", limit.find(';'));
    const std::string asked = reply.status == 429 && reset != std::string::npos ? limit.substr(reset + 2)
                                                                                : reply.header("retry-after");
    const double seconds = std::strtod(asked.c_str(), nullptr);
    return seconds > 0 ? std::min(seconds + 0.5, kLongestHubWaitSeconds) : std::ldexp(0.5, attempt);
}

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
      tokenOrigin(hubTokenOrigin(source)),
      offline(hubIsOffline()),
      metadataStallSeconds(hubStallSeconds("HF_HUB_ETAG_TIMEOUT", 10)),
      downloadStallSeconds(hubStallSeconds("HF_HUB_DOWNLOAD_TIMEOUT", 30)) {}

void waitForHub(const platform::HttpReply& reply, int attempt, Reporter& reporter) {
    const double seconds = secondsToWait(reply, attempt);
    if (reply.status == 429) {
        reporter.info(
            fmt::format("The hub limits the rate of requests. Waiting {}.", formatDuration(seconds)));
    }
    for (const Stopwatch clock; clock.seconds() < seconds; throwIfStopped()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
}

const char* nounOf(HubKind kind) {
    return kind == HubKind::Model ? "model" : "dataset";
}

// Redirects are followed here, not by libcurl, to decide at each hop whether the token may go along.
platform::HttpReply HubClient::followRedirects(platform::HttpRequest request) const {
    for (int hop = 0; hop <= kMaxHubRedirects; ++hop) {
        platform::HttpRequest authorized = request;
        if (!settings_.token.empty() && !connection_->isTokenRefused &&
            platform::haveSameOrigin(request.url, settings_.endpoint)) {
            authorized.headers.push_back("Authorization: Bearer " + settings_.token);
        }
        platform::HttpReply reply = connection_->session.send(authorized);
        // A large file's checksum and size come with the redirect to its storage.
        const bool describesFile = !request.receive && reply.headers.contains("x-linked-etag") &&
                                   reply.headers.contains("x-linked-size");
        if (reply.succeeded() || reply.redirect.empty() || describesFile) {
            return reply;
        }
        request.url = reply.redirect;
    }
    throw platform::NetworkError("the server redirects without end");
}

platform::HttpReply HubClient::send(platform::HttpRequest request, Reporter& reporter) const {
    request.headers.emplace_back("Accept-Encoding: identity");
    bool dropsToken = false;
    for (int attempt = 0;; ++attempt) {
        platform::HttpReply reply = followRedirects(request);
        if (reply.succeeded() || !reply.redirect.empty()) {
            if (dropsToken) {
                reporter.warning(fmt::format(
                    "The hub refuses the token in {}, which may have expired. {} is public, so it is "
                    "fetched without one.",
                    printable(settings_.tokenOrigin), repo_));
            }
            return reply;
        }
        if (reply.status == 401 && !settings_.token.empty() && !connection_->isTokenRefused) {
            connection_->isTokenRefused = dropsToken = true;
        } else if ((reply.status == 429 || reply.status >= 500) && attempt < kMaxHubRetries) {
            waitForHub(reply, attempt, reporter);
        } else if (connection_->isTokenRefused && reply.status == 401) {
            throw HubRefusal(
                fmt::format("the token in {} is refused, and without it the {} is private, gated or missing; "
                            "renew the token, or check the name",
                            printable(settings_.tokenOrigin), nounOf(kind_)));
        } else {
            throwForHubStatus(reply, nounOf(kind_));
        }
    }
}

std::pair<std::string, std::string> HubClient::getPage(const std::string& url, Reporter& reporter) const {
    std::string body;
    const auto keep = [&](const platform::HttpReply&, std::string_view piece) {
        if (std::ssize(body.append(piece)) > kMaxJsonFileBytes) {
            throw platform::NetworkError("the list of files is too long");
        }
    };
    const std::string links =
        send({.url = url, .stallSeconds = settings_.metadataStallSeconds, .receive = keep}, reporter)
            .header("link");
    // <https://...>; rel="next"
    const size_t relation = std::min(links.find(R"(rel="next")"), links.find("rel=next"));
    const size_t open = relation == std::string::npos ? relation : links.rfind('<', relation);
    return {std::move(body),
            open == std::string::npos
                ? ""
                : platform::resolveUrl(url, links.substr(open + 1, links.find('>', open) - open - 1))};
}

std::set<std::string> HubClient::listTree(const std::string& commit, Reporter& reporter) const {
    std::set<std::string> files;
    std::set<std::string> pages;
    std::string url = fmt::format("{}/api/{}s/{}/tree/{}?recursive=true&expand=false", settings_.endpoint,
                                  nounOf(kind_), repo_, commit);
    while (!url.empty()) {
        if (!pages.insert(url).second || std::max(files.size(), 100 * pages.size()) > kMaxHubFiles) {
            throw platform::NetworkError("the list of files does not end");
        }
        auto [body, next] = getPage(url, reporter);
        try {
            for (const Json& entry : parseJson(body, "the reply")) {
                if (entry.at("type") == "file") {
                    files.insert(entry.at("path").get<std::string>());
                }
            }
        } catch (const std::exception&) {
            throw platform::NetworkError("the reply is not a list of files");
        }
        reporter.progress({"Listing the dataset", std::ssize(files), 0, "files"});
        url = std::move(next);
    }
    return files;
}

HubListing HubClient::list(const std::string& revision, Reporter& reporter) const {
    const std::string body = getPage(fmt::format("{}/api/{}s/{}/revision/{}", settings_.endpoint,
                                                 nounOf(kind_), repo_, platform::escapeUrlSegment(revision)),
                                     reporter)
                                 .first;
    HubListing listing;
    try {
        const Json model = parseJson(body, "the reply");
        listing.commit = model.at("sha");
        // The hub cuts this list short where a repository has very many files, as only datasets do.
        for (const Json& sibling : kind_ == HubKind::Model ? model.at("siblings") : Json::array()) {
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

platform::RemoteFile HubClient::describe(const std::string& commit, const std::string& name,
                                         Reporter& reporter) const {
    platform::RemoteFile file{name, fmt::format("{}/{}{}/resolve/{}", settings_.endpoint,
                                                kind_ == HubKind::Dataset ? "datasets/" : "", repo_, commit)};
    for (const fs::path& segment : fs::path(name)) {
        file.url += '/' + platform::escapeUrlSegment(segment);
    }
    const platform::HttpReply reply =
        send({.url = file.url, .stallSeconds = settings_.metadataStallSeconds}, reporter);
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
    platform::downloadFile(file, partial, reporter, [&](platform::HttpRequest request) {
        request.stallSeconds = settings_.downloadStallSeconds;
        send(std::move(request), reporter);
    });
}

}  // namespace wavtune::data
