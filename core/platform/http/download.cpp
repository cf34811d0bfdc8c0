#include "core/platform/http/download.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <fmt/format.h>
#include <openssl/evp.h>

#include "core/base/stop_signal.h"

namespace wavtune::platform {
namespace {

bool isHexOfLength(std::string_view text, size_t length) {
    return text.size() == length && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string hexDigestOfFile(const EVP_MD* algorithm, std::string_view prefix, const fs::path& path) {
    const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    if (EVP_DigestInit_ex(context.get(), algorithm, nullptr) != 1) {
        throw std::runtime_error("OpenSSL cannot compute the checksum of " + path.string());
    }
    EVP_DigestUpdate(context.get(), prefix.data(), prefix.size());
    const FileDescriptor file = openFile(path, O_RDONLY);
    std::string block;
    for (int64_t offset = 0; !(block = readAt(file, offset, kMiB)).empty(); offset += std::ssize(block)) {
        throwIfStopped();
        EVP_DigestUpdate(context.get(), block.data(), block.size());
    }
    std::vector<unsigned char> digest(EVP_MD_size(algorithm));
    EVP_DigestFinal_ex(context.get(), digest.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

/// Attempts in a row that bring a download no further.
constexpr int kMaxFruitlessAttempts = 3;

int64_t bytesDownloaded(const fs::path& partial) {
    return fs::exists(partial) ? static_cast<int64_t>(fs::file_size(partial)) : 0;
}

void appendRest(const RemoteFile& file, const fs::path& partial, Reporter& reporter, const HttpSender& send) {
    const FileDescriptor output = openFile(partial, O_WRONLY | O_CREAT | O_APPEND);
    Progress progress{"Downloading " + file.name, bytesDownloaded(partial), file.bytes, "bytes"};
    if (progress.done >= file.bytes) {
        return;
    }
    HttpRequest request{.url = file.url};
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

/// The hub's etag is a large file's SHA-256, and a small one's git blob id. Any other form, as a mirror may
/// send, cannot be checked and passes.
bool matchesEtag(const fs::path& file, const std::string& etag) {
    if (isGitHash(etag)) {
        return hexDigestOfFile(EVP_sha1(), fmt::format("blob {}", fs::file_size(file)) + '\0', file) == etag;
    }
    return !isHexOfLength(etag, 64) || sha256OfFile(file) == etag;
}

}  // namespace

std::string sha256OfFile(const fs::path& file) {
    return hexDigestOfFile(EVP_sha256(), "", file);
}

bool isGitHash(std::string_view text) {
    return isHexOfLength(text, 40);
}

void downloadFile(const RemoteFile& file, const fs::path& partial, Reporter& reporter,
                  const HttpSender& send) {
    bool mayRestart = true;
    int64_t furthest = bytesDownloaded(partial);
    for (int fruitless = 0;;) {
        try {
            appendRest(file, partial, reporter, send);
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

}  // namespace wavtune::platform
