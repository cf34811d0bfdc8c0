#include "core/base/error.h"
#include "core/base/temporary_folder.h"
#include "core/base/wording.h"
#include "core/cli/commands.h"
#include "core/cli/run_supervisor.h"
#include "core/job/prepare.h"
#include "core/job/run_start.h"
#include "core/run/predictions.h"

namespace wavtune {

// An evaluation without references, into a run folder that is kept only if --output_dir names it.
void transcribeCommand(const CommandLine& line) {
    const std::vector<std::string>& files = line.positionals();
    if (files.empty()) {
        throw InputError("name the audio to transcribe: wavtune transcribe --model_name_or_path M AUDIO...");
    }
    Options options;
    line.applyTo(options);
    std::optional<TemporaryFolder> unseen;
    if (options.has("output_dir")) {
        checkOutputFolder(options);
    } else {
        options.set("output_dir", unseen.emplace().path());
    }
    options.set("do_train", false);
    RunSupervisor supervisor;
    const Job job = prepareTranscription(options, files, supervisor);
    supervisor.run(job, /*showsScores=*/false);

    // A file that could not be decoded has no prediction. It gets an empty line, so that the rest still line
    // up.
    const std::vector<Prediction> predictions = readPredictions(job.folder().predictions());
    auto next = predictions.begin();
    Json rows = Json::array();
    for (const Clip& clip : job.eval) {
        const bool decoded = next != predictions.end() && Json::parse(toLine(clip.audio)) == next->audio;
        const Prediction prediction = decoded ? *next++ : Prediction{.audio = clip.audio};
        if (!line.hasSwitch("json")) {
            fmt::print("{}\n", printable(prediction.predictedText));
        }
        rows.push_back(prediction);
        for (const char* unknown : {"text", "loss", "speaker", "offset"}) {
            rows.back().erase(unknown);
        }
    }
    if (line.hasSwitch("json")) {
        fmt::print("{}\n", toLine({{"transcripts", rows}}));
    }
    if (predictions.size() < files.size()) {
        throw InputError("{} could not be decoded; see above",
                         countOf(std::ssize(files) - std::ssize(predictions), "file"));
    }
}

}  // namespace wavtune
