#include "core/commands/host/file_calls.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "core/base/folders.h"
#include "core/base/unicode.h"
#include "core/eval/analysis/training_words.h"
#include "core/eval/decoding/language_model.h"
#include "core/train/run/model_folder.h"

namespace wavtune::commands {
namespace {

constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;

/// Another version of the file does not go on from it.
fs::path partialOf(const FileStamp& file) {
    return file.path.parent_path() / fmt::format(".{:x}.partial", std::hash<std::string>()(toLine(file)));
}

bool hasSameSizeAndTime(const FileStamp& copy, const FileStamp& original) {
    // Some file systems keep only whole seconds, or every other one.
    constexpr int64_t kCoarsestTime = 2 * kNanosecondsPerSecond;
    return copy.size == original.size &&
           (copy.time == original.time ||
            (copy.time % kNanosecondsPerSecond == 0 && std::abs(copy.time - original.time) < kCoarsestTime));
}

fs::path outboxes() {
    return fs::absolute(cacheFolder()) / "outbox";
}

}  // namespace

FileStamp FileStamp::of(const fs::path& file) {
    struct stat status {};
    if (stat(file.c_str(), &status) != 0) {
        return {file, -1};
    }
    return {file, status.st_size, status.st_mtim.tv_sec * kNanosecondsPerSecond + status.st_mtim.tv_nsec};
}

FolderListing listFolder(const fs::path& path) {
    if (!fs::exists(path)) {
        throw InputError("{} does not exist", path.string());
    }
    const fs::path whole = fs::canonical(path);
    FolderNames names = namesIn(fs::is_directory(whole) ? whole : whole.parent_path());
    return {fs::is_directory(whole) ? whole : whole.parent_path(), std::move(names.subfolders),
            std::move(names.files)};
}

std::vector<FileStamp> stampFiles(const std::vector<fs::path>& paths) {
    constexpr int kDeepestFolder = 32;
    std::vector<FileStamp> stamps;
    for (const fs::path& path : paths) {
        if (std::error_code hidden; fs::is_regular_file(path, hidden)) {
            stamps.push_back(FileStamp::of(path));
            continue;
        }
        walkFolders(path, kDeepestFolder, [&stamps](const FolderNames& folder) {
            for (const std::string& name : folder.files) {
                stamps.push_back(FileStamp::of(folder.path / name));
            }
            return Walk::Deeper;
        });
    }
    return stamps;
}

ModelFiles stampModel(const fs::path& model) {
    if (!fs::exists(model)) {
        throw InputError("{} does not exist", model.string());
    }
    const bool isFile = !fs::is_directory(model);
    const fs::path place =
        isFile ? fs::canonical(fs::absolute(model).parent_path()) / model.filename() : fs::canonical(model);
    if (isFile) {  // Omnilingual's, whose tokenizer lies beside it.
        std::vector<fs::path> files = entriesIn(place.parent_path());
        std::erase_if(files, [&place](const fs::path& file) {
            return file != place && (file.extension() != ".model" || fs::is_directory(file));
        });
        return {place, stampFiles(files)};
    }
    std::vector<fs::path> files = entriesIn(place);
    if (std::ranges::none_of(files, train::isModelFile)) {
        throw InputError("{} holds no model; name a folder with a config.json, such as a run's best/",
                         model.string());
    }
    const train::RunFolder run(train::homeOfModel(place));
    const bool isOfRun = fs::exists(run.config());
    std::erase_if(files, [isOfRun](const fs::path& file) {
        return isOfRun ? !train::isModelFile(file)
                       : fs::is_directory(file) || file.filename().native().starts_with('.');
    });
    if (isOfRun) {
        files.insert(files.end(), {run.config(), run.trainedClips(), run.root() / eval::kTrainingWordsFile});
    }
    std::ranges::copy(entriesIn(run.root() / eval::kLanguageModelFolder), std::back_inserter(files));
    return {place, stampFiles(files)};
}

std::vector<std::optional<int64_t>> findMissing(const std::vector<FileStamp>& files) {
    std::vector<std::optional<int64_t>> held(files.size());
    for (size_t index = 0; index < files.size(); ++index) {
        if (!hasSameSizeAndTime(FileStamp::of(files[index].path), files[index])) {
            held[index] = std::max<int64_t>(0, FileStamp::of(partialOf(files[index])).size);
        }
    }
    return held;
}

std::vector<FilePiece> readPieces(std::vector<FilePiece> pieces) {
    for (FilePiece& piece : pieces) {
        piece.bytes.data = readAt(openRegularFile(piece.file.path).descriptor, piece.offset, piece.count);
        if (const FileStamp now = FileStamp::of(piece.file.path);
            now.size != piece.file.size || now.time != piece.file.time) {
            throw InputError("{} changed while it was being copied; try again", piece.file.path.string());
        }
    }
    return pieces;
}

void writePieces(const std::vector<FilePiece>& pieces) {
    for (const auto& [file, offset, count, bytes] : pieces) {
        fs::create_directories(file.path.parent_path());
        const fs::path partial = partialOf(file);
        const FileDescriptor target = openFile(partial, O_WRONLY | O_CREAT);
        if (lseek(target.get(), 0, SEEK_END) < offset || lseek(target.get(), offset, SEEK_SET) != offset) {
            throw InputError("{} is being copied by another process too; try again", file.path.string());
        }
        writeAll(target, bytes.data, file.path);
        if (offset + std::ssize(bytes.data) == file.size) {
            const timespec time{file.time / kNanosecondsPerSecond, file.time % kNanosecondsPerSecond};
            futimens(target.get(), std::array{time, time}.data());
            fs::rename(partial, file.path);
        }
    }
}

fs::path folderForFilesOf(const std::string& machine) {
    const fs::path top = expandHome("~/wavtune-data");
    if (fs::create_directories(top)) {  // Others share a server, and speech is personal.
        fs::permissions(top, fs::perms::owner_all);
    }
    return fs::canonical(top) / (isHostName(machine) ? machine : "unnamed");
}

std::vector<int64_t> findVersions(const fs::path& root, const std::vector<FileStamp>& originals) {
    std::vector<int64_t> versions;
    for (const FileStamp& original : originals) {
        const auto serves = [&](int64_t version) {
            const FileStamp copy = FileStamp::of(placeOfCopy(root, version, original.path));
            return copy.size < 0 || hasSameSizeAndTime(copy, original);
        };
        for (versions.push_back(1); !serves(versions.back());) {
            ++versions.back();
        }
    }
    return versions;
}

void linkFiles(const std::vector<std::pair<fs::path, fs::path>>& links) {
    for (const auto& [file, link] : links) {
        if (!fs::is_symlink(link)) {
            fs::create_directories(link.parent_path());
            fs::create_symlink(file.lexically_relative(link.parent_path()), link);
        }
    }
}

fs::path outboxFor(const std::string& purpose, const fs::path& run) {
    const FileStamp log = FileStamp::of(train::RunFolder(train::homeOfModel(run)).events());
    const FileStamp scores = FileStamp::of(train::ReviewFolder(run).scores());
    const fs::path outbox =
        outboxes() / fmt::format("{:x}", std::hash<std::string>()(purpose + toLine(log) + toLine(scores)));
    fs::create_directories(outbox);
    return fs::canonical(outbox);
}

void removeOutbox(const fs::path& outbox) {
    if (std::error_code missing; fs::equivalent(outbox.parent_path(), outboxes(), missing)) {
        fs::remove_all(outbox);
    }
}

CommandOutcome runWavtuneCommand(std::vector<std::string> words, Reporter& reporter) {
    const FileDescriptor output = memoryFileWith("");
    const FileDescriptor errors = memoryFileWith("");
    words.insert(words.begin(), siblingProgram("wavtune"));
    ChildProcess child({.command = std::move(words), .folder = expandHome("~/"), .errors = errors.get()},
                       output);
    CommandOutcome outcome;
    int64_t relayed = 0;
    for (bool isGoing = true; isGoing;) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        isGoing = !child.status();
        std::string text = readAt(errors, relayed, kMiB / 16);
        text.resize(text.rfind('\n') + 1);
        isGoing = isGoing || !text.empty();
        relayed += std::ssize(text);
        for (const std::string_view line : cutAt(text, '\n')) {
            if (line.starts_with("error: ")) {
                outcome.error = line.substr(line.find(' ') + 1);
            } else if (line.starts_with("warning: ")) {
                reporter.warning(std::string(line.substr(line.find(' ') + 1)));
            } else if (!line.empty()) {
                reporter.info(std::string(line));
            }
        }
        reporter.progress({});  // It throws once the call is cancelled.
    }
    const int status = *child.status();
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : kExitFailure;
    outcome.output = readAt(output, 0, lseek(output.get(), 0, SEEK_END));
    return outcome;
}

}  // namespace wavtune::commands
