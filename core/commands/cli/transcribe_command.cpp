#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/temporary_files.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/run_supervisor.h"
#include "core/data/annotation/unchecked_lines.h"
#include "core/eval/archive/archive.h"
#include "core/eval/transcript/transcript_formats.h"
#include "core/launch/control/run_start.h"
#include "core/launch/options/config_file.h"
#include "core/launch/prepare/prepare.h"
#include "core/launch/results/draft_collector.h"
#include "core/speech/audio/audio_address.h"
#include "core/speech/network/model_description.h"

namespace wavtune::commands {
namespace {

Json heardAsJson(const train::Prediction& prediction, const eval::TimedTranscript& transcript) {
    if (train::targetOf(prediction) == config::Target::Label) {
        return {{"audio_filepath", transcript.audio},
                {"duration", prediction.duration},
                {"pred_label", prediction.predictedLabel},
                {"top_labels", prediction.topLabels}};
    }
    Json row = eval::transcriptAsJson(transcript);
    row["pred_text"] = prediction.predictedText;
    return row;
}

std::string heardAsLine(const train::Prediction& prediction) {
    std::string line = prediction.predictedText;
    for (const train::LabelProbability& top : prediction.topLabels) {
        line += fmt::format("{}{} ({})", line.empty() ? "" : ", ", top.label, formatPercent(top.probability));
    }
    return printable(line);
}

bool namesConfig(const config::CommandLine& line) {
    return line.positionals().size() == 1 && line.positionals().front().ends_with(".json");
}

config::Options transcriptionOptionsOf(const config::CommandLine& line) {
    config::Options options;
    if (namesConfig(line)) {
        launch::applyConfigFile(line.positionals().front(), options);
    }
    line.applyTo(options);
    if (!namesConfig(line) && !line.positionals().empty()) {
        Json paths = Json::array();
        for (const std::string& path : line.positionals()) {
            paths.push_back(fs::absolute(path).native());
        }
        options.set("recordings", paths);
    }
    if (options.list("recordings").empty()) {
        throw InputError("name the audio to transcribe: wavtune transcribe --model_name_or_path M AUDIO...");
    }
    options.set("do_train", false);
    return options;
}

/// One use of `wavtune transcribe`. It is an evaluation without references, whose folder is kept only if
/// `--output_dir` names it. Each recording is printed and written as soon as it is done.
class Transcription {
public:
    Transcription(const config::CommandLine& line, config::Options options)
        : options_(std::move(options)),
          printsJson_(line.hasSwitch("json")),
          isBackgroundJob_(namesConfig(line) && options_.has("output_dir")),
          resumes_(options_.has("output_dir") && launch::runToResume(options_)),
          formats_(eval::transcriptFormatsNamed(options_.text("output_format"))),
          found_(eval::findRecordings(namesConfig(line) || line.positionals().empty()
                                          ? options_.list("recordings")
                                          : line.positionals(),
                                      config::channelOf(options_), supervisor_)),
          recordings_(found_.recordings),
          results_(recordings_.size()) {
        if (options_.has("output_dir")) {
            archive_.emplace(options_.text("output_dir"));
            checkOutputFolder();
            return;
        }
        if (!formats_.empty() && (formats_.size() * recordings_.size() > 1 || printsJson_)) {
            throw InputError(
                "standard output takes one transcript in one format; give --output_dir for the files");
        }
        options_.set("output_dir", unseen_.emplace().path());
        options_.set("save_logits", false);
    }

    void run() {
        if (resumes_) {
            listRecordings();
        }
        std::vector<size_t> pending;
        for (size_t index = 0; index < recordings_.size(); ++index) {
            const std::optional<eval::Draft> draft =
                resumes_ ? archive_->draftOf(recordings_[index]) : std::nullopt;
            if (draft && draft->stamp == stampOf(recordings_[index])) {
                publish(index, *draft, /*isNew=*/false);
            } else {
                pending.push_back(index);
            }
        }
        if (pending.size() < recordings_.size()) {
            supervisor_.info(fmt::format("{} of {} are transcribed already.",
                                         recordings_.size() - pending.size(),
                                         countOf(std::ssize(recordings_), "recording")));
        }
        if (!pending.empty()) {
            transcribe(pending);
        }
        finish(/*rewritesPredictions=*/pending.size() < recordings_.size());
    }

private:
    struct Result {
        train::Prediction prediction;
        Json json;
    };

    void checkOutputFolder() const {
        launch::OutputRequest request = launch::OutputRequest::of(options_, train::Writer::Evaluation);
        request.resumes = resumes_;
        for (const eval::Recording& recording : recordings_) {
            request.reads.push_back(speech::fileBehind(recording.file.native()));
            if (!recording.segmentedIn.empty()) {
                request.reads.emplace_back(recording.segmentedIn);
            }
            // A job that goes on passes over a file that someone has edited since.
            for (const eval::TranscriptFormat& format :
                 resumes_ ? std::vector<eval::TranscriptFormat>() : formats_) {
                request.writes.push_back(
                    launch::transcriptFileIn(request.folder, recording.name, format.extension));
            }
        }
        launch::checkOutputFolder(request);
    }

    void listRecordings() {
        recordings_ = archive_->add(recordings_);
        files_.emplace(archive_->root(), train::Writer::Transcription);
    }

    std::string stampOf(const eval::Recording& recording) const {
        std::error_code onTheHub;
        const fs::path model = options_.text("model_name_or_path");
        Json stamp = {recording.hash, recording.segmentedIn,
                      speech::splitAudioAddress(recording.file.native()).suffix, model.native()};
        for (const fs::path& file :
             {model / speech::kWeightsFile, train::homeOfModel(model) / "language_model"}) {
            stamp.push_back(fs::last_write_time(file, onTheHub).time_since_epoch().count());
        }
        for (const char* name : {"model_revision", "target_language", "language_model", "hotwords"}) {
            stamp.push_back(options_.value(name));
        }
        return toLine(stamp);
    }

    void transcribe(const std::vector<size_t>& pending) {
        std::vector<eval::Recording> recordings(pending.size());
        std::ranges::transform(pending, recordings.begin(),
                               [this](size_t index) { return recordings_[index]; });
        if (archive_) {
            listOwnRun(options_, supervisor_);
        }
        const launch::Job job = launch::prepareTranscription(options_, recordings, supervisor_);
        if (!formats_.empty() && config::taskOf(job.options).target != config::Target::Transcript) {
            throw InputError("{} names classes, and has no words for --output_format; use --json",
                             options_.text("model_name_or_path"));
        }
        std::string vocabulary;
        const auto take = [&](int64_t clip, eval::Draft draft) {
            const eval::Recording& recording = recordings_[pending.at(clip)];
            draft.model = options_.text("model_name_or_path");
            draft.stamp = stampOf(recording);
            draft.vocabulary = vocabulary;
            try {
                if (archive_ || printsJson_ || !formats_.empty()) {
                    draft.cut(recording, job.model.vocabulary);
                }
            } catch (const InputError& error) {
                troubles_.emplace_back(error.what());
                return;
            }
            publish(pending[clip], draft, /*isNew=*/true);
        };
        std::optional<launch::DraftCollector> collector;
        const auto begin = [&] {
            if (archive_) {
                claimDevices(job);
                listRecordings();
                vocabulary = archive_->keep(job.model.vocabulary);
            }
            collector.emplace(job, take);
        };
        supervisor_.run(job, /*showsScores=*/false, {begin, [&] { collector->finish(); }});
    }

    void publish(size_t index, const eval::Draft& draft, bool isNew) {
        const eval::Recording& recording = recordings_[index];
        const eval::TimedTranscript transcript =
            archive_ ? archive_->transcriptOf(recording, draft.utterances)
                     : eval::TimedTranscript{fs::absolute(recording.file), recording.seconds,
                                             draft.utterances, recording.segmentedIn};
        for (const eval::TranscriptFormat& format : formats_) {
            if (!archive_) {
                fmt::print("{}", format.spell(eval::withoutEmptyLines(transcript)));
            } else if (const fs::path file =
                           launch::transcriptFileIn(archive_->root(), recording.name, format.extension);
                       isNew || !fs::exists(file)) {
                write(file, format, transcript);
            }
        }
        // The draft comes last, as it marks the recording as done.
        if (archive_ && isNew) {
            archive_->save(recording, draft);
        }
        results_[index] = {draft.prediction,
                           printsJson_ ? heardAsJson(draft.prediction, transcript) : Json()};
        printLines(/*hasEnded=*/false);
    }

    void write(const fs::path& file, const eval::TranscriptFormat& format,
               const eval::TimedTranscript& transcript) {
        try {
            files_->write(file, [&](const fs::path& path) { format.save(path, transcript); });
            files_->listIfThere(data::marksFileOf(file));
        } catch (const InputError& error) {
            troubles_.emplace_back(error.what());
        }
    }

    /// In order. A file that could not be decoded gets an empty line, so that the rest still line up.
    void printLines(bool hasEnded) {
        for (; formats_.empty() && !printsJson_ && !isBackgroundJob_ && printed_ < results_.size() &&
               (results_[printed_] || hasEnded);
             ++printed_) {
            fmt::print("{}{}\n",
                       found_.hasFolders ? printable(found_.recordings[printed_].file.native()) + '\t' : "",
                       heardAsLine(results_[printed_].value_or(Result()).prediction));
            requireOutputWritten();
        }
    }

    void finish(bool rewritesPredictions) {
        printLines(/*hasEnded=*/true);
        for (const std::string& trouble : troubles_) {
            supervisor_.warning(trouble);
        }
        Json rows = Json::array();
        std::vector<train::Prediction> predictions;
        for (size_t index = 0; index < results_.size(); ++index) {
            const std::optional<Result>& result = results_[index];
            rows.push_back(result ? result->json : heardAsJson({}, {fs::absolute(recordings_[index].file)}));
            if (result) {
                predictions.push_back(result->prediction);
            }
        }
        if (rewritesPredictions) {
            launch::replacePredictions(archive_->root(), predictions);
        }
        if (printsJson_) {
            fmt::print("{}\n", toLine({{"transcripts", rows}}));
        }
        if (archive_ && !formats_.empty()) {
            supervisor_.info("Done. The transcripts are in " +
                             (archive_->root() / launch::kTranscriptsFolder).string());
        }
        if (const int64_t failed = found_.unreadable + std::ssize(results_) - std::ssize(predictions);
            failed > 0) {
            throw InputError("{} could not be decoded; see above", countOf(failed, "file"));
        }
    }

    RunSupervisor supervisor_;
    config::Options options_;
    bool printsJson_;
    bool isBackgroundJob_;  ///< its output is a log, which is no place for transcripts
    bool resumes_;
    std::vector<eval::TranscriptFormat> formats_;
    eval::FoundRecordings found_;
    std::vector<eval::Recording> recordings_;  ///< as the archive lists them
    std::vector<std::optional<Result>> results_;
    size_t printed_ = 0;
    std::vector<std::string> troubles_;  ///< told at the end, since they arise in the collector's thread
    std::optional<TemporaryFolder> unseen_;
    std::optional<eval::Archive> archive_;
    std::optional<launch::ListedFiles> files_;
};

}  // namespace

void transcribeCommand(const config::CommandLine& line) {
    config::Options options = transcriptionOptionsOf(line);
    if (line.hasSwitch("queue")) {
        queueJob(options, line);
    } else if (line.hasSwitch("detach")) {
        detachJob(options, line);
    } else {
        Transcription(line, std::move(options)).run();
    }
}

}  // namespace wavtune::commands
