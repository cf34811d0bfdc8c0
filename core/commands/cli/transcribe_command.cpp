#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/temporary_files.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/run_supervisor.h"
#include "core/eval/transcript/transcript_formats.h"
#include "core/launch/control/run_start.h"
#include "core/launch/prepare/prepare.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::commands {
namespace {

Json heardAsJson(const train::Prediction& prediction, const eval::TimedTranscript& transcript) {
    if (train::targetOf(prediction) == config::Target::Label) {
        return {{"audio_filepath", prediction.audio},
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

void requireOneOutput(const config::CommandLine& line, size_t formats, const eval::FoundRecordings& found) {
    if (formats * found.recordings.size() > 1 || line.hasSwitch("json")) {
        throw InputError(
            "standard output takes one transcript in one format; give --output_dir for the files");
    }
}

}  // namespace

// An evaluation without references, into a run folder that is kept only if --output_dir names it.
void transcribeCommand(const config::CommandLine& line) {
    if (line.positionals().empty()) {
        throw InputError("name the audio to transcribe: wavtune transcribe --model_name_or_path M AUDIO...");
    }
    config::Options options;
    line.applyTo(options);
    options.set("do_train", false);
    const std::vector<eval::TranscriptFormat> formats =
        eval::transcriptFormatsNamed(options.text("output_format"));
    RunSupervisor supervisor;
    const eval::FoundRecordings found =
        eval::findRecordings(line.positionals(), config::channelOf(options), supervisor);
    std::optional<TemporaryFolder> unseen;
    if (options.has("output_dir")) {
        launch::OutputRequest request = launch::OutputRequest::of(options, train::Writer::Evaluation);
        for (const eval::Recording& recording : found.recordings) {
            request.reads.push_back(speech::fileBehind(recording.file.native()));
            for (const eval::TranscriptFormat& format : formats) {
                request.writes.push_back(
                    launch::transcriptFileIn(request.folder, recording.name, format.extension));
            }
        }
        launch::checkOutputFolder(request);
    } else {
        if (!formats.empty()) {
            requireOneOutput(line, formats.size(), found);
        }
        options.set("output_dir", unseen.emplace().path());
        options.set("save_logits", false);
    }
    const launch::Job job = launch::prepareTranscription(options, found.recordings, supervisor);
    if (!formats.empty() && config::taskOf(job.options).target != config::Target::Transcript) {
        throw InputError("{} names classes, and has no words for --output_format; use --json",
                         options.text("model_name_or_path"));
    }
    supervisor.run(job, /*showsScores=*/false);

    const std::vector<train::Prediction> predictions = train::readPredictions(job.folder().predictions());
    const std::vector<std::optional<int64_t>> places = launch::placesAmong(predictions, job);
    const fs::path folder = job.folder().root();
    const launch::ListedFiles files(folder, train::Writer::Evaluation);
    Json rows = Json::array();
    for (size_t index = 0; index < places.size(); ++index) {
        // A file that could not be decoded gets an empty line, so that the rest still line up.
        const std::optional<int64_t>& place = places[index];
        const train::Prediction prediction =
            place ? predictions[*place] : train::Prediction{.audio = job.eval[index].audio};
        const eval::TimedTranscript transcript =
            eval::transcriptOf(job.eval[index].audio, prediction.duration, prediction.words);
        const eval::Recording& recording = found.recordings[index];
        if (line.hasSwitch("json")) {
            rows.push_back(heardAsJson(prediction, transcript));
        } else if (formats.empty()) {
            fmt::print("{}{}\n", found.hasFolders ? printable(recording.file.native()) + '\t' : "",
                       heardAsLine(prediction));
        }
        for (const eval::TranscriptFormat& format : formats) {
            if (unseen) {
                fmt::print("{}", format.spell(transcript));
            } else if (place) {
                files.write(launch::transcriptFileIn(folder, recording.name, format.extension),
                            [&](const fs::path& file) { format.save(file, transcript); });
            }
        }
    }
    if (line.hasSwitch("json")) {
        fmt::print("{}\n", toLine({{"transcripts", rows}}));
    }
    if (!unseen && !formats.empty()) {
        supervisor.info(
            fmt::format("Done. The transcripts are in {}", (folder / launch::kTranscriptsFolder).string()));
    }
    if (const int64_t failed = found.unreadable + std::ssize(places) - std::ssize(predictions); failed > 0) {
        throw InputError("{} could not be decoded; see above", countOf(failed, "file"));
    }
}

}  // namespace wavtune::commands
