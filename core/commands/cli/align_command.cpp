#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/base/format.h"
#include "core/base/stop_signal.h"
#include "core/base/temporary_files.h"
#include "core/base/text_file.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/run_supervisor.h"
#include "core/data/clips/audio_paths.h"
#include "core/eval/logits/stored_logits.h"
#include "core/eval/transcript/clip_cutting.h"
#include "core/eval/transcript/transcript_formats.h"
#include "core/launch/control/run_start.h"
#include "core/launch/prepare/prepare.h"
#include "core/speech/audio/audio.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::commands {
namespace {

/// Unrelated texts in one alphabet have a CER of about 0.75.
constexpr double kUnrelatedCer = 0.65;

struct ScriptedRecordings {
    eval::FoundRecordings found;
    std::vector<fs::path> texts;  ///< one for each recording
};

ScriptedRecordings findScripts(const std::vector<std::string>& paths, std::optional<int64_t> channel,
                               Reporter& reporter) {
    std::error_code absent;
    if (paths.size() == 2 && !fs::is_directory(paths[0], absent) && !fs::is_directory(paths[1], absent) &&
        !data::mentionsAudioFile(fs::path(paths[1]).extension().native())) {
        return {eval::findRecordings({paths[0]}, channel, reporter), {paths[1]}};
    }
    ScriptedRecordings scripted{eval::findRecordings(paths, channel, reporter)};
    for (const eval::Recording& recording : scripted.found.recordings) {
        scripted.texts.push_back(speech::fileBehind(recording.file.native()).replace_extension(".txt"));
        if (!fs::exists(scripted.texts.back(), absent)) {
            throw InputError("{} has no transcript; write it in {}, or name it: wavtune align AUDIO TEXT",
                             printable(recording.file.native()), printable(scripted.texts.back().native()));
        }
    }
    return scripted;
}

std::vector<eval::Script> readScripts(const std::vector<fs::path>& files, const launch::Job& job,
                                      Reporter& reporter) {
    if (config::taskOf(job.options).target != config::Target::Transcript) {
        throw InputError("{} names classes; aligning needs a model that transcribes",
                         job.options.text("model_name_or_path"));
    }
    std::vector<eval::Script> scripts;
    for (const fs::path& file : files) {
        if (scripts
                .emplace_back(readTextFile(file, reporter, job.options.text("text_encoding")),
                              job.model.vocabulary)
                .tokens.empty()) {
            throw InputError("{} has no words; write in it what is said", printable(file.native()));
        }
    }
    return scripts;
}

/// The output folder's content, as it grows.
class AlignedCorpus {
public:
    /// Throws InputError if writing it would lose anything.
    AlignedCorpus(const config::Options& options, const ScriptedRecordings& inputs, bool cutsAudio)
        : folder_(options.text("output_dir")),
          formats_(eval::transcriptFormatsNamed(options.text("output_format"))),
          cutsAudio_(cutsAudio),
          request_(launch::OutputRequest::of(options, train::Writer::Alignment)) {
        request_.reads.insert(request_.reads.end(), inputs.texts.begin(), inputs.texts.end());
        request_.writes = {manifest_, doubtfulManifest_};
        for (const eval::Recording& recording : inputs.found.recordings) {
            request_.reads.push_back(speech::fileBehind(recording.file.native()));
            for (const eval::TranscriptFormat& format : formats_) {
                request_.writes.push_back(
                    launch::transcriptFileIn(folder_, recording.name, format.extension));
            }
        }
        if (cutsAudio_) {
            addClipsThatAreThere(inputs.found.recordings);
        }
        launch::checkOutputFolder(request_);
    }

    void add(const eval::Recording& recording, const std::vector<eval::CutClip>& clips) {
        // An earlier alignment stays until there is something to put in its place.
        if (!files_) {
            launch::Replacement(request_).carryOut();
            fs::create_directories(folder_);
            files_.emplace(folder_, train::Writer::Alignment);
        }
        eval::TimedTranscript transcript{fs::absolute(recording.file), recording.seconds};
        for (const eval::CutClip& clip : clips) {
            throwIfStopped();
            transcript.utterances.push_back(clip.utterance);
            Json row = eval::manifestRowOf(transcript.audio, clip.utterance);
            row["cer"] = clip.cer;
            if (!clip.doubt.empty()) {
                row.update({{"pred_text", clip.heard}, {"reason", clip.doubt}});
                doubtful_.push_back(std::move(row));
                continue;
            }
            if (cutsAudio_) {
                const fs::path name = "clips" / recording.name +=
                    fmt::format("-{:04}.wav", transcript.utterances.size());
                const std::vector<float> samples =
                    speech::decodeAudio(transcript.audio, row["offset"], row["duration"].get<double>());
                files_->write(folder_ / name, [&samples](const fs::path& file) {
                    const PartialFile partial(file);
                    speech::WavWriter(partial.path(), speech::kSampleRate).append(samples);
                    fs::rename(partial.path(), file);
                });
                row.erase("offset");
                row["audio_filepath"] = name.string();
            }
            seconds_ += row["duration"].get<double>();
            kept_.push_back(std::move(row));
        }
        for (const eval::TranscriptFormat& format : formats_) {
            files_->write(launch::transcriptFileIn(folder_, recording.name, format.extension),
                          [&](const fs::path& file) { format.save(file, transcript); });
        }
    }

    /// Returns the summary for `--json`.
    Json finish(Reporter& reporter) const {
        files_->write(manifest_, [this](const fs::path& file) { writeJsonLines(file, kept_); });
        files_->write(doubtfulManifest_, [this](const fs::path& file) { writeJsonLines(file, doubtful_); });
        if (!doubtful_.empty()) {
            reporter.warning(fmt::format("Left out {}; {} says why.",
                                         countOf(std::ssize(doubtful_), "doubtful clip"),
                                         doubtfulManifest_.string()));
        }
        reporter.info(fmt::format("Cut {} ({}). Train on them with --train_file {}",
                                  countOf(std::ssize(kept_), "clip"), formatDuration(seconds_),
                                  manifest_.string()));
        return {{"manifest", manifest_.string()},
                {"clips", kept_.size()},
                {"seconds", seconds_},
                {"doubtful", doubtful_.size()}};
    }

private:
    /// How many clips a recording gives is not known until the model has run on it.
    void addClipsThatAreThere(const std::vector<eval::Recording>& recordings) {
        std::map<fs::path, std::set<std::string>> namesByFolder;
        for (const eval::Recording& recording : recordings) {
            const fs::path stem = folder_ / "clips" / recording.name;
            namesByFolder[stem.parent_path()].insert(stem.filename());
        }
        for (const auto& [folder, names] : namesByFolder) {
            for (const fs::path& file : entriesIn(folder)) {
                const std::string stem = file.stem();
                const size_t dash = stem.find_last_not_of("0123456789");
                if (file.extension() == ".wav" && dash != std::string::npos && stem[dash] == '-' &&
                    names.contains(stem.substr(0, dash))) {
                    request_.writes.push_back(file);
                }
            }
        }
    }

    fs::path folder_;
    fs::path manifest_ = folder_ / "clips.jsonl";
    fs::path doubtfulManifest_ = folder_ / "doubtful.jsonl";
    std::vector<eval::TranscriptFormat> formats_;
    bool cutsAudio_;
    launch::OutputRequest request_;
    std::optional<launch::ListedFiles> files_;  ///< from the first recording on
    std::vector<Json> kept_;
    std::vector<Json> doubtful_;
    double seconds_ = 0;
};

}  // namespace

void alignCommand(const config::CommandLine& line) {
    config::Options options;
    line.applyTo(options);
    if (line.positionals().empty() || !options.has("output_dir")) {
        throw InputError("usage: wavtune align --model_name_or_path M --output_dir O AUDIO TEXT");
    }
    RunSupervisor supervisor;
    const ScriptedRecordings inputs = findScripts(line.positionals(), config::channelOf(options), supervisor);
    const auto& [found, texts] = inputs;
    AlignedCorpus corpus(options, inputs, line.hasSwitch("cut_audio"));

    const TemporaryFolder unseen;
    options.set("output_dir", unseen.path());
    options.set("save_logits", true);
    options.set("language_model", "none");
    const launch::Job job = launch::prepareTranscription(options, found.recordings, supervisor);
    const std::vector<eval::Script> scripts = readScripts(texts, job, supervisor);
    supervisor.run(job, /*showsScores=*/false);

    const std::vector<train::Prediction> predictions = train::readPredictions(job.folder().predictions());
    const eval::StoredLogits logits(eval::logitsFileOf(job.folder().predictions()));
    int64_t failed = found.unreadable + std::ssize(job.eval) - std::ssize(predictions);
    const std::vector<std::optional<int64_t>> places = launch::placesAmong(predictions, job);
    for (size_t index = 0; index < places.size(); ++index) {
        const std::optional<int64_t>& place = places[index];
        if (!place) {
            continue;
        }
        const eval::Recording& recording = found.recordings[index];
        const speech::FrameSource frames{logits.frames(*place), [&](int64_t first, int64_t count) {
                                             throwIfStopped();
                                             return logits.read(*place, first, count);
                                         }};
        const auto clips =
            eval::cutIntoClips(scripts[index], {frames, predictions[*place].words, recording.seconds},
                               job.model.vocabulary, options.number("max_clip_seconds"));
        if (!clips) {
            supervisor.warning(fmt::format(
                "{} has more words than can be said in the {} of {}. Is it its transcript?",
                texts[index].string(), formatDuration(recording.seconds), recording.file.string()));
            ++failed;
            continue;
        }
        if (const double cer = eval::medianCer(*clips); cer > kUnrelatedCer) {
            supervisor.warning(
                fmt::format("The model hears little of {} in {} (CER {}), so the cuts may be wrong. Check "
                            "that they belong together, or align with a model that knows the language.",
                            texts[index].string(), recording.file.string(), formatPercent(cer)));
        }
        corpus.add(recording, *clips);
    }
    if (failed < found.unreadable + std::ssize(job.eval)) {
        const Json summary = corpus.finish(supervisor);
        if (line.hasSwitch("json")) {
            fmt::print("{}\n", toLine(summary));
        }
    }
    if (failed > 0) {
        throw InputError("{} could not be aligned; see above", countOf(failed, "recording"));
    }
}

}  // namespace wavtune::commands
