#include "core/data/hub/hub_client.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/base/error.h"
#include "core/base/hub_names.h"
#include "core/base/json.h"
#include "core/platform/http/checksum.h"

namespace wavtune {
namespace {

constexpr int kMaxHubRedirects = 10;

[[noreturn]] void throwForHubStatus(const HttpReply& reply, const char* noun) {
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
    throw NetworkError(fmt::format("the server answered HTTP {}", reply.status));
}

std::string linkedOrPlainHeader(const HttpReply& reply, const std::string& linked, const std::string& plain) {
    return reply.header(reply.headers.contains(linked) ? linked : plain);
}

}  // namespace

const char* nounOf(HubKind kind) {
    return kind == HubKind::Model ? "model" : "dataset";
}

// Redirects are followed here, not by libcurl, to decide at each hop whether the token may go along.
HttpReply HubClient::send(HttpRequest request) const {
    request.headers.emplace_back("Accept-Encoding: identity");
    for (int hop = 0; hop <= kMaxHubRedirects; ++hop) {
        HttpRequest authorized = request;
        if (!settings_.token.empty() && haveSameOrigin(request.url, settings_.endpoint)) {
            authorized.headers.push_back("Authorization: Bearer " + settings_.token);
        }
        HttpReply reply = sendHttp(authorized);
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
    throw NetworkError("the server redirects without end");
}

HubListing HubClient::list(const std::string& revision) const {
    std::string body;
    const auto keep = [&](const HttpReply&, std::string_view piece) {
        if (std::ssize(body.append(piece)) > kMaxJsonFileBytes) {
            throw NetworkError("the list of files is too long");
        }
    };
    send({.url = fmt::format("{}/api/{}s/{}/revision/{}", settings_.endpoint, nounOf(kind_), repo_,
                             escapeUrlSegment(revision)),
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
        throw NetworkError(fmt::format("the reply is not a {}'s list of files", nounOf(kind_)));
    }
    if (!isGitHash(listing.commit)) {
        throw NetworkError("the reply names no valid commit");
    }
    return listing;
}

RemoteFile HubClient::describe(const std::string& commit, const std::string& name) const {
    RemoteFile file{name, fmt::format("{}/{}{}/resolve/{}", settings_.endpoint,
                                      kind_ == HubKind::Dataset ? "datasets/" : "", repo_, commit)};
    for (const fs::path& segment : fs::path(name)) {
        file.url += '/' + escapeUrlSegment(segment);
    }
    const HttpReply reply = send({.url = file.url, .stallSeconds = settings_.metadataStallSeconds});
    file.etag = linkedOrPlainHeader(reply, "x-linked-etag", "etag");
    file.etag.erase(0, file.etag.starts_with("W/") ? 2 : 0);
    std::erase(file.etag, '"');
    const std::string size = linkedOrPlainHeader(reply, "x-linked-size", "content-length");
    const bool sized = std::from_chars(size.data(), size.data() + size.size(), file.bytes).ec == std::errc();
    if (!isPlainHubName(file.etag) || !sized || file.bytes < 0) {
        throw NetworkError("the server gives no valid checksum and size for " + name);
    }
    return file;
}

void HubClient::download(const RemoteFile& file, const fs::path& partial, Reporter& reporter) const {
    downloadFile(file, partial, reporter, [this](HttpRequest request) {
        request.stallSeconds = settings_.downloadStallSeconds;
        send(std::move(request));
    });
}

}  // namespace wavtune
