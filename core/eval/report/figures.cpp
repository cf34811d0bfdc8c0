#include "core/eval/report/figures.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/train/run/event_format.h"

namespace wavtune::eval {
namespace {

constexpr const char* kIntervalNote = "In brackets: the 95 % confidence interval, from resampling the clips.";

void keepFirstRows(Figures& figures, size_t maxRows, const char* noun) {
    if (figures.rows.size() > maxRows) {
        figures.note = fmt::format("The first {} of {}.", maxRows, countOf(std::ssize(figures.rows), noun));
        figures.rows.resize(maxRows);
    }
}

Figures confusionFigures(const std::string& title, const std::vector<Confusion>& confusions, size_t maxRows) {
    Figures figures{title, {"Reference", "Prediction", "Times", "Out of"}, {}, 2};
    for (const Confusion& confusion : confusions) {
        figures.rows.push_back({visibleText(confusion.said), visibleText(confusion.heard),
                                std::to_string(confusion.spots.size()),
                                confusion.said.empty() ? "" : std::to_string(confusion.chances)});
    }
    keepFirstRows(figures, maxRows, "kind");
    return figures;
}

std::string describePoints(const Estimate& change) {
    const std::string points = fmt::format("{:+.1f} points", 100 * change.value);
    return change.hasInterval()
               ? fmt::format("{} ({:+.1f} to {:+.1f})", points, 100 * change.low, 100 * change.high)
               : points;
}

std::vector<std::string> changeRow(const char* measure, const RateChange& rate, bool showsAccuracy) {
    const RateChange shown = showsAccuracy ? rate.complement() : rate;
    return {measure,
            describeEstimate(shown.before),
            describeEstimate(shown.after),
            describePoints(shown.change),
            fmt::format("{:.3f}", rate.pValue),
            !rate.isSignificant()   ? "may be chance"
            : rate.change.value < 0 ? "B is better"
                                    : "A is better"};
}

}  // namespace

std::string describeEstimate(const Estimate& estimate) {
    if (!std::isfinite(estimate.value)) {
        return "–";
    }
    const std::string value = fmt::format("{:.1f} %", 100 * estimate.value);
    return estimate.hasInterval()
               ? fmt::format("{} ({:.1f} to {:.1f})", value, 100 * estimate.low, 100 * estimate.high)
               : value;
}

std::string visibleText(const std::string& text) {
    return text.empty() ? "(none)" : trimmed(text).empty() ? "(space)" : text;
}

Figures scoreFigures(const ErrorAnalysis& analysis) {
    const Slice& all = analysis.all;
    Figures figures{
        "Scores on " + countOf(all.clips, "clip") + train::trainingCaveat(analysis.trainedClips, all.clips),
        {},
        {},
        2,
        kIntervalNote};
    if (analysis.macroF1) {
        figures.rows = {{"Accuracy", describeEstimate(all.wer.complement())},
                        {"Macro F1", describeEstimate(*analysis.macroF1)}};
        return figures;
    }
    figures.rows = {
        {"WER", describeEstimate(all.wer)},
        {"CER", describeEstimate(all.cer)},
        {"Words", fmt::format("{} substituted, {} deleted, {} inserted, of {}", all.words.substitutions,
                              all.words.deletions, all.words.insertions, all.words.referenceLength)}};
    if (const std::optional<RateChange>& beam = analysis.beamSearch) {
        figures.rows.push_back({"Greedy WER", describeEstimate(beam->before)});
        figures.rows.push_back(
            {"Beam search", fmt::format("{}, p = {:.3f}", describePoints(beam->change), beam->pValue)});
    }
    if (analysis.unalignedClips > 0) {
        figures.note += fmt::format(" Too long to align, and so in no table of words or letters: {}.",
                                    countOf(analysis.unalignedClips, "clip"));
    }
    return figures;
}

Figures breakdownFigures(const Breakdown& breakdown, config::Target target, size_t maxRows) {
    Figures figures{
        breakdown.kind == Breakdown::Kind::Familiarity ? "Seen and unseen words" : "By " + breakdown.name,
        {"", "Clips", "Words", "WER", "CER"}};
    if (target == config::Target::Label) {
        figures.header = {"", "Clips", breakdown.kind == Breakdown::Kind::Label ? "Recall" : "Accuracy"};
    }
    for (const Slice& slice : breakdown.slices) {
        auto& row =
            figures.rows.emplace_back(std::vector{visibleText(slice.name), std::to_string(slice.clips)});
        if (target == config::Target::Label) {
            row.push_back(describeEstimate(slice.wer.complement()));
        } else {
            row.insert(row.end(), {std::to_string(slice.words.referenceLength), describeEstimate(slice.wer),
                                   describeEstimate(slice.cer)});
        }
    }
    keepFirstRows(figures, maxRows, "value");
    return figures;
}

std::vector<Figures> errorFigures(const ErrorAnalysis& analysis, size_t maxRows) {
    std::vector<Figures> all;
    for (const Breakdown& breakdown : analysis.breakdowns) {
        if (!breakdown.isScattered) {
            all.push_back(breakdownFigures(breakdown, analysis.target, maxRows));
        }
    }
    all.push_back(
        confusionFigures(analysis.target == config::Target::Label ? "Label confusions" : "Word confusions",
                         analysis.confusions, maxRows));
    all.push_back(confusionFigures("Letter confusions", analysis.letterConfusions, maxRows));
    std::erase_if(all, [](const Figures& figures) { return figures.rows.empty(); });
    return all;
}

Figures changeFigures(const EvaluationChange& change, config::Target target) {
    Figures figures{"Scores on the " + countOf(change.clips(), "clip") + " that both have" +
                        train::trainingCaveat(change.trainedClips, change.clips()),
                    {"", "A", "B", "Change", "p", ""},
                    {changeRow(target == config::Target::Label ? "Accuracy" : "WER", change.wer,
                               target == config::Target::Label)}};
    if (target == config::Target::Transcript) {
        figures.rows.push_back(changeRow("CER", change.cer, false));
    }
    figures.note = fmt::format("{} Clips: {} better in B, {} worse, {} alike.", kIntervalNote,
                               change.better.size(), change.worse.size(), change.same.size());
    figures.note +=
        " The test covers the choice of clips, not the luck of training, which another seed would show.";
    if (change.onlyBefore + change.onlyAfter > 0) {
        figures.note +=
            fmt::format(" Left out: {} only in A, {} only in B.", change.onlyBefore, change.onlyAfter);
    }
    if (change.changedReferences > 0) {
        figures.note += fmt::format(" Both are scored against B's references, which differ from A's in {}.",
                                    countOf(change.changedReferences, "clip"));
    }
    return figures;
}

std::string asPlainText(const Figures& figures) {
    std::vector<std::vector<std::string>> rows = figures.rows;
    if (!figures.header.empty()) {
        rows.insert(rows.begin(), figures.header);
    }
    std::vector<size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], toCodePoints(row[column]).size());
        }
    }
    std::string text = printable(figures.title) + '\n';
    for (const auto& row : rows) {
        std::string line;
        for (size_t column = 0; column < row.size(); ++column) {
            const std::string cell = printable(row[column]);
            line += column < figures.textColumns ? fmt::format("  {:<{}}", cell, widths[column])
                                                 : fmt::format("  {:>{}}", cell, widths[column]);
        }
        text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
    return text + (figures.note.empty() ? "" : "  " + printable(figures.note) + '\n') + '\n';
}

}  // namespace wavtune::eval
