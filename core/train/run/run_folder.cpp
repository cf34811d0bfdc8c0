#include "core/train/run/run_folder.h"

#include <algorithm>
#include <charconv>

#include <fcntl.h>

#include "core/base/error.h"
#include "core/base/folders.h"

namespace wavtune::train {
namespace {

constexpr std::string_view kCheckpointPrefix = "checkpoint-";
constexpr std::string_view kPredictionsPrefix = "step-";
constexpr std::string_view kLogitSpoolPrefix = ".logits-";

struct flock wholeFileLock() {
    struct flock range {};
    range.l_type = F_WRLCK;
    range.l_whence = SEEK_SET;
    return range;
}

}  // namespace

fs::path RunFolder::predictionsAt(int64_t step, const std::string& set) const {
    return root_ / "predictions" /
           fmt::format("{}{}{}{}.jsonl", kPredictionsPrefix, step, set.empty() ? "" : "-", set);
}

fs::path RunFolder::logitSpool(int64_t rank) const {
    return root_ / fmt::format("{}{}", kLogitSpoolPrefix, rank);
}

fs::path RunFolder::keptForAverage(int64_t step) const {
    return root_ / "averaged" / fmt::format("{}{}", kPredictionsPrefix, step);
}

fs::path RunFolder::checkpoint(int64_t step) const {
    return root_ / fmt::format("{}{}", kCheckpointPrefix, step);
}

std::vector<int64_t> RunFolder::checkpointSteps() const {
    std::vector<int64_t> steps;
    for (const fs::path& entry : entriesIn(root_)) {
        const std::string name = entry.filename();
        const std::string digits = name.substr(std::min(name.size(), kCheckpointPrefix.size()));
        int64_t step = -1;
        std::from_chars(digits.data(), digits.data() + digits.size(), step);
        if (step >= 0 && entry == checkpoint(step)) {
            steps.push_back(step);
        }
    }
    std::ranges::sort(steps);
    return steps;
}

FileDescriptor RunFolder::lock() const {
    std::error_code failure;
    fs::create_directories(root_, failure);
    FileDescriptor file(open(lockFile().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (!file) {
        const std::error_code reason = failure ? failure : std::error_code(errno, std::generic_category());
        throw InputError("cannot write to {}: {}; choose another --output_dir", root_.string(),
                         reason.message());
    }
    struct flock range = wholeFileLock();
    // Other failures mean a file system without locks, which is no reason to refuse the run.
    if (fcntl(file.get(), F_SETLK, &range) != 0 && (errno == EAGAIN || errno == EACCES)) {
        throw InputError("another run is using {}; stop it, or choose another --output_dir", root_.string());
    }
    return file;
}

std::optional<int> RunFolder::owner() const {
    const FileDescriptor file(open(lockFile().c_str(), O_RDONLY | O_CLOEXEC));
    struct flock range = wholeFileLock();
    if (!file || fcntl(file.get(), F_GETLK, &range) != 0 || range.l_type == F_UNLCK) {
        return std::nullopt;
    }
    return range.l_pid;
}

void RunFolder::requireKnownFormat() const {
    Json settings = Json::object();
    try {
        settings = readJsonObject(config());
    } catch (const InputError&) {  // Its events still tell how it went.
    }
    wavtune::requireKnownFormat(settings, config());
}

}  // namespace wavtune::train
