#include "core/platform/http/checksum.h"

#include <memory>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/evp.h>

#include "core/base/stop_signal.h"

namespace wavtune {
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

}  // namespace

bool isGitHash(std::string_view text) {
    return isHexOfLength(text, 40);
}

bool matchesEtag(const fs::path& file, const std::string& etag) {
    if (isGitHash(etag)) {
        return hexDigestOfFile(EVP_sha1(), fmt::format("blob {}", fs::file_size(file)) + '\0', file) == etag;
    }
    return !isHexOfLength(etag, 64) || hexDigestOfFile(EVP_sha256(), "", file) == etag;
}

}  // namespace wavtune
