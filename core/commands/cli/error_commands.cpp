#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/terminal.h"
#include "core/eval/analysis/evaluation.h"
#include "core/eval/report/figures.h"
#include "core/eval/report/run_report.h"
#include "core/eval/review/clip_set.h"
#include "core/launch/control/run_control.h"
#include "core/launch/output/folder_contents.h"

namespace wavtune {
namespace {

constexpr size_t kPrintedRows = 10;
constexpr size_t kPrintedClips = 5;

void keepNamedBreakdowns(ErrorAnalysis& analysis, std::span<const std::string> names) {
    std::vector<std::string_view> known(analysis.breakdowns.size());
    std::ranges::transform(analysis.breakdowns, known.begin(), &Breakdown::name);
    for (const std::string& name : names) {
        if (std::ranges::count(known, name) == 0) {
            throw InputError("the clips do not differ by {:.80}; they differ by: {}", name,
                             known.empty() ? "nothing" : fmt::to_string(fmt::join(known, ", ")));
        }
    }
    std::erase_if(analysis.breakdowns, [names](const Breakdown& breakdown) {
        return std::ranges::count(names, breakdown.name) == 0;
    });
}

Figures changedClipFigures(const char* title, std::span<const ClipChange> clips, const ClipSet& after) {
    Figures figures{title, {}, {}, 2};
    for (const ClipChange& change : clips.first(std::min(clips.size(), kPrintedClips))) {
        const ScoredClip& clip = after.clips[change.clip];
        figures.rows.insert(figures.rows.end(), {{"clip", shortNameOf(ClipKey::of(clip))},
                                                 {"  reference", clip.text},
                                                 {"  A", change.before},
                                                 {"  B", clip.predictedText}});
    }
    return figures;
}

Json changedClipsAsJson(const std::vector<ClipChange>& clips, const ClipSet& after) {
    Json rows = Json::array();
    for (const ClipChange& change : clips) {
        const ScoredClip& clip = after.clips[change.clip];
        rows.push_back({{"audio_filepath", clip.audio},
                        {"offset", clip.offset},
                        {"duration", clip.duration},
                        {"reference", clip.text},
                        {"before", change.before},
                        {"after", clip.predictedText},
                        {"word_errors", change.wordErrors},
                        {"character_errors", change.characterErrors}});
    }
    return rows;
}

Json changeAsJson(const EvaluationChange& change, const ClipSet& after) {
    Json json = {{"clips", change.clips()},
                 {"trained_clips", change.trainedClips},
                 {after.target == Target::Label ? "error_rate" : "wer", change.wer},
                 {"significant", change.wer.isSignificant()},
                 {"better", changedClipsAsJson(change.better, after)},
                 {"worse", changedClipsAsJson(change.worse, after)},
                 {"only_before", change.onlyBefore},
                 {"only_after", change.onlyAfter},
                 {"changed_references", change.changedReferences}};
    if (after.target == Target::Transcript) {
        json["cer"] = change.cer;
    }
    return json;
}

}  // namespace

void errorsCommand(const CommandLine& line) {
    if (line.positionals().empty()) {
        throw InputError("name a run, a checkpoint or a predictions file: wavtune errors RUN");
    }
    const EvaluationFiles evaluation = findEvaluation(line.positionals().front());
    ErrorAnalysis analysis = analyseErrors(loadClipSet(evaluation.predictions), evaluation.runFolder);
    const auto names = std::span(line.positionals()).subspan(1);
    if (!names.empty()) {
        keepNamedBreakdowns(analysis, names);
    }
    if (line.hasSwitch("json")) {
        fmt::print("{}\n", toLine(toJson(analysis)));
        return;
    }
    fmt::print("{}", asPlainText(scoreFigures(analysis)));
    if (names.empty()) {
        for (const Figures& figures :
             errorFigures(analysis, line.hasSwitch("all") ? SIZE_MAX : kPrintedRows)) {
            fmt::print("{}", asPlainText(figures));
        }
        return;
    }
    for (const Breakdown& breakdown : analysis.breakdowns) {
        fmt::print("{}", asPlainText(breakdownFigures(breakdown, analysis.target, SIZE_MAX)));
    }
}

void compareCommand(const CommandLine& line) {
    if (line.positionals().size() != 2) {
        throw InputError("name two runs, checkpoints or predictions files: wavtune compare A B");
    }
    const EvaluationFiles first = findEvaluation(line.positionals()[0]);
    const EvaluationFiles second = findEvaluation(line.positionals()[1]);
    const ClipSet after = loadClipSet(second.predictions);
    const EvaluationChange change = compareEvaluations(loadClipSet(first.predictions), after);
    const std::vector<SettingChange> settings = compareSettings(first.options(), second.options());
    if (line.hasSwitch("json")) {
        Json json = changeAsJson(change, after);
        json["settings"] = settings;
        fmt::print("{}\n", toLine(json));
        return;
    }
    Figures differences{"Settings that differ", {"", "A", "B"}, {}, 3};
    for (const SettingChange& setting : settings) {
        differences.rows.push_back({setting.name, settingText(setting.before), settingText(setting.after)});
    }
    fmt::print("A: {}\nB: {}\n\n", printable(first.predictions.string()),
               printable(second.predictions.string()));
    for (const Figures& figures : {changeFigures(change, after.target), differences,
                                   changedClipFigures("Most improved in B", change.better, after),
                                   changedClipFigures("Most worsened in B", change.worse, after)}) {
        fmt::print("{}", figures.rows.empty() ? "" : asPlainText(figures));
    }
}

void reportCommand(const CommandLine& line) {
    const std::vector<std::string>& words = line.positionals();
    if (words.empty() || words.size() > 2) {
        throw InputError("name a run, and perhaps the file to write: wavtune report RUN [FILE.html]");
    }
    const RunFolder named(words[0]);
    const bool wasNotEvaluated = fs::exists(named.events()) && !fs::exists(named.predictions());
    const EvaluationFiles evaluation =
        wasNotEvaluated ? EvaluationFiles{fs::canonical(named.root())} : findEvaluation(named.root());
    const fs::path file = words.size() == 2 ? fs::path(words[1]) : evaluation.runFolder / kReportFile;
    if (file.extension() != ".html" && file.extension() != ".htm") {
        throw InputError("{} would be replaced by a web page; give a name that ends in .html", file.string());
    }
    if (fs::exists(fs::symlink_status(file)) && !isOwnPage(file)) {
        throw InputError("{} is not a report, or has been edited; move it, or give another name",
                         file.string());
    }
    findRunFolder(evaluation.runFolder);
    Terminal terminal;
    writeRunReport({evaluation, !line.hasSwitch("no_audio")}, file, terminal);
    fmt::print("{}\n", printable(file.string()));
}

}  // namespace wavtune
