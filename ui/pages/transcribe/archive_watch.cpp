#include "ui/pages/transcribe/archive_watch.h"

#include <csignal>

#include "core/base/error.h"
#include "core/launch/control/run_control.h"
#include "core/launch/queue/run_queue.h"
#include "core/launch/results/known_audio.h"

namespace wavtune {
namespace {

constexpr int kArchivePollMilliseconds = 500;

config::Options transcriptionOf(const eval::Archive& archive, const std::string& model,
                                const std::vector<eval::Recording>& recordings) {
    Json paths = Json::array();
    for (const eval::Recording& recording : recordings) {
        paths.push_back(recording.segmentedIn.empty() ? recording.file.native() : recording.segmentedIn);
    }
    config::Options options;
    options.set("model_name_or_path", model);
    options.set("recordings", paths);
    options.set("output_dir", archive.root().native());
    options.set("resume_from_checkpoint", "true");
    options.set("do_train", false);
    options.set("save_logits", false);
    return options;
}

}  // namespace

ArchiveWatch::ArchiveWatch(fs::path trainer, QObject* parent)
    : QObject(parent), trainer_(std::move(trainer)), archive_(train::ownArchiveFolder()) {
    pollTimer_.setSingleShot(true);
    connect(&pollTimer_, &QTimer::timeout, this, &ArchiveWatch::poll);
}

void ArchiveWatch::open(const fs::path& folder) {
    archive_ = eval::Archive(folder.empty() ? train::ownArchiveFolder() : fs::weakly_canonical(folder));
    recordings_.clear();
    process_.reset();
    searching_.cancel();
    emit opened();
    emit changed();
    reload();
}

void ArchiveWatch::setWatching(bool isWatching) {
    isWatching_ = isWatching;
    if (isWatching) {
        reload();
    }
}

void ArchiveWatch::reload() {
    isStale_ = true;
    poll();
}

void ArchiveWatch::poll() {
    pollTimer_.stop();
    const auto read = [archive = archive_, isStale = isStale_, wasAlive = isTranscribing()] {
        News news{train::knownRunIn(archive.root()).process};
        news.isAlive = news.process.isAlive();
        if (news.isAlive || wasAlive) {
            news.lastLine = news.process.lastLogLine();
            news.failure = news.process.failure();
        }
        if (isStale || news.isAlive || wasAlive) {
            news.recordings =
                (isStale && archive.root() == train::ownArchiveFolder() ? eval::openOwnArchive() : archive)
                    .survey();
        }
        return news;
    };
    polling_.start(
        read, [this](News news) { take(std::move(news)); },
        [this](const QString& cause) { complain(cause); });
}

void ArchiveWatch::take(News news) {
    isStale_ = false;
    const bool wasAlive = isTranscribing();
    process_ = news.isAlive ? std::optional(news.process) : std::nullopt;
    if (news.isAlive && std::exchange(shownLine_, news.lastLine) != news.lastLine) {
        emit reported(QString::fromStdString(news.lastLine), false);
    } else if (wasAlive && !news.isAlive) {
        const QString failure = QString::fromStdString(news.failure);
        std::exchange(wasStopped_, false) ? emit reported(tr("Stopped. Transcribe goes on from here."), false)
                                          : emit reported(failure, !failure.isEmpty());
    }
    if ((news.recordings && *news.recordings != recordings_) || wasAlive != news.isAlive) {
        recordings_ = std::move(news.recordings).value_or(recordings_);
        emit changed();
    }
    if (isWatching_) {
        pollTimer_.start(kArchivePollMilliseconds);
    }
}

void ArchiveWatch::add(const std::vector<std::string>& paths) {
    struct Added {
        eval::Recording first;
        int64_t unreadable = 0;
        std::vector<eval::RecordingStatus> all;
    };
    searching_.start(
        [archive = archive_, paths](Reporter& reporter) {
            const eval::FoundRecordings found = eval::findRecordings(paths, std::nullopt, reporter);
            return Added{archive.add(found.recordings).front(), found.unreadable, archive.survey()};
        },
        [this](Added result) {
            recordings_ = std::move(result.all);
            const int unreadable = static_cast<int>(result.unreadable);
            if (unreadable > 0) {
                complain(tr("Audio files that cannot be read, and are left out: %1.").arg(unreadable));
            }
            emit changed();
            emit added(result.first);
            reload();  // A poll that began earlier would bring the old list back.
        },
        [this](const QString& cause) { complain(cause); });
}

void ArchiveWatch::remove(const eval::Recording& recording) {
    changing_.add([archive = archive_, recording] { archive.remove(recording); }, [this] { reload(); },
                  [this](const QString& cause) { complain(cause); });
}

void ArchiveWatch::locate(const fs::path& folder) {
    searching_.start(
        [root = archive_.root(), folder](Reporter& reporter) {
            return data::locateAudio(launch::knownAudioOf(root), folder, reporter);
        },
        [this](const data::Located& located) {
            emit reported(tr("Missing recordings found: %1 of %2.").arg(located.found).arg(located.missing),
                          located.found < located.missing);
            reload();
        },
        [this](const QString& cause) { complain(cause); });
}

void ArchiveWatch::transcribe(const std::string& model, const std::vector<eval::Recording>& recordings,
                              bool inInt8, bool queues) {
    const auto begin = [trainer = trainer_, archive = archive_, model, recordings, inInt8, queues] {
        config::Options options = transcriptionOf(archive, model, recordings);
        options.set("precision", inInt8 ? "int8" : "auto");
        if (queues) {
            launch::enqueueRun(trainer, options);
            return std::optional<train::RunProcess>();
        }
        return std::optional(launch::startRun(trainer, options));
    };
    const auto follow = [this](std::optional<train::RunProcess> process) {
        emit reported(process ? tr("Transcribing. It goes on if you close this window.")
                              : tr("The transcription is in the queue, which Runs shows."),
                      false);
        if (process) {
            process_ = std::move(process);
        }
        emit changed();
        reload();
    };
    if (!changing_.isRunning()) {  // A double click starts one job.
        changing_.add(begin, follow, [this](const QString& cause) { complain(cause); });
    }
}

void ArchiveWatch::stop() {
    wasStopped_ = process_ && process_->signal(SIGTERM);
}

}  // namespace wavtune
