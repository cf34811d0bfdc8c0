#pragma once

#include <string>
#include <string_view>

#include "core/base/files.h"
#include "core/base/reporter.h"
#include "core/platform/http/http.h"

namespace wavtune::platform {

/// Whether `text` has the form of a git commit or blob id.
bool isGitHash(std::string_view text);

std::string sha256OfFile(const fs::path& file);

struct RemoteFile {
    std::string name;
    std::string url;
    std::string etag;  ///< its checksum, as matchesEtag takes it; safe as a file name
    int64_t bytes = 0;
};

/// Makes a request to its end, and throws HttpError unless it succeeds.
using HttpSender = std::function<void(HttpRequest)>;

/// Completes `partial`, which may hold the start of the file already, and verifies its checksum.
void downloadFile(const RemoteFile& file, const fs::path& partial, Reporter& reporter,
                  const HttpSender& send);

}  // namespace wavtune::platform
