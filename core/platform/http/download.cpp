#include "core/platform/http/download.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include <fcntl.h>
#include <fmt/core.h>

#include "core/platform/http/checksum.h"

namespace wavtune {
namespace {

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

}  // namespace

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

}  // namespace wavtune
