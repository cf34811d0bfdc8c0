#pragma once

#include "core/commands/host/file_calls.h"
#include "core/commands/host/run_calls.h"
#include "core/eval/analysis/evaluation.h"

// Reading a run on any host. For a server's, these keep its mirror up to date, so that all other code reads
// local files.
namespace wavtune::commands {

/// Keeps other threads and windows from changing the same part of a mirror.
FileDescriptor lockMirrored(const fs::path& path);

/// Copies what `to` lacks, and goes on where an earlier copy broke off. `targetOf` gives each file's place
/// there.
void copyFiles(const Host& from, const std::vector<FileStamp>& files, const Host& to,
               const std::function<fs::path(const fs::path&)>& targetOf, Reporter& reporter);

/// These are files or folders of one host; those that it lacks are passed over. Without a connection, an
/// earlier copy of the first one serves. Returns the files.
std::vector<FileStamp> fetchFiles(const std::vector<fs::path>& paths, Reporter& reporter);
/// Returns the model's folder.
fs::path fetchModelFolder(const fs::path& model, Reporter& reporter);

/// Also the run's options and training words, which analyses read.
void fetchPredictions(const fs::path& file);
/// As findEvaluation.
eval::EvaluationFiles fetchEvaluation(const fs::path& path);

/// As decodePredictedClip. The clip's path is one of the machine that has `runFolder`.
std::vector<float> fetchSound(const train::Prediction& clip, const fs::path& runFolder);

/// RunFollower for any host.
class RunWatcher {
public:
    explicit RunWatcher(const fs::path& folder)
        : folder_(folder), host_(Host::of(folder)), follower_(folder_) {}

    train::RunNews poll(const std::optional<train::RunProcess>& process);

private:
    train::RunFolder folder_;
    Host host_;
    train::RunFollower follower_;
};

/// RunCatalog and the queue, for any host. Any thread may call it.
class RunLister {
public:
    explicit RunLister(Host host) : host_(std::move(host)) {}

    const Host& host() const { return host_; }
    /// `seconds` is as for RunCatalog::refresh.
    RunListing refresh(double seconds);

private:
    Host host_;
    std::mutex mutex_;
    train::RunCatalog catalog_;
    RunListing listing_;
};

}  // namespace wavtune::commands
