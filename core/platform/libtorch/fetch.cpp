#include "core/platform/libtorch/fetch.h"

#include <algorithm>
#include <memory>

#include <fcntl.h>
#include <zip.h>

#include "built_with.h"
#include "core/base/error.h"
#include "core/base/file_lock.h"
#include "core/base/format.h"
#include "core/base/partial_file.h"
#include "core/base/stop_signal.h"
#include "core/platform/http/download.h"

namespace wavtune {
namespace {

constexpr int64_t kMaxIndexPageBytes = 64 * kMiB;
constexpr long kIndexStallSeconds = 120;
/// Enough for a wheel and its contents at once.
constexpr int64_t kDiskBytesPerWheelByte = 3;

/// Written last, so it stands for a wheel that is whole.
fs::path receiptOf(const Wheel& wheel) {
    return fetchedRuntimeFolder() / "receipts" / wheel.file;
}

/// As the index spells it.
std::string projectOf(const Wheel& wheel) {
    std::string name(wheel.file.substr(0, wheel.file.find('-')));
    std::ranges::replace(name, '_', '-');
    return name;
}

void sendToIndex(HttpRequest request) {
    request.followsRedirects = true;
    request.stallSeconds = kIndexStallSeconds;  // A mirror may first fetch the file itself.
    if (const HttpReply reply = sendHttp(request); !reply.succeeded()) {
        throw NetworkError(fmt::format("the server answered HTTP {}", reply.status));
    }
}

/// From the project's page, which PEP 503 describes.
std::string wheelUrlOf(const Wheel& wheel) {
    std::string index = environmentValue("PIP_INDEX_URL");
    index = index.empty() ? built::kPackageIndex : index;
    if (index.empty()) {
        throw NetworkError("this build knows no package index");
    }
    const std::string pageUrl = index + (index.ends_with('/') ? "" : "/") + projectOf(wheel) + '/';
    std::string page;
    sendToIndex({.url = pageUrl,
                 .headers = {"Accept: text/html"},
                 .receive = [&page](const HttpReply&, std::string_view piece) {
                     if (std::ssize(page.append(piece)) > kMaxIndexPageBytes) {
                         throw NetworkError("the index's page is too long");
                     }
                 }});
    for (size_t start = page.find("href="); start != std::string::npos;
         start = page.find("href=", start + 1)) {
        const size_t first = std::min(page.size(), start + 6);
        const std::string link = page.substr(first, page.find_first_of("\"'#", first) - first);
        if (link.ends_with(wheel.file)) {
            return resolveUrl(pageUrl, link);
        }
    }
    throw NetworkError("the index does not list it");
}

/// Native libraries, less Python's and the parts of Arrow and Torch that wavtune never loads; and the
/// licences.
bool isWorthUnpacking(const fs::path& entry) {
    const std::string name = entry.filename();
    if (entry.begin()->extension() == ".dist-info") {
        return name.starts_with("LICENSE") || name.starts_with("License") || name.starts_with("NOTICE");
    }
    const bool isLibrary = name.starts_with("lib") && name.find(".so") != std::string::npos &&
                           name.find(".cpython") == std::string::npos;
    return entry == "torch/version.py" ||
           (isLibrary && !name.starts_with("libarrow_") && name != "libtorch_python.so" &&
            entry.parent_path() != "torch/test");
}

void unpackEntry(zip_t* archive, const zip_stat_t& entry, Reporter& reporter) {
    const fs::path target = fetchedRuntimeFolder() / entry.name;
    // Under another name first, as a run may have the old file mapped.
    const PartialFile partial(target);
    const fs::path& staged = partial.path();
    fs::create_directories(target.parent_path());
    const FileDescriptor output = openFile(staged, O_WRONLY | O_CREAT | O_TRUNC);
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> input(zip_fopen_index(archive, entry.index, 0),
                                                                  zip_fclose);
    std::string block(kMiB, '\0');
    for (Progress progress{"Unpacking " + target.filename().native(), 0, static_cast<int64_t>(entry.size),
                           "bytes"};
         progress.done < progress.total; reporter.progress(progress)) {
        throwIfStopped();
        const int64_t got = input ? zip_fread(input.get(), block.data(), block.size()) : 0;
        if (got <= 0) {
            throw std::runtime_error(fmt::format("cannot unpack {}: {}", entry.name, zip_strerror(archive)));
        }
        writeAll(output, std::string_view(block).substr(0, got), staged);
        progress.done += got;
    }
    syncToDisk(staged);
    fs::rename(staged, target);
}

/// Its checksum vouches for the names in it.
void unpackWheel(const fs::path& file, Reporter& reporter) {
    const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open(file.c_str(), ZIP_RDONLY, nullptr),
                                                           zip_discard);
    if (!archive) {
        throw std::runtime_error("cannot unpack " + file.string());
    }
    zip_stat_t entry{};
    for (zip_uint64_t index = 0; zip_stat_index(archive.get(), index, 0, &entry) == 0; ++index) {
        if (isWorthUnpacking(entry.name)) {
            unpackEntry(archive.get(), entry, reporter);
        }
    }
}

}  // namespace

fs::path fetchedRuntimeFolder() {
    return fs::absolute(cacheFolder() / fmt::format("runtime-{}", built::kTorch));
}

std::vector<Wheel> missingWheels(bool forGpus, std::span<const Wheel> wheels) {
    std::vector<Wheel> missing;
    std::ranges::copy_if(wheels, std::back_inserter(missing), [forGpus](const Wheel& wheel) {
        std::error_code hidden;
        return (forGpus || !wheel.isForGpus) && !fs::exists(receiptOf(wheel), hidden);
    });
    return missing;
}

int64_t downloadBytesOf(std::span<const Wheel> wheels) {
    int64_t bytes = 0;
    for (const Wheel& wheel : wheels) {
        bytes += wheel.bytes;
    }
    return bytes;
}

void fetchWheels(std::span<const Wheel> wheels, Reporter& reporter) {
    const fs::path folder = fetchedRuntimeFolder();
    const FileDescriptor lock = waitForLock(folder / "lock", "fetch PyTorch's libraries", reporter);
    const std::vector<Wheel> missing = missingWheels(/*forGpus=*/true, wheels);
    if (const int64_t needed = kDiskBytesPerWheelByte * downloadBytesOf(missing);
        freeDiskBytes(folder) < needed) {
        throw InputError(
            "{} has {} free, and the libraries need up to {}; make room, or set WAVTUNE_CACHE to a folder on "
            "another disk",
            folder.string(), formatBytes(freeDiskBytes(folder)), formatBytes(needed));
    }
    fs::create_directories(folder / "receipts");
    for (const Wheel& wheel : missing) {
        const fs::path partial = folder / fmt::format("{}.partial", wheel.file);
        try {
            downloadFile({projectOf(wheel), wheelUrlOf(wheel), std::string(wheel.sha256), wheel.bytes},
                         partial, reporter, sendToIndex);
        } catch (const HttpError& error) {
            throw InputError(
                "cannot fetch {} from the Python package index: {}; check the network and the CA "
                "certificates, or set PIP_INDEX_URL to a mirror",
                wheel.file, error.what());
        }
        unpackWheel(partial, reporter);
        writeFileAtomically(receiptOf(wheel), wheel.sha256);
        fs::remove(partial);
    }
}

}  // namespace wavtune
