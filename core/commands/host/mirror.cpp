#include "core/commands/host/mirror.h"

#include <fcntl.h>

#include "core/base/format.h"
#include "core/commands/host/review_calls.h"
#include "core/commands/host/shared_scores.h"
#include "core/eval/analysis/training_words.h"
#include "core/launch/output/folder_contents.h"

namespace wavtune::commands {
namespace {

/// Larger messages would hold up the others on a slow link.
constexpr int64_t kBytesPerBatch = 4 * kMiB;
constexpr size_t kPiecesPerBatch = 1000;

void fetchStamped(const Host& host, const fs::path& subject, const std::vector<FileStamp>& files,
                  Reporter& reporter) {
    const FileDescriptor lock = lockMirrored(subject);
    copyFiles(
        host, files, Host(), [](const fs::path& mirror) { return mirror; }, reporter);
}

}  // namespace

FileDescriptor lockMirrored(const fs::path& path) {
    SilentReporter silent;
    return waitForLock(
        fs::absolute(cacheFolder()) / "locks" / fmt::format("{:x}", std::hash<std::string>()(path)), {},
        silent);
}

void copyFiles(const Host& from, const std::vector<FileStamp>& files, const Host& to,
               const std::function<fs::path(const fs::path&)>& targetOf, Reporter& reporter) {
    std::vector<FileStamp> targets = files;
    for (FileStamp& target : targets) {
        target.path = targetOf(target.path);
    }
    const std::vector<std::optional<int64_t>> held = to.call(kFindMissing, targets);
    Progress progress{to.isLocal() ? "Fetching from " + from.name() : "Sending to " + to.name(), 0, 0,
                      "bytes"};
    for (size_t index = 0; index < files.size(); ++index) {
        progress.total += held.at(index) ? files[index].size - *held[index] : 0;
    }
    std::vector<FilePiece> batch;
    int64_t batchBytes = 0;
    const auto flush = [&] {
        reporter.progress(progress);
        std::vector<FilePiece> read = from.call(kReadPieces, batch);
        // Only the bytes are taken from the other end; where they go was decided here.
        for (size_t index = 0; index < batch.size(); ++index) {
            batch[index].bytes = std::move(read.at(index).bytes);
            batch[index].file.path = targetOf(batch[index].file.path);
        }
        to.call(kWritePieces, std::exchange(batch, {}));
        progress.done += std::exchange(batchBytes, 0);
    };
    for (size_t index = 0; index < files.size(); ++index) {
        for (std::optional<int64_t> offset = held[index]; offset;) {
            const int64_t count =
                std::clamp<int64_t>(files[index].size - *offset, 0, kBytesPerBatch - batchBytes);
            batch.push_back({files[index], *offset, count});
            batchBytes += count;
            offset = *offset + count < files[index].size ? std::optional(*offset + count) : std::nullopt;
            if (batchBytes == kBytesPerBatch || batch.size() == kPiecesPerBatch) {
                flush();
            }
        }
    }
    if (!batch.empty()) {
        flush();
    }
    reporter.progress(progress);
}

std::vector<FileStamp> fetchFiles(const std::vector<fs::path>& paths, Reporter& reporter) {
    const Host host = Host::of(paths.front());
    std::vector<FileStamp> files;
    try {
        files = host.isLocal() ? files : host.call(kStampFiles, paths);
    } catch (const HostUnreachable&) {
        if (!fs::is_regular_file(paths.front())) {
            throw;
        }
    }
    std::erase_if(files, [&paths](const FileStamp& file) {
        return std::ranges::none_of(paths, [&file](const fs::path& asked) {
            return launch::liesIn(file.path, asked.lexically_normal());
        });
    });
    if (!files.empty()) {
        fetchStamped(host, paths.back(), files, reporter);
    }
    return files;
}

fs::path fetchModelFolder(const fs::path& model, Reporter& reporter) {
    const Host host = Host::of(model);
    const ModelFiles found = host.call(kStampModel, model);
    fetchStamped(host, found.folder, found.files, reporter);
    // What the server has dropped, such as a language model, must not come along from an earlier copy.
    for (const FileStamp& copy : stampModel(found.folder).files) {
        if (std::ranges::count(found.files, copy.path, &FileStamp::path) == 0) {
            fs::remove(copy.path);
            std::error_code notEmpty;
            fs::remove(copy.path.parent_path(), notEmpty);
        }
    }
    return found.folder;
}

void fetchPredictions(const fs::path& file) {
    if (Host::of(file).isLocal()) {
        return;
    }
    const fs::path folder = file.parent_path();
    const train::RunFolder run(
        folder.filename() == "predictions" || folder.filename() == "best" ? folder.parent_path() : folder);
    SilentReporter silent;
    fetchFiles({file, run.root() / eval::kTrainingWordsFile, run.config()}, silent);
}

eval::EvaluationFiles fetchEvaluation(const fs::path& path) {
    eval::EvaluationFiles found = Host::of(path).call(kFindEvaluation, path);
    fetchPredictions(found.predictions);
    return found;
}

std::vector<float> fetchSound(const train::Prediction& clip, const fs::path& runFolder) {
    const Host host = Host::of(runFolder);
    if (host.isLocal()) {
        return eval::decodePredictedClip(clip, runFolder);
    }
    const std::string bytes =
        host.call(kDecodeToPcm, runFolder, eval::ClipKey{clip.audio, clip.offset, clip.duration}).data;
    std::vector<int16_t> pcm(bytes.size() / sizeof(int16_t));
    std::copy_n(bytes.data(), pcm.size() * sizeof(int16_t), reinterpret_cast<char*>(pcm.data()));
    std::vector<float> samples(pcm.size());
    std::ranges::transform(pcm, samples.begin(),
                           [](int16_t sample) { return static_cast<float>(sample) / -INT16_MIN; });
    return samples;
}

train::RunNews RunWatcher::poll(const std::optional<train::RunProcess>& process) {
    if (host_.isLocal()) {
        return follower_.poll(process ? &*process : nullptr);
    }
    secureScores(folder_.root());  // The look fails while the server is out of reach.
    const FileDescriptor lock = lockMirrored(folder_.events());
    const LogPlace known = LogPlace::in(folder_.events(), FileStamp::of(folder_.events()).size);
    const RunLook look = host_.call(kLookAtRun, folder_.root(), process, known);
    if (look.events.start != known.size) {
        fs::remove(folder_.events());
    }
    if (!look.events.lines.data.empty()) {
        fs::create_directories(folder_.root());
        writeAll(openFile(folder_.events(), O_WRONLY | O_CREAT | O_APPEND), look.events.lines.data,
                 folder_.events());
    }
    std::string unshared;
    try {
        shareScores(folder_.root(), look.scoresSize);
    } catch (const InputError& error) {
        unshared = error.what();
    }
    train::RunNews news = follower_.poll(nullptr);
    Json(look.news).get_to(news);
    news.hasMore = news.hasMore || look.events.hasMore;
    news.problem = unshared.empty() ? "" : "Your scores are kept only on this computer so far: " + unshared;
    return news;
}

RunListing RunLister::refresh(double seconds) {
    const std::scoped_lock lock(mutex_);
    if (host_.isLocal()) {
        RunListing listing{catalog_.refresh(seconds), launch::readQueue()};
        listing.isHalted = listing.queue.isHalted();
        return listing;
    }
    RunListing news = host_.call(kListRuns, listing_.token);
    if (!news.isWhole) {
        for (train::RunSummary& changed : std::exchange(news.runs, std::move(listing_.runs))) {
            std::ranges::replace_if(
                news.runs, [&changed](const train::RunSummary& run) { return run.folder == changed.folder; },
                changed);
        }
    }
    listing_ = std::move(news);
    return listing_;
}

}  // namespace wavtune::commands
