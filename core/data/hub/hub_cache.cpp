#include "core/data/hub/hub_cache.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/temporary_files.h"
#include "core/platform/http/download.h"
#include "core/speech/weights/weight_store.h"

namespace wavtune::data {
namespace {

std::string hubFolderName(std::string repo, HubKind kind) {
    if (const size_t slash = repo.find('/'); slash != std::string::npos) {
        repo.replace(slash, 1, "--");
    }
    return nounOf(kind) + ("s--" + repo);
}

bool isCachedFile(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

void linkToBlob(const fs::path& blob, const fs::path& link) {
    fs::create_directories(link.parent_path());
    fs::remove(link);  // left dangling if someone deleted the blob
    std::error_code error;
    fs::create_symlink(blob.lexically_relative(link.parent_path()), link, error);
    if (error) {  // the file system has no links
        const PartialFile partial(link);
        fs::copy_file(blob, partial.path(), fs::copy_options::overwrite_existing);
        fs::rename(partial.path(), link);
    }
}

}  // namespace

HubCache::HubCache(const fs::path& root, const std::string& repo, HubKind kind)
    : folder_(root / hubFolderName(repo, kind)), locks_(root / ".locks" / hubFolderName(repo, kind)) {}

std::string HubCache::commitOf(const std::string& revision) const {
    if (platform::isGitHash(revision)) {
        return revision;
    }
    const fs::path reference = folder_ / "refs" / revision;
    std::string commit = isCachedFile(reference) ? readFile(reference, kMiB) : "";
    commit.erase(commit.find_last_not_of("\r\n") + 1);
    return platform::isGitHash(commit) ? commit : "";
}

std::optional<fs::path> HubCache::findUsable(const std::string& revision) const {
    const std::string commit = commitOf(revision);
    const fs::path folder = snapshot(commit);
    const std::optional<fs::path> weights = speech::findWeightFile(folder);
    const auto has = [&](const std::string& name) { return isCachedFile(folder / name); };
    const bool usable =
        !commit.empty() && has("config.json") && weights &&
        (!speech::isShardIndex(*weights) || std::ranges::all_of(speech::readShardNames(*weights), has));
    return usable ? std::optional(folder) : std::nullopt;
}

void HubCache::fetch(const HubClient& client, const std::string& commit, const std::string& name,
                     Reporter& reporter) const {
    const fs::path link = snapshot(commit) / name;
    if (isCachedFile(link)) {
        return;
    }
    const platform::RemoteFile file = client.describe(commit, name, reporter);
    const FileDescriptor lock = waitForLock(locks_ / (file.etag + ".lock"), "download " + name, reporter);
    const fs::path blob = folder_ / "blobs" / file.etag;
    if (!isCachedFile(blob)) {
        const fs::path partial = blob.string() + ".incomplete";
        fs::create_directories(blob.parent_path());
        client.download(file, partial, reporter);
        syncToDisk(partial);
        fs::rename(partial, blob);
    }
    if (!isCachedFile(link)) {
        linkToBlob(blob, link);
    }
}

void HubCache::pointRevisionAt(const std::string& revision, const std::string& commit,
                               Reporter& reporter) const {
    if (platform::isGitHash(revision) || commitOf(revision) == commit) {
        return;  // Nothing is written, so a complete cache may be read-only.
    }
    const FileDescriptor lock = waitForLock(locks_ / "refs.lock", "update the cache", reporter);
    const fs::path reference = folder_ / "refs" / revision;
    fs::create_directories(reference.parent_path());
    writeFileAtomically(reference, commit);
}

void downloading(const std::string& repo, const std::function<void()>& work) {
    try {
        work();
    } catch (const HubRefusal& error) {
        throw InputError("cannot download {}: {}", repo, error.what());
    } catch (const platform::NetworkError& error) {
        throw std::runtime_error(
            fmt::format("cannot download {}: {}; run again to resume", repo, error.what()));
    } catch (const fs::filesystem_error& error) {
        throw InputError("cannot write {}: {}; choose another cache with HF_HOME", error.path1().string(),
                         error.code().message());
    }
}

}  // namespace wavtune::data
