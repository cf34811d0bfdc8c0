#include "core/eval/review/review_export.h"

#include "core/base/csv.h"
#include "core/base/error.h"
#include "core/train/run/run_folder.h"

namespace wavtune::eval {
namespace {

bool isAtOrBelow(const fs::path& path, const fs::path& top) {
    std::error_code missing;
    for (fs::path part = fs::weakly_canonical(path); part.has_relative_path(); part = part.parent_path()) {
        if (fs::equivalent(part, top, missing)) {
            return true;
        }
    }
    return false;
}

/// Empty if the clip should not be trained on.
std::string textToTrainOn(const ScoredClip& clip, const Score& score) {
    if (score.isExcluded()) {
        return {};
    }
    if (!score.correction.empty()) {
        return score.correction;
    }
    return clip.text.empty() && score.verdict == Verdict::Correct ? clip.predictedText : clip.text;
}

}  // namespace

void requireNotPartOfRun(const fs::path& target, const fs::path& runFolder) {
    if (!fs::exists(target)) {
        return;
    }
    const train::RunFolder run(runFolder);
    const train::ReviewFolder review(runFolder);
    std::vector<fs::path> kept = {run.config(),    run.events(),         run.predictions(),
                                  run.setAside(),  run.best(),           run.predictionsAt(0).parent_path(),
                                  review.scores(), review.evaluations(), review.corrections()};
    const Json config = fs::exists(run.config()) ? readJsonObject(run.config()) : Json::object();
    for (const char* option : {"train_file", "eval_file", "dataset_name"}) {
        if (const Json path = config.value(option, Json()); path.is_string()) {
            kept.push_back(runFolder / path.get<std::string>());
        }
    }
    for (const fs::path& path : kept) {
        if (isAtOrBelow(target, path)) {
            throw InputError(
                "{} is among the run's data or records, which are never changed; choose a new name",
                target.string());
        }
    }
}

void exportScoresAsCsv(const fs::path& file, const ClipSet& set, std::span<const int> rows,
                       const Scores& scores, const fs::path& runFolder) {
    CsvWriter csv({"audio_filepath", "offset", "duration", "speaker", "text", "pred_text", "wer", "cer",
                   "words", "substitutions", "deletions", "insertions", "loss", "confidence", "verdict",
                   "corrected_text", "note"});
    for (const int row : rows) {
        const ScoredClip& clip = set.clips.at(row);
        const Score score = scores.of(clip);
        const speech::EditCounts& words = clip.wordEdits;
        csv.text((runFolder / clip.audio).string()).number(clip.offset).number(clip.duration);
        csv.text(clip.speaker).text(clip.text).text(clip.predictedText);
        for (const double rate : {words.rate(), clip.characterEdits.rate()}) {
            csv.number(set.hasReferences ? std::optional(rate) : std::nullopt);
        }
        for (const int64_t count :
             {words.referenceLength, words.substitutions, words.deletions, words.insertions}) {
            csv.integer(count);
        }
        csv.number(set.hasReferences ? clip.loss : std::nullopt).number(clip.confidence);
        csv.text(verdictName(score.verdict)).text(score.correction).text(score.note).endRow();
    }
    csv.save(file);
}

ManifestCounts exportCorrectedManifest(const fs::path& file, const ClipSet& set, const Scores& scores,
                                       const fs::path& runFolder) {
    ManifestCounts counts;
    std::string lines;
    for (const ScoredClip& clip : set.clips) {
        const Score score = scores.of(clip);
        const std::string text = textToTrainOn(clip, score);
        if (text.empty()) {
            ++counts.leftOut;
            continue;
        }
        Json row = {{"audio_filepath", (runFolder / clip.audio).string()},
                    {"offset", clip.offset},
                    {"duration", clip.duration},
                    {set.target == config::Target::Label ? "label" : "text", text}};
        if (!clip.speaker.empty()) {
            row["speaker"] = clip.speaker;
        }
        for (const auto& [name, value] : clip.columns) {
            row.emplace(name, value);
        }
        lines += toLine(row) + '\n';
        ++counts.written;
        counts.corrected += score.correction.empty() ? 0 : 1;
    }
    if (counts.written == 0) {
        throw InputError(
            "no clip has a transcript to train on; correct one, or score its prediction as correct");
    }
    writeFileAtomically(file, lines);
    return counts;
}

}  // namespace wavtune::eval
