#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/remote_paths.h"
#include "core/commands/cli/commands.h"
#include "core/commands/cli/ranking_table.h"
#include "core/commands/host/mirror.h"
#include "core/commands/terminal/terminal.h"
#include "core/eval/analysis/evaluation.h"
#include "core/eval/report/figures.h"
#include "core/eval/report/run_report.h"
#include "core/eval/review/clip_set.h"
#include "core/launch/control/run_control.h"
#include "core/launch/output/folder_contents.h"
#include "core/launch/queue/sweep.h"

namespace wavtune::commands {
namespace {

constexpr size_t kPrintedRows = 10;
constexpr size_t kPrintedClips = 5;

void keepNamedBreakdowns(eval::ErrorAnalysis& analysis, std::span<const std::string> names) {
    std::vector<std::string_view> known(analysis.breakdowns.size());
    std::ranges::transform(analysis.breakdowns, known.begin(), &eval::Breakdown::name);
    for (const std::string& name : names) {
        if (std::ranges::count(known, name) == 0) {
            throw InputError("the clips do not differ by {:.80}; they differ by: {}", name,
                             known.empty() ? "nothing" : fmt::to_string(fmt::join(known, ", ")));
        }
    }
    std::erase_if(analysis.breakdowns, [names](const eval::Breakdown& breakdown) {
        return std::ranges::count(names, breakdown.name) == 0;
    });
}

eval::Figures changedClipFigures(const char* title, std::span<const eval::ClipChange> clips,
                                 const eval::ClipSet& after) {
    eval::Figures figures{title, {}, {}, 2};
    for (const eval::ClipChange& change : clips.first(std::min(clips.size(), kPrintedClips))) {
        const eval::ScoredClip& clip = after.clips[change.clip];
        figures.rows.insert(figures.rows.end(), {{"clip", eval::shortNameOf(eval::ClipKey::of(clip))},
                                                 {"  reference", clip.text},
                                                 {"  A", change.before},
                                                 {"  B", clip.predictedText}});
    }
    return figures;
}

Json changedClipsAsJson(const std::vector<eval::ClipChange>& clips, const eval::ClipSet& after) {
    Json rows = Json::array();
    for (const eval::ClipChange& change : clips) {
        const eval::ScoredClip& clip = after.clips[change.clip];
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

Json changeAsJson(const eval::EvaluationChange& change, const eval::ClipSet& after) {
    Json json = {{"clips", change.clips()},
                 {"trained_clips", change.trainedClips},
                 {after.target == config::Target::Label ? "error_rate" : "wer", change.wer},
                 {"significant", change.wer.isSignificant()},
                 {"better", changedClipsAsJson(change.better, after)},
                 {"worse", changedClipsAsJson(change.worse, after)},
                 {"only_before", change.onlyBefore},
                 {"only_after", change.onlyAfter},
                 {"changed_references", change.changedReferences}};
    if (after.target == config::Target::Transcript) {
        json["cer"] = change.cer;
    }
    return json;
}

std::vector<Contender> contendersNamed(const std::vector<std::string>& names) {
    std::vector<Contender> contenders;
    std::vector<Json> saved;
    for (const std::string& name : names) {
        contenders.push_back({shownPath(name), fetchEvaluation(name), Json::object()});
        saved.push_back(contenders.back().evaluation.options());
    }
    if (std::ranges::all_of(saved, &Json::is_object)) {
        for (const std::string& option : config::optionsThatDiffer(saved)) {
            for (size_t index = 0; index < saved.size(); ++index) {
                contenders[index].values[option] =
                    saved[index].value(option, config::findOption(option)->fallback);
            }
        }
    }
    return contenders;
}

}  // namespace

void errorsCommand(const config::CommandLine& line) {
    if (line.positionals().empty()) {
        throw InputError("name a run, a checkpoint or a predictions file: wavtune errors RUN");
    }
    const eval::EvaluationFiles evaluation = eval::findEvaluation(line.positionals().front());
    eval::ErrorAnalysis analysis =
        eval::analyseErrors(eval::loadClipSet(evaluation.predictions), evaluation.runFolder);
    const auto names = std::span(line.positionals()).subspan(1);
    if (!names.empty()) {
        keepNamedBreakdowns(analysis, names);
    }
    if (line.hasSwitch("json")) {
        fmt::print("{}\n", toLine(eval::toJson(analysis)));
        return;
    }
    fmt::print("{}", eval::asPlainText(eval::scoreFigures(analysis)));
    if (names.empty()) {
        for (const eval::Figures& figures :
             eval::errorFigures(analysis, line.hasSwitch("all") ? SIZE_MAX : kPrintedRows)) {
            fmt::print("{}", eval::asPlainText(figures));
        }
        return;
    }
    for (const eval::Breakdown& breakdown : analysis.breakdowns) {
        fmt::print("{}", eval::asPlainText(eval::breakdownFigures(breakdown, analysis.target, SIZE_MAX)));
    }
}

void compareCommand(const config::CommandLine& line) {
    std::vector<std::string> names = line.positionals();
    // `sweep/*` also matches the sweep's own files.
    std::erase_if(names, [](const fs::path& name) {
        return launch::holdsSweep(name.parent_path()) && fs::is_regular_file(name);
    });
    if (names.size() == 1 && launch::holdsSweep(names.front())) {
        printSweep(fs::canonical(names.front()), line.hasSwitch("json"));
        return;
    }
    if (names.size() < 2) {
        throw InputError("name two runs, checkpoints or predictions files, or more: wavtune compare A B");
    }
    const std::vector<Contender> contenders = contendersNamed(names);
    if (contenders.size() > 2) {
        const RankingTable table(contenders);
        fmt::print("{}", line.hasSwitch("json") ? toLine(table.json) + '\n' : table.text);
        return;
    }
    const eval::EvaluationFiles& first = contenders[0].evaluation;
    const eval::EvaluationFiles& second = contenders[1].evaluation;
    const eval::ClipSet after = eval::loadClipSet(second.predictions);
    const eval::EvaluationChange change =
        eval::compareEvaluations(eval::loadClipSet(first.predictions), after);
    const std::vector<eval::SettingChange> settings =
        eval::compareSettings(first.options(), second.options());
    if (line.hasSwitch("json")) {
        Json json = changeAsJson(change, after);
        json["settings"] = settings;
        json["runs"] = RankingTable(contenders).json["runs"];
        fmt::print("{}\n", toLine(json));
        return;
    }
    eval::Figures differences{"Settings that differ", {"", "A", "B"}, {}, 3};
    for (const eval::SettingChange& setting : settings) {
        differences.rows.push_back(
            {setting.name, eval::settingText(setting.before), eval::settingText(setting.after)});
    }
    fmt::print("A: {}\nB: {}\n\n", printable(shownPath(first.predictions)),
               printable(shownPath(second.predictions)));
    for (const eval::Figures& figures : {eval::changeFigures(change, after.target), differences,
                                         changedClipFigures("Most improved in B", change.better, after),
                                         changedClipFigures("Most worsened in B", change.worse, after)}) {
        fmt::print("{}", figures.rows.empty() ? "" : eval::asPlainText(figures));
    }
}

void requireRoomForReport(const fs::path& file) {
    if (file.extension() != ".html" && file.extension() != ".htm") {
        throw InputError("{} would be replaced by a web page; give a name that ends in .html", file.string());
    }
    if (fs::exists(fs::symlink_status(file)) && !train::isOwnPage(file)) {
        throw InputError("{} is not a report, or has been edited; move it, or give another name",
                         file.string());
    }
}

void reportCommand(const config::CommandLine& line) {
    const std::vector<std::string>& words = line.positionals();
    if (words.empty() || words.size() > 2) {
        throw InputError("name a run, and perhaps the file to write: wavtune report RUN [FILE.html]");
    }
    const train::RunFolder named(words[0]);
    const bool wasNotEvaluated = fs::exists(named.events()) && !fs::exists(named.predictions());
    const eval::EvaluationFiles evaluation = wasNotEvaluated
                                                 ? eval::EvaluationFiles{fs::canonical(named.root())}
                                                 : eval::findEvaluation(named.root());
    const fs::path file = words.size() == 2 ? fs::path(words[1]) : evaluation.runFolder / launch::kReportFile;
    requireRoomForReport(file);
    launch::findRunFolder(evaluation.runFolder);
    Terminal terminal;
    eval::writeRunReport({evaluation, !line.hasSwitch("no_audio")}, file, terminal);
    fmt::print("{}\n", printable(file.string()));
}

}  // namespace wavtune::commands
