#include "core/base/error.h"
#include "core/commands/cli/commands.h"
#include "core/eval/analysis/evaluation.h"
#include "core/eval/report/figures.h"
#include "core/eval/review/clip_query.h"
#include "core/eval/review/clip_set.h"

namespace wavtune::commands {
namespace {

/// The clip at each evaluation of its run that has it.
std::vector<std::pair<int64_t, eval::ScoredClip>> historyOfClip(const fs::path& runFolder,
                                                                const eval::ClipKey& clip) {
    std::vector<std::pair<int64_t, eval::ScoredClip>> history;
    for (const train::EvalEvent& evaluation : eval::evaluationsOfRun(runFolder)) {
        if (const fs::path file = runFolder / evaluation.predictions; fs::is_regular_file(file)) {
            const eval::ClipSet set = eval::loadClipSet(file);
            if (const std::optional<int> place = eval::placeOf(clip, set)) {
                history.emplace_back(evaluation.step, set.clips[*place]);
            }
        }
    }
    return history;
}

eval::Figures inspectedTexts(const eval::ScoredClip& clip) {
    eval::Figures figures{clip.audio + (clip.offset > 0 ? fmt::format(", from {} s", clip.offset) : ""),
                          {},
                          {{"Reference", clip.text}, {"Prediction", clip.predictedText}},
                          2};
    if (clip.greedyText) {
        figures.rows.push_back({"Greedy", *clip.greedyText});
    }
    for (const auto& [label, probability] : clip.topLabels) {
        figures.rows.push_back({eval::describeEstimate({probability}), label});
    }
    for (const train::SuspectWords& suspect : clip.suspects) {
        figures.rows.push_back(
            {"Suspect", fmt::format("{} sounds like {}, at {:.2f} s", eval::visibleText(suspect.written),
                                    eval::visibleText(suspect.heard), suspect.start)});
    }
    return figures;
}

eval::Figures inspectedWords(const eval::ClipInside& inside) {
    eval::Figures figures{"The reference, aligned", {"Word", "From, s", "To, s", "Confidence"}};
    for (const speech::Word& word : inside.referenceWords) {
        figures.rows.push_back({word.text, fmt::format("{:.2f}", word.start), fmt::format("{:.2f}", word.end),
                                eval::describeEstimate({word.confidence})});
    }
    return figures;
}

eval::Figures inspectedFrames(const eval::ClipInside& inside) {
    eval::Figures figures{"Frames that are not blank", {"At, s", "Letters"}, {}, 2};
    for (size_t frame = 0; frame < inside.frames.size(); ++frame) {
        std::string letters;
        for (const auto& [letter, probability] : inside.frames[frame]) {
            letters += fmt::format("{} {:.0f} %   ", eval::visibleText(letter), 100 * probability);
        }
        if (!letters.empty()) {
            figures.rows.push_back(
                {fmt::format("{:.2f}", static_cast<double>(frame) * inside.secondsPerFrame), letters});
        }
    }
    return figures;
}

}  // namespace

void inspectCommand(const config::CommandLine& line) {
    if (line.positionals().size() != 2) {
        throw InputError("name a run and one of its clips: wavtune inspect RUN CLIP");
    }
    const eval::EvaluationFiles evaluation = eval::findEvaluation(line.positionals()[0]);
    const eval::ClipSet set = eval::loadClipSet(evaluation.predictions);
    const std::optional<size_t> index = eval::findNamedClip(eval::keysOf(set.clips), line.positionals()[1]);
    if (!index) {
        throw InputError("{} has no clip {}; give its file's name, and @SECONDS for a part of a file",
                         evaluation.predictions.string(), line.positionals()[1]);
    }
    const eval::ScoredClip& clip = set.clips[*index];
    const std::optional<eval::ClipInside> inside = eval::lookInside(set, static_cast<int>(*index));
    const auto history = historyOfClip(evaluation.runFolder, eval::ClipKey::of(clip));
    if (line.hasSwitch("json")) {
        Json json = static_cast<const train::Prediction&>(clip);
        json.update(inside ? Json(*inside) : Json::object());
        json["history"] = Json::array();
        for (const auto& [step, then] : history) {
            json["history"].push_back(
                {{"step", step}, {"prediction", then.predictedText}, {"errors", then.wordEdits.errors()}});
        }
        fmt::print("{}\n", toLine(json));
        return;
    }
    std::vector<eval::Figures> all = {inspectedTexts(clip),
                                      {"At each evaluation", {"Step", "Errors", "Prediction"}, {}, 3}};
    for (const auto& [step, then] : history) {
        all.back().rows.push_back(
            {std::to_string(step), std::to_string(then.wordEdits.errors()), then.predictedText});
    }
    if (inside) {
        all.push_back(inspectedWords(*inside));
        all.push_back(line.hasSwitch("frames") ? inspectedFrames(*inside) : eval::Figures());
    } else if (set.target == config::Target::Transcript) {
        all.front().note = "For letters and the reference's times, evaluate with --save_logits true.";
    }
    for (const eval::Figures& figures : all) {
        fmt::print("{}", figures.rows.empty() ? "" : eval::asPlainText(figures));
    }
}

}  // namespace wavtune::commands
