#pragma once

#include "core/commands/ssh/host.h"

// A host's files, and its own `wavtune`.
namespace wavtune::commands {

/// Two files with the same size and time are taken to be the same, as rsync does.
struct FileStamp {
    fs::path path;
    int64_t size = 0;
    int64_t time = 0;  ///< of its last change, in nanoseconds

    static FileStamp of(const fs::path& file);

    static void fields(auto& self, auto visit) {
        visit("path", self.path);
        visit("size", self.size);
        visit("time", self.time);
    }
};

struct FilePiece {
    FileStamp file;
    int64_t offset = 0;
    int64_t count = 0;
    Bytes bytes;

    static void fields(auto& self, auto visit) {
        visit("file", self.file);
        visit("offset", self.offset);
        visit("count", self.count);
        visit("bytes", self.bytes);
    }
};

struct FolderListing {
    fs::path path;
    std::vector<std::string> folders;
    std::vector<std::string> files;

    static void fields(auto& self, auto visit) {
        visit("path", self.path);
        visit("folders", self.folders);
        visit("files", self.files);
    }
};

struct ModelFiles {
    fs::path folder;
    std::vector<FileStamp> files;

    static void fields(auto& self, auto visit) {
        visit("folder", self.folder);
        visit("files", self.files);
    }
};

struct CommandOutcome {
    int status = 0;
    std::string output;
    std::string error;

    static void fields(auto& self, auto visit) {
        visit("status", self.status);
        visit("output", self.output);
        visit("error", self.error);
    }
};

/// Of a file, the folder that it is in. Throws InputError if there is none.
FolderListing listFolder(const fs::path& path);
inline constexpr HostCall kListFolder{"list_folder", listFolder};

/// Those that are files, and all files below those that are folders.
std::vector<FileStamp> stampFiles(const std::vector<fs::path>& paths);
inline constexpr HostCall kStampFiles{"stamp_files", stampFiles};

/// What it takes to run the model and to score it honestly, without the rest of its run. Throws InputError
/// for a folder that holds no model.
ModelFiles stampModel(const fs::path& model);
inline constexpr HostCall kStampModel{"stamp_model", stampModel};

/// For each, the bytes that an earlier copy has left; empty if the file is whole.
std::vector<std::optional<int64_t>> findMissing(const std::vector<FileStamp>& files);
inline constexpr HostCall kFindMissing{"find_missing", findMissing};

/// Fills in their bytes. Throws InputError if a file has changed.
std::vector<FilePiece> readPieces(std::vector<FilePiece> pieces);
inline constexpr HostCall kReadPieces{"read_pieces", readPieces};

/// A file gets its name with its last piece.
void writePieces(const std::vector<FilePiece>& pieces);
inline constexpr HostCall kWritePieces{"write_pieces", writePieces};

/// Where the files of the machine of that name go.
fs::path folderForFilesOf(const std::string& machine);
inline constexpr HostCall kFolderForFilesOf{"folder_for_files_of", folderForFilesOf};

/// A copy never changes, as runs read it. So each version of a file has its own folder below `root`.
inline fs::path placeOfCopy(const fs::path& root, int64_t version, const fs::path& original) {
    return root / std::to_string(version) / original.lexically_normal().relative_path();
}
/// For each of another machine's files, the version that its copy has, or will have.
std::vector<int64_t> findVersions(const fs::path& root, const std::vector<FileStamp>& originals);
inline constexpr HostCall kFindVersions{"find_versions", findVersions};

/// Makes each second path a link to the first, unless it is one already.
void linkFiles(const std::vector<std::pair<fs::path, fs::path>>& links);
inline constexpr HostCall kLinkFiles{"link_files", linkFiles};

/// A folder of the cache for something that is made to be fetched. It is the same while `purpose` and the run
/// are, so that a broken fetch can go on.
fs::path outboxFor(const std::string& purpose, const fs::path& run);
inline constexpr HostCall kOutboxFor{"outbox_for", outboxFor};
void removeOutbox(const fs::path& outbox);
inline constexpr HostCall kRemoveOutbox{"remove_outbox", removeOutbox};

/// Runs `wavtune` with these arguments, and reports what it prints to standard error.
CommandOutcome runWavtuneCommand(std::vector<std::string> words, Reporter& reporter);
inline constexpr HostCall kRunCommand{"run_command", runWavtuneCommand};

}  // namespace wavtune::commands
