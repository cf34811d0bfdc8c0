#include "core/eval/report/run_report.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/config/option_table.h"
#include "core/config/options.h"
#include "core/config/places.h"
#include "core/eval/report/html.h"
#include "core/eval/review/alignment.h"
#include "core/eval/review/review_export.h"
#include "core/train/run/event_format.h"
#include "core/train/run/run_folder.h"
#include "core/train/run/run_summary.h"

namespace wavtune::eval {
namespace {

bool isColumnOfPeople(const std::string& name) {
    const std::string lower = config::lowerCasedAscii(name);
    const auto has = [&lower](const char* word) { return lower.find(word) != std::string::npos; };
    return lower == "id" || lower.ends_with("_id") || lower.ends_with(" id") ||
           std::ranges::any_of(
               std::array{"speaker", "spk", "name", "client", "participant", "user", "author", "mail"}, has);
}

bool isIdentifyingCell(const data::ColumnValue& cell, const train::Prediction& clip) {
    // A shorter name would match many values by chance.
    constexpr size_t kMinNameBytes = 3;
    return isColumnOfPeople(cell.name) || cell.value.starts_with('/') || cell.value.starts_with("~/") ||
           cell.value.find(":\\") != std::string::npos ||
           (clip.speaker.size() >= kMinNameBytes && cell.value.find(clip.speaker) != std::string::npos);
}

constexpr size_t kReportedRows = 12;
constexpr size_t kReportedClips = 20;
constexpr double kReportedSeconds = 60;

std::string reportPart(const char* title, const std::string& cards, const char* layout = "cards") {
    return cards.empty() ? ""
                         : fmt::format("<h2>{}</h2>\n<div class=\"{}\">\n{}</div>\n", title, layout, cards);
}

std::string reportHeading(const train::RunSummary& run, const EvaluationFiles& evaluation) {
    std::string line = "Model: " + config::publicNameOf(run.start.model) + '.';
    if (run.start.totalSteps > 0) {
        line += fmt::format(" {} of {} on {}.", run.step, countOf(run.start.totalSteps, "update"),
                            countOf(std::ssize(run.start.devices), "device"));
    }
    if (!evaluation.predictions.empty()) {
        line += fmt::format(" Scores and clips are those of {}.",
                            evaluation.predictions.lexically_relative(run.folder).string());
    }
    return fmt::format("<h1>{}</h1><p class=\"muted\">{}</p>\n", escapedHtml(run.folder.filename().string()),
                       escapedHtml(line));
}

std::string reportCurves(const train::RunSummary& run) {
    if (run.start.totalSteps == 0) {
        return {};
    }
    const auto curve = [&run](auto scoreOf, double scale) {
        train::Series series;
        for (const train::EvalEvent& evaluation : run.evaluations) {
            const std::optional<double> score = std::invoke(scoreOf, evaluation);
            series.add(static_cast<double>(evaluation.step), scale * score.value_or(NAN));
        }
        return series;
    };
    return htmlPlot("Loss, by step",
                    {{"training, smoothed", run.loss}, {"evaluation", curve(&train::EvalEvent::loss, 1)}}) +
           htmlPlot("Scores in %, by step", {{"WER", curve(&train::EvalEvent::wer, 100)},
                                             {"CER", curve(&train::EvalEvent::cer, 100)},
                                             {"accuracy", curve(&train::EvalEvent::accuracy, 100)},
                                             {"macro F1", curve(&train::EvalEvent::f1, 100)}});
}

/// The newest scores of the test set and of each other named set.
std::string reportOtherSets(const train::RunSummary& run) {
    std::map<std::string, train::EvalEvent> newest;
    for (const train::EvalEvent& evaluation : run.otherEvaluations) {
        newest[evaluation.set] = evaluation;
    }
    Figures figures{"Other sets"};
    for (const auto& [name, scores] : newest) {
        figures.header = {"", "Step", "Clips", scores.accuracy ? "Accuracy" : "WER",
                          scores.accuracy ? "Macro F1" : "CER"};
        figures.rows.push_back({name + train::trainingCaveat(scores), std::to_string(scores.step),
                                std::to_string(scores.samples),
                                describeEstimate({scores.accuracy.value_or(scores.wer)}),
                                describeEstimate({scores.f1.value_or(scores.cer)})});
    }
    return newest.empty() ? "" : htmlOf(figures);
}

std::string reportSettings(const Json& options) {
    Figures changed{"Those that differ from the defaults", {}, {}, 2};
    Figures others{"The defaults", {}, {}, 2};
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (const auto value = options.find(spec.name);
            value != options.end() && spec.saved && !spec.hasTag(config::kPersonal)) {
            (*value == spec.fallback ? others : changed)
                .rows.push_back({std::string(spec.name),
                                 settingText(config::withPlacesChanged(spec, *value, config::publicNameOf))});
        }
    }
    return options.is_object() ? fmt::format(
                                     "<h2>Settings</h2>\n{}<details><summary>The other settings</summary>"
                                     "{}</details>\n",
                                     htmlOf(changed), htmlOf(others))
                               : "";
}

/// With the letters that differ marked.
std::string markedText(const std::vector<AlignedWord>& columns, std::vector<Letter> AlignedWord::*side) {
    std::string html;
    for (const AlignedWord& column : columns) {
        bool isMarking = false;
        for (const Letter& letter : column.*side) {
            if (std::exchange(isMarking, letter.differs) != letter.differs) {
                html += isMarking ? "<mark>" : "</mark>";
            }
            html += escapedHtml(letter.text);
        }
        html += isMarking ? "</mark> " : (column.*side).empty() ? "" : " ";
    }
    return html;
}

std::string reportTexts(const ScoredClip& clip, config::Target target) {
    const auto row = [](const char* look, const char* title, const std::string& html) {
        return fmt::format(R"(<tr class="{}"><th>{}</th><td dir="auto">{}</td></tr>)", look, title, html);
    };
    if (target == config::Target::Label) {
        std::string likeliest;
        for (const auto& [label, probability] : clip.topLabels) {
            likeliest +=
                fmt::format("<bdi>{}</bdi> {}&emsp;", escapedHtml(label), describeEstimate({probability}));
        }
        return row("said", "Label", escapedHtml(clip.label)) +
               row("heard", "Prediction", likeliest.empty() ? escapedHtml(clip.predictedLabel) : likeliest);
    }
    if (!canBeAligned(clip)) {
        return row("said", "Reference", escapedHtml(clip.text)) +
               row("heard", "Prediction", escapedHtml(clip.predictedText));
    }
    const std::vector<AlignedWord> columns = alignWords(clip.text, clip.predictedText);
    return row("said", "Reference", markedText(columns, &AlignedWord::reference)) +
           row("heard", "Prediction", markedText(columns, &AlignedWord::prediction));
}

std::string reportPlayer(train::Prediction clip, const std::string& name, const fs::path& runFolder,
                         Reporter& reporter) {
    const bool isCut = clip.duration > kReportedSeconds;
    clip.duration = std::min(clip.duration, kReportedSeconds);
    try {
        return htmlAudio(decodePredictedClip(clip, runFolder), name) +
               (isCut ? fmt::format(R"(<p class="muted">The first {} s.</p>)", kReportedSeconds) : "");
    } catch (const InputError& error) {
        reporter.warning(fmt::format("The report has no sound for a clip: {}", error.what()));
        return R"(<p class="muted">The audio could not be read.</p>)";
    }
}

/// By the number of errors, not their rate: a wrong word alone in its clip says little.
std::string reportWorstClips(const ClipSet& set, const ReportRequest& request, Reporter& reporter) {
    std::vector<const ScoredClip*> worst;
    for (const ScoredClip& clip : set.clips) {
        if (clip.wordEdits.errors() > 0) {
            worst.push_back(&clip);
        }
    }
    std::ranges::stable_sort(worst, std::greater(), [](const ScoredClip* clip) {
        return std::tuple(clip->wordEdits.errors(), clip->characterEdits.errors(), clip->loss.value_or(0));
    });
    worst.resize(std::min(worst.size(), kReportedClips));
    std::string cards;
    for (const ScoredClip* clip : worst) {
        // By its line in the predictions, as a file's name often holds its speaker's.
        const std::string name = fmt::format("Clip {}", clip - set.clips.data() + 1);
        std::string facts =
            formatDuration(clip->duration) + (clip->speaker.empty() ? "" : " · " + clip->speaker);
        if (set.target == config::Target::Transcript) {
            facts += fmt::format(" · {} in {}", countOf(clip->wordEdits.errors(), "error"),
                                 countOf(clip->wordEdits.referenceLength, "word"));
        }
        cards += fmt::format(
            "<section class=\"clip\"><h3>{} <span "
            "class=\"muted\">{}</span></h3><table>{}</table>{}</section>\n",
            name, escapedHtml(facts), reportTexts(*clip, set.target),
            request.holdsAudio ? reportPlayer(*clip, name, request.evaluation.runFolder, reporter) : "");
    }
    return cards;
}

/// Removes what identifies speakers, for a report that will be shared. Speakers, and classes that are
/// speakers, are numbered in order of appearance. Columns that hold people, ids or paths are dropped.
void anonymise(ClipSet& set) {
    std::set<std::string> privateColumns;
    for (const ScoredClip& clip : set.clips) {
        for (const data::ColumnValue& cell : clip.columns) {
            if (isIdentifyingCell(cell, clip)) {
                privateColumns.insert(cell.name);
            }
        }
    }
    const bool classesAreSpeakers =
        set.target == config::Target::Label &&
        std::ranges::all_of(set.clips, [](const ScoredClip& clip) { return clip.label == clip.speaker; });
    std::map<std::string, size_t> numbers;
    const auto rename = [&numbers](std::string& speaker) {
        if (!speaker.empty()) {
            speaker =
                fmt::format("speaker {}", numbers.try_emplace(speaker, numbers.size() + 1).first->second);
        }
    };
    for (ScoredClip& clip : set.clips) {
        rename(clip.speaker);
        std::erase_if(clip.columns,
                      [&](const data::ColumnValue& cell) { return privateColumns.contains(cell.name); });
        if (classesAreSpeakers) {
            for (std::string* label : {&clip.label, &clip.predictedLabel, &clip.text, &clip.predictedText}) {
                rename(*label);
            }
            std::ranges::for_each(clip.topLabels, rename, &train::LabelProbability::label);
        }
    }
    std::ranges::for_each(set.speakers, rename);
    std::ranges::sort(set.speakers);
}

}  // namespace

void writeRunReport(const ReportRequest& request, const fs::path& file, Reporter& reporter) {
    const EvaluationFiles& evaluation = request.evaluation;
    requireNotPartOfRun(file, evaluation.runFolder);
    if (const std::string reason = whyUnwritable(fs::absolute(file).parent_path()); !reason.empty()) {
        throw InputError("cannot write {}: {}; name another file", file.string(), reason);
    }
    const train::RunSummary run = train::summarizeRun(train::RunFolder(evaluation.runFolder));
    ClipSet set = evaluation.predictions.empty() ? ClipSet() : loadClipSet(evaluation.predictions);
    anonymise(set);
    std::string scores;
    std::string errors;
    if (set.hasReferences) {
        const ErrorAnalysis analysis = analyseErrors(set, evaluation.runFolder);
        scores = htmlOf(scoreFigures(analysis));
        for (const Figures& figures : errorFigures(analysis, kReportedRows)) {
            errors += htmlOf(figures);
        }
    }
    const std::string body =
        reportHeading(run, evaluation) + reportPart("Scores", scores + reportOtherSets(run)) +
        reportPart("Curves", reportCurves(run)) + reportPart("Where the errors are", errors, "flow") +
        reportPart("The clips with the most errors", reportWorstClips(set, request, reporter)) +
        reportSettings(run.options);
    fs::create_directories(fs::absolute(file).parent_path());
    writeFileAtomically(file, htmlPage(run.folder.filename().string() + " – wavtune", body));
}

}  // namespace wavtune::eval
