#include "core/launch/control/run_start.h"

#include <set>
#include <thread>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/base/stopwatch.h"
#include "core/eval/analysis/training_words.h"
#include "core/launch/options/config_file.h"
#include "core/launch/results/known_audio.h"
#include "core/launch/results/trained_clips.h"
#include "core/train/run/event_log.h"
#include "core/train/run/model_folder.h"
#include "core/train/run/run_history.h"

namespace wavtune::launch {
namespace {

OutputRequest requestOfRun(config::Options options) {
    if (!asksToTrain(options)) {
        OutputRequest request = OutputRequest::of(options, train::Writer::Evaluation);
        request.resumes = !options.list("recordings").empty() && runToResume(options);
        return request;
    }
    const train::RunFolder folder(options.text("output_dir"));
    const std::optional<train::RunFolder> resumed = runToResume(options);
    const bool hasCheckpoints = !folder.checkpointSteps().empty();
    const bool resumes = resumed && resumed->root() == folder.root() &&
                         (hasCheckpoints || FolderContents(folder.root()).holdsTraining);
    if (resumes && hasCheckpoints) {  // It reads the checkpoint instead.
        options.set("model_name_or_path", nullptr);
        options.set("tokenizer_name_or_path", nullptr);
    }
    OutputRequest request = OutputRequest::of(options, train::Writer::Training);
    request.resumes = resumes;
    return request;
}

/// A corpus may be a folder, so only its clips tell which listings were read.
void addListingsOf(const Job& job, OutputRequest& request) {
    std::set<std::string> listings;
    for (const std::vector<data::Clip>* clips : job.transcribedSets()) {
        for (const data::Clip& clip : *clips) {
            listings.insert(clip.file);
        }
    }
    listings.erase("");  // A recording that is named directly has none.
    request.reads.insert(request.reads.end(), listings.begin(), listings.end());
}

}  // namespace

bool asksToTrain(const config::Options& options) {
    return options.has("do_train") ? options.flag("do_train")
                                   : options.has("train_file") || options.has("dataset_name");
}

std::optional<train::RunFolder> runToResume(const config::Options& options) {
    const std::string request = options.text("resume_from_checkpoint");
    if (request.empty() || config::parseBoolean(request) == false) {
        return std::nullopt;
    }
    return train::RunFolder(config::parseBoolean(request) ? fs::path(options.text("output_dir"))
                                                          : fs::path(request).parent_path());
}

void checkOutputFolder(const config::Options& options) {
    checkOutputFolder(requestOfRun(options));
}

void checkOutputFolder(const OutputRequest& request) {
    const train::RunFolder folder(request.folder);
    if (const std::string reason = whyUnwritable(folder.staging()); !reason.empty()) {
        throw InputError("cannot write to {}: {}; choose another --output_dir", folder.root().string(),
                         reason);
    }
    if (const std::optional<int> owner = folder.owner()) {
        throw InputError("another run (process {}) is using {}; stop it, or choose another --output_dir",
                         *owner, folder.root().string());
    }
    const Replacement decided(request);
}

void requireNoWriterElsewhere(const train::RunFolder& folder, Reporter& reporter) {
    // NFS holds writes back for up to half a minute.
    constexpr double kLongestLagSeconds = 60;
    train::RunFollower follower(folder);
    train::RunNews news;
    train::RunHistory history;
    do {
        news = follower.poll(nullptr);
        for (const train::TimedEvent& timed : news.events) {
            history.applyWithoutMemory(timed);
        }
    } while (news.hasMore);
    if (!news.isAliveElsewhere || history.end()) {
        return;
    }
    reporter.info(
        "The run in this folder was started elsewhere, and has not ended. Watching whether it goes on.");
    for (const Stopwatch watched; watched.seconds() < kLongestLagSeconds; throwIfStopped()) {
        if (!follower.poll(nullptr).events.empty()) {
            throw InputError(
                "a run on another machine is writing to {}; stop it there, or choose another --output_dir",
                folder.root().string());
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
}

std::optional<fs::path> checkpointToResume(const config::Options& options, Reporter& reporter) {
    if (!runToResume(options)) {
        return std::nullopt;
    }
    std::optional<fs::path> checkpoint = options.text("resume_from_checkpoint");
    if (config::parseBoolean(checkpoint->string())) {
        checkpoint = train::newestWholeCheckpoint(train::RunFolder(options.text("output_dir")), reporter);
    } else {
        train::requireWholeCheckpoint(*checkpoint);
    }
    if (const train::RunFolder folder(options.text("output_dir"));
        !checkpoint && fs::exists(folder.trainResults())) {
        throw InputError(
            "the run in {} has finished and has no whole checkpoint; to train its model further, give "
            "that folder as --model_name_or_path, with a new --output_dir",
            folder.root().string());
    }
    reporter.info(checkpoint ? fmt::format("Resuming from {}.", checkpoint->string())
                             : "There is no checkpoint to resume from, so the run starts at step 0.");
    return checkpoint;
}

FileDescriptor openRunFolder(const Job& job) {
    const train::RunFolder folder = job.folder();
    FileDescriptor lock = folder.lock();
    // Checks again under the lock: another run may have used the folder while this one read its data.
    OutputRequest request = requestOfRun(job.options);
    addListingsOf(job, request);
    Replacement(std::move(request)).carryOut();
    // run.json comes first, because it marks the folder as a run that can be resumed.
    writeConfigFile(folder.config(), job.options);
    if (job.resumes) {
        train::abandonFinalModelAfter(folder, job.state.step);
    }
    // A run that resumes in another folder takes along its best model so far.
    if (const train::RunFolder best(train::RunFolder(fs::path(job.weightsFolder).parent_path()).best());
        job.resumes && !fs::exists(folder.best()) && fs::exists(best.evalResults()) &&
        readJsonObject(best.evalResults()).value("step", Json()) <= job.state.step) {
        train::copyModel(best.root(), folder.best());
        train::Ledger(folder.root()).add(folder.best() / speech::kWeightsFile, train::Writer::Training);
    }
    recordTrainedClips(job);
    if (job.options.list("recordings").empty()) {  // An archive has its own list.
        recordKnownAudio(job);
    }
    eval::recordTrainingWords(folder.root(), job.train);
    if (!job.setAside.empty()) {
        writeJsonLines(folder.setAside(), job.setAside);
    }
    return lock;
}

}  // namespace wavtune::launch
