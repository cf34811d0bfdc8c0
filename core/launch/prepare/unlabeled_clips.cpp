#include "core/launch/prepare/unlabeled_clips.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/hub_names.h"
#include "core/base/parallel.h"
#include "core/base/stop_signal.h"
#include "core/data/clips/locate.h"
#include "core/data/layouts/layout.h"
#include "core/data/sources/read_dataset.h"
#include "core/eval/archive/archive.h"
#include "core/eval/transcript/segmentation.h"
#include "core/eval/transcript/transcript_formats.h"
#include "core/launch/prepare/job_data.h"

namespace wavtune::launch {
namespace {

constexpr double kLongestUncutSeconds = 15;
constexpr double kShortestUnlabeledSeconds = 0.3;

/// Whole recordings, or the rows of a manifest.
std::vector<data::Clip> listUnlabeled(const fs::path& path, const config::Options& options,
                                      Reporter& reporter) {
    if (fs::is_regular_file(path) && !data::isAudioName(path.native())) {
        data::DataSource source = dataSourceAt(path, options);
        source.needsTarget = false;
        source.trustsUnchecked = source.readsEveryHeader = true;
        data::Dataset rows = data::readDataset(source, reporter);
        requireClips(source, rows);
        reportDataset("Untranscribed data", rows, reporter);
        return std::move(rows.clips);
    }
    const eval::Archive archive(path);
    std::vector<data::Clip> clips;
    for (const eval::Recording& recording :
         archive.exists() ? archive.recordings()
                          : eval::findRecordings({path}, config::channelOf(options), reporter).recordings) {
        clips.push_back({.audio = fs::absolute(recording.file), .duration = recording.seconds});
    }
    return clips;
}

/// Times are whole milliseconds, as in the manifest of their labels.
data::Clip unlabeledSegment(const std::string& audio, double start, double end) {
    const int64_t first = eval::millisecondsOf(start);
    return {.audio = audio,
            .offset = static_cast<double>(first) / 1000,
            .duration = (std::floor(1000 * end) - static_cast<double>(first)) / 1000,
            .isSegment = true,
            .file = audio};
}

std::vector<data::Clip> utterancesOf(const data::Clip& clip) {
    const double end = clip.offset + clip.duration;
    if (clip.duration <= kLongestUncutSeconds) {
        return {unlabeledSegment(clip.audio, clip.offset, end)};
    }
    std::vector<data::Clip> parts;
    const Json::binary_t loudness =
        eval::measureLoudness(clip.audio, clip.duration,
                              clip.isSegment || clip.offset > 0 ? std::optional(clip.offset) : std::nullopt);
    for (const eval::Utterance& part : eval::findUtterances(loudness, {}, clip.duration)) {
        parts.push_back(unlabeledSegment(clip.audio, clip.offset + part.start, clip.offset + part.end));
    }
    return parts;
}

std::vector<data::Clip> cutIntoUtterances(const std::vector<data::Clip>& clips, Reporter& reporter) {
    constexpr size_t kClipsPerReport = 16;
    std::vector<data::Clip> utterances;
    for (size_t first = 0; first < clips.size(); first += kClipsPerReport) {
        throwIfStopped();
        reporter.progress(
            {"Finding utterances", static_cast<int64_t>(first), std::ssize(clips), "recordings"});
        std::vector<std::vector<data::Clip>> parts(std::min(kClipsPerReport, clips.size() - first));
        std::vector<std::string> failures(parts.size());
        forEachIndex(parts.size(), [&](size_t index) {
            try {
                parts[index] = utterancesOf(clips[first + index]);
            } catch (const InputError& error) {
                failures[index] = error.what();
            }
        });
        for (size_t index = 0; index < parts.size(); ++index) {
            std::ranges::move(parts[index], std::back_inserter(utterances));
            if (!failures[index].empty()) {
                reporter.warning("Set aside " + failures[index]);
            }
        }
    }
    return utterances;
}

/// An archive usually holds the transcribed recordings too, perhaps as copies. Returns how many were dropped.
int64_t dropTranscribed(const Job& job, std::vector<data::Clip>& utterances) {
    std::map<std::string, std::string> keys;
    const auto keyOf = [&keys](const data::Clip& clip) -> const std::string& {
        const auto [entry, isNew] = keys.try_emplace(clip.audio);
        return isNew ? entry->second = data::contentKeyOf(clip.audio) : entry->second;
    };
    std::map<std::string, std::vector<const data::Clip*>> transcribed;
    for (const std::vector<data::Clip>* clips : job.transcribedSets()) {
        for (const data::Clip& clip : *clips) {
            transcribed[keyOf(clip)].push_back(&clip);
        }
    }
    return static_cast<int64_t>(std::erase_if(utterances, [&](const data::Clip& own) {
        return std::ranges::any_of(transcribed[keyOf(own)], [&own](const data::Clip* other) {
            return own.offset < other->offset + other->duration && other->offset < own.offset + own.duration;
        });
    }));
}

}  // namespace

std::vector<data::Clip> unlabeledClipsOf(const Job& job, double mostSeconds, Reporter& reporter) {
    if (config::taskOf(job.options).target != config::Target::Transcript) {
        throw InputError("a classifier cannot learn from untranscribed audio; leave out --unlabeled_file");
    }
    if (job.eval.empty()) {
        throw InputError(
            "--unlabeled_file needs scores to tell if it helps; give --eval_file or --eval_holdout");
    }
    const std::string paths = job.options.text("unlabeled_file");
    std::vector<data::Clip> utterances;
    for (const auto& path : splitJoinedPaths(paths)) {
        std::ranges::move(cutIntoUtterances(listUnlabeled(path, job.options, reporter), reporter),
                          std::back_inserter(utterances));
    }
    std::erase_if(utterances,
                  [](const data::Clip& clip) { return clip.duration < kShortestUnlabeledSeconds; });
    const int64_t dropped = dropTranscribed(job, utterances);
    if (utterances.empty()) {
        throw InputError("{} has no speech{}; give other recordings as --unlabeled_file", paths,
                         dropped > 0 ? " besides the transcribed clips" : "");
    }

    std::string line =
        fmt::format("Untranscribed audio: {}, {}", countOf(std::ssize(utterances), "utterance"),
                    formatDuration(secondsOf(utterances)));
    if (dropped > 0) {
        line += fmt::format("; {} more are transcribed or scored, and are left out", dropped);
    }
    if (secondsOf(utterances) > mostSeconds) {
        Random(job.key().named("unlabeled")).shuffle(utterances);
        size_t count = 0;
        for (double seconds = 0; count < utterances.size() && seconds < mostSeconds; ++count) {
            seconds += utterances[count].duration;
        }
        utterances.resize(count);
        line += fmt::format("; a round has time for {} of it", formatDuration(secondsOf(utterances)));
    }
    reporter.info(line + ".");
    return utterances;
}

}  // namespace wavtune::launch
