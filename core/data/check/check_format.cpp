// A CheckReport as JSON, and for people.

#include <algorithm>
#include <map>
#include <set>

#include "core/base/format.h"
#include "core/data/check/clean_manifest.h"
#include "core/data/check/dataset_check.h"
#include "core/data/clips/problem.h"

namespace wavtune::data {
namespace {

constexpr size_t kWarningsShownPerKind = 5;
constexpr size_t kClassesShown = 100;

std::vector<Problem> warningsOf(const CheckReport& report) {
    std::vector<Problem> warnings(report.warnings.size());
    std::ranges::transform(report.warnings, warnings.begin(), &Suspect::problem);
    return warnings;
}

double secondsOfSplit(const CheckReport& report, const CheckedSplit& split) {
    double seconds = 0;
    for (const size_t index : split.clips) {
        seconds += report.dataset.clips[index].duration;
    }
    return seconds;
}

std::string describeByKind(const std::vector<Problem>& problems, const char* noun, size_t mostShown) {
    std::map<ProblemKind, std::vector<const Problem*>> byKind;
    for (const Problem& problem : problems) {
        byKind[problem.kind].push_back(&problem);
    }
    std::string text;
    for (const auto& [kind, group] : byKind) {
        text += fmt::format("{} ({})\n", titleOf(kind), countOf(std::ssize(group), noun));
        for (size_t index = 0; index < std::min(group.size(), mostShown); ++index) {
            text += fmt::format("  {}\n", printable(describeProblem(*group[index])));
        }
        if (group.size() > mostShown) {
            text += fmt::format("  and {} more, which --list and --json show\n", group.size() - mostShown);
        }
        text += '\n';
    }
    return text;
}

std::string describeClassCounts(const CheckReport& report) {
    std::string text = report.classes.empty() ? "" : fmt::format("Classes ({}):\n", report.classes.size());
    for (size_t index = 0; index < std::min(report.classes.size(), kClassesShown); ++index) {
        const ClassCount& count = report.classes[index];
        text +=
            fmt::format("  {:<24} {:>7}{}\n", printable(count.label), count.clips,
                        report.splits.empty() ? "" : fmt::format("  ({} in evaluation)", count.inEvaluation));
    }
    return text + (report.classes.size() > kClassesShown ? "  and more, which --json shows\n" : "");
}

std::string describeUsableClips(const CheckReport& report) {
    const Dataset& dataset = report.dataset;
    std::string text =
        fmt::format("{}: {}, {}\n", dataset.layout, countOf(std::ssize(dataset.clips), "usable clip"),
                    formatDuration(report.seconds));
    for (const CheckedSplit& split : report.splits) {
        text += fmt::format("  {}: {}, {}\n", printable(split.name), countOf(std::ssize(split.clips), "clip"),
                            formatDuration(secondsOfSplit(report, split)));
    }
    std::set<std::string_view> speakers;
    for (const Clip& clip : dataset.clips) {
        speakers.insert(clip.speaker);
    }
    speakers.erase("");
    if (!dataset.clips.empty()) {
        const auto [shortest, longest] = std::ranges::minmax_element(dataset.clips, {}, &Clip::duration);
        text += fmt::format("Clips last {:.2f} to {:.2f} s{}.\n", shortest->duration, longest->duration,
                            speakers.empty() ? "" : ", from " + countOf(std::ssize(speakers), "speaker"));
    }
    if (dataset.resampled > 0 || dataset.downmixed > 0) {
        text += fmt::format("Converted on reading: {} to 16 kHz, {} to mono.\n",
                            countOf(dataset.resampled, "clip"), dataset.downmixed);
    }
    return text + describeClassCounts(report);
}

}  // namespace

Json toJson(const CheckReport& report, bool withRows) {
    const Dataset& dataset = report.dataset;
    const std::vector<Problem> warnings = warningsOf(report);
    Json json = {
        {"layout", dataset.layout},       {"clips", dataset.clips.size()},  {"seconds", report.seconds},
        {"resampled", dataset.resampled}, {"downmixed", dataset.downmixed}, {"problems", dataset.problems},
        {"warnings", warnings},           {"kinds", Json::object()},        {"splits", Json::object()}};
    for (const std::vector<Problem>* problems : {&dataset.problems, &warnings}) {
        for (const Problem& problem : *problems) {
            const std::string kind = Json(problem.kind);
            json["kinds"][kind] = json["kinds"].value(kind, 0) + 1;
        }
    }
    for (const CheckedSplit& split : report.splits) {
        json["splits"][split.name] = {{"clips", split.clips.size()},
                                      {"seconds", secondsOfSplit(report, split)}};
    }
    for (const ClassCount& count : report.classes) {
        json["classes"][count.label] = count.clips;
    }
    if (withRows) {
        Json& rows = json["rows"] = Json::array();
        std::ranges::transform(dataset.clips, std::back_inserter(rows), cleanRowOf);
    }
    return json;
}

std::string describe(const CheckReport& report, bool withRows) {
    const Dataset& dataset = report.dataset;
    std::string text;
    if (withRows) {
        for (const Clip& clip : dataset.clips) {
            text += fmt::format("{}\t{:.2f}\t{}\n", printable(clip.audio), clip.duration,
                                printable(report.classes.empty() ? clip.text : clip.label));
        }
    }
    text += describeByKind(dataset.problems, "unusable row", SIZE_MAX);
    text += describeByKind(warningsOf(report), "warning", withRows ? SIZE_MAX : kWarningsShownPerKind);
    text += describeUsableClips(report);
    const bool hasWarnings = !report.warnings.empty();
    text += !dataset.problems.empty() ? countOf(std::ssize(dataset.problems), "row") + " cannot be used"
            : hasWarnings             ? "Every row can be used"
                                      : "No problems";
    return text + (hasWarnings ? "; " + countOf(std::ssize(report.warnings), "warning") : "") + ".\n";
}

}  // namespace wavtune::data
