#include "core/hub/hub_client.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <chrono>
#include <thread>

#include <fcntl.h>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/hub/checksum.h"

namespace wavtune {
namespace {

constexpr int kMaxHubRedirects = 10;
/// Attempts in a row that bring a download no further.
constexpr int kMaxFruitlessAttempts = 3;
constexpr size_t kMaxHubNameBytes = 128;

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

int64_t bytesDownloaded(const fs::path& partial) {
    return fs::exists(partial) ? static_cast<int64_t>(fs::file_size(partial)) : 0;
}

}  // namespace

const char* nounOf(HubKind kind) {
    return kind == HubKind::Model ? "model" : "dataset";
}

bool isPlainHubName(std::string_view text) {
    return !text.empty() && text.size() <= kMaxHubNameBytes && text.front() != '.' &&
           std::ranges::all_of(text, [](unsigned char c) {
               return c < 0x80 && (std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.');
           });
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
    } catch (const std::exception&) {  // a log-in page of a guest network, for one
        throw NetworkError(fmt::format("the reply is not a {}'s list of files", nounOf(kind_)));
    }
    if (!isGitHash(listing.commit)) {
        throw NetworkError("the reply names no valid commit");
    }
    return listing;
}

HubFile HubClient::describe(const std::string& commit, const std::string& name) const {
    HubFile file{name, fmt::format("{}/{}{}/resolve/{}", settings_.endpoint,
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

void HubClient::download(const HubFile& file, const fs::path& partial, Reporter& reporter) const {
    bool mayRestart = true;
    int64_t furthest = bytesDownloaded(partial);
    for (int fruitless = 0;;) {
        try {
            appendRest(file, partial, reporter);
        } catch (const NetworkError&) {
            fruitless = bytesDownloaded(partial) > furthest ? 0 : fruitless + 1;
            furthest = std::max(furthest, bytesDownloaded(partial));
            if (fruitless == kMaxFruitlessAttempts) {
                throw;
            }
            std::this_thread::sleep_for(std::chrono::milliseconds(500) * fruitless);
            continue;
        }
        if (bytesDownloaded(partial) == file.bytes && matchesEtag(partial, file.etag)) {
            return;
        }
        fs::remove(partial);
        furthest = 0;
        if (!std::exchange(mayRestart, false)) {
            throw NetworkError(file.name + " arrived twice with the wrong checksum");
        }
    }
}

void HubClient::appendRest(const HubFile& file, const fs::path& partial, Reporter& reporter) const {
    const FileDescriptor output = openFile(partial, O_WRONLY | O_CREAT | O_APPEND);
    Progress progress{"Downloading " + file.name, bytesDownloaded(partial), file.bytes, "bytes"};
    if (progress.done >= file.bytes) {
        return;
    }
    HttpRequest request{.url = file.url, .stallSeconds = settings_.downloadStallSeconds};
    if (progress.done > 0) {
        request.headers.push_back(fmt::format("Range: bytes={}-", progress.done));
    }
    bool isFirstPiece = true;
    request.receive = [&](const HttpReply& reply, std::string_view piece) {
        if (std::exchange(isFirstPiece, false) && reply.status != 206) {  // the server starts over
            fs::resize_file(partial, 0);
            progress.done = 0;
        }
        if (std::ssize(piece) > file.bytes - progress.done) {
            throw NetworkError(file.name + " is longer than the server announced");
        }
        writeAll(output, piece, partial);
        progress.done += std::ssize(piece);
        reporter.progress(progress);
    };
    send(request);
    if (progress.done < file.bytes) {
        throw NetworkError(file.name + " is shorter than the server announced");
    }
}

}  // namespace wavtune
