#include <iostream>

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/temporary_files.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/run_supervisor.h"
#include "core/eval/transcript/elan_recogniser.h"
#include "core/eval/transcript/segmentation.h"
#include "core/launch/prepare/prepare.h"
#include "core/launch/results/draft_collector.h"

namespace wavtune::commands {
namespace {

void tellElan(const std::string& line) {
    fmt::print("{}\n", line);
    requireOutputWritten();
}

void recognise(const config::CommandLine& line) {
    if (line.positionals().size() != 1 || isatty(STDIN_FILENO) != 0) {
        throw InputError(
            "ELAN starts this command; copy an exported model's folder into its extensions folder");
    }
    const eval::RecogniserCall call({std::istreambuf_iterator<char>(std::cin), {}});
    if (const std::string reason = whyUnwritable(call.output); !reason.empty()) {
        throw InputError("cannot write to {}: {}; choose another file", call.output.string(), reason);
    }
    const TemporaryFolder scratch;
    config::Options options;
    line.applyTo(options);
    options.set("model_name_or_path", fs::absolute(line.positionals().front()).native());
    options.set("recordings", Json::array({call.recording.native()}));
    options.set("output_dir", scratch.path());
    options.set("save_logits", false);

    RunSupervisor supervisor;
    const eval::Recording recording =
        eval::findRecordings({call.recording}, std::nullopt, supervisor).recordings.front();
    const launch::Job job = launch::prepareTranscription(options, {recording}, supervisor);
    eval::Draft draft;
    std::optional<launch::DraftCollector> collector;
    const auto begin = [&] {
        collector.emplace(job, [&](int64_t, eval::Draft made) { draft = std::move(made); });
    };
    // ELAN takes a progress of 1 for the end.
    const auto report = [](const Progress& progress) {
        tellElan(fmt::format("PROGRESS: {}% {}", 99 * progress.done / std::max<int64_t>(1, progress.total),
                             progress.task));
    };
    supervisor.run(job, /*showsScores=*/false, {begin, [&] { collector->finish(); }, report});
    if (call.segments.empty()) {
        draft.cut(recording, job.model.vocabulary);
    } else {
        draft.utterances = call.segments;
        eval::placeWords(draft.utterances, draft.prediction.words, draft.frames, job.model.vocabulary,
                         /*reach=*/0);
    }
    writeFileAtomically(call.output, eval::spellRecognisedTier(draft.utterances));
}

}  // namespace

void elanCommand(const config::CommandLine& line) {
    try {
        recognise(line);
    } catch (const std::exception& error) {
        // ELAN reads nothing after the result.
        tellElan(fmt::format("ERROR: {}\nRESULT: FAILED.", printable(error.what())));
        throw;
    }
    tellElan("RESULT: DONE.");
}

}  // namespace wavtune::commands
