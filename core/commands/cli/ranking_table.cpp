#include "core/commands/cli/ranking_table.h"

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/remote_paths.h"
#include "core/config/places.h"
#include "core/eval/report/figures.h"
#include "core/train/run/event_format.h"

namespace wavtune::commands {
namespace {

struct Standing {
    const Contender* contender;
    std::optional<eval::SharedScores::Entry> scores;
};

Json standingAsJson(const Standing& standing, bool classifies) {
    const auto& [contender, scores] = standing;
    Json run = contender->facts;
    run.update({{"output_dir", shownPath(contender->evaluation.runFolder)},
                {"values", contender->values},
                {"rank", nullptr}});
    if (scores) {
        run.update({{"rank", scores->rank},
                    {classifies ? "error_rate" : "wer", scores->wer},
                    {"p_value", scores->pValue},
                    {"trained_clips", scores->trainedClips}});
    }
    if (scores && !classifies) {
        run["cer"] = scores->cer;
    }
    return run;
}

/// Pairs of a heading and a cell. The scores come last.
std::vector<std::pair<std::string, std::string>> cellsOf(const Standing& standing,
                                                         const eval::SharedScores& shared) {
    const Contender& contender = *standing.contender;
    const eval::SharedScores::Entry scores = standing.scores.value_or(eval::SharedScores::Entry());
    std::vector<std::pair<std::string, std::string>> cells = {
        {"", standing.scores ? std::to_string(scores.rank) : "–"},
        {"Run", contender.name + train::trainingCaveat(scores.trainedClips, shared.clips)}};
    for (const auto& [name, value] : contender.values.items()) {
        cells.emplace_back(name, fmt::format("{:.40}", config::publicNameOf(eval::settingText(value))));
    }
    if (contender.facts.contains("state")) {
        cells.emplace_back("State", contender.facts["state"]);
    }
    if (shared.target == config::Target::Label) {
        cells.emplace_back("Accuracy", eval::describeEstimate(scores.wer.complement()));
    } else {
        cells.emplace_back("WER", eval::describeEstimate(scores.wer));
        cells.emplace_back("CER", eval::describeEstimate(scores.cer));
    }
    cells.emplace_back("Beside the first", std::isnan(scores.pValue) ? ""
                                           : eval::RateChange{.pValue = scores.pValue}.isSignificant()
                                               ? "worse"
                                               : "may be chance");
    return cells;
}

}  // namespace

RankingTable::RankingTable(const std::vector<Contender>& contenders) {
    std::vector<fs::path> files;
    for (const Contender& contender : contenders) {
        if (!contender.evaluation.predictions.empty()) {
            files.push_back(contender.evaluation.predictions);
        }
    }
    const eval::SharedScores shared = files.empty() ? eval::SharedScores() : eval::scoreOnSharedClips(files);
    if (shared.entries.size() < files.size()) {
        throw InputError("the evaluations share no clip; evaluate all the models on the same data");
    }
    std::vector<Standing> standings;
    standings.reserve(contenders.size());
    for (auto next = shared.entries.begin(); const Contender& contender : contenders) {
        standings.push_back(
            {&contender, contender.evaluation.predictions.empty() ? std::nullopt : std::optional(*next++)});
    }
    std::ranges::stable_sort(standings, {},
                             [](const Standing& one) { return one.scores ? one.scores->rank : SIZE_MAX; });

    eval::Figures figures{.title = "Scores on the " + countOf(shared.clips, "clip") + " that all have",
                          .textColumns = SIZE_MAX,
                          .note =
                              "In brackets: the 95 % confidence interval. It covers the choice of clips, not "
                              "the luck of training."};
    if (shared.setsDiffer) {
        figures.note +=
            " The runs differ in their clips or references, so all are scored against the references of the "
            "last one named, and may not show their own scores.";
    }
    if (shared.clips == 0) {
        figures = {.title = "None has a score yet", .textColumns = SIZE_MAX};
    }
    json = {{"clips", shared.clips}, {"runs", Json::array()}};
    for (const Standing& standing : standings) {
        json["runs"].push_back(standingAsJson(standing, shared.target == config::Target::Label));
        figures.header.clear();
        figures.rows.emplace_back();
        for (const auto& [heading, cell] : cellsOf(standing, shared)) {
            figures.header.push_back(heading);
            figures.rows.back().push_back(cell);
        }
    }
    text = eval::asPlainText(figures);
}

}  // namespace wavtune::commands
