#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/files.h"
#include "core/base/json.h"

namespace wavtune::train {

/// The names inside `--output_dir`; docs/formats.md describes each file.
class RunFolder {
public:
    explicit RunFolder(fs::path root) : root_(std::move(root)) {}

    const fs::path& root() const { return root_; }
    fs::path config() const { return root_ / "run.json"; }
    fs::path events() const { return root_ / "events.jsonl"; }
    fs::path predictions() const { return root_ / "predictions.jsonl"; }
    /// `set` is empty for the evaluation data.
    fs::path predictionsAt(int64_t step, const std::string& set = {}) const;
    fs::path testPredictions() const { return root_ / "test_predictions.jsonl"; }
    fs::path testResults() const { return root_ / "test_results.json"; }
    fs::path trainResults() const { return root_ / "train_results.json"; }
    fs::path evalResults() const { return root_ / "eval_results.json"; }
    fs::path trainerState() const { return root_ / "trainer_state.json"; }
    fs::path modelCard() const { return root_ / "README.md"; }
    /// Where the model card goes if README.md is a person's.
    fs::path spareModelCard() const { return root_ / "README.new.md"; }
    fs::path trainedClips() const { return root_ / "trained_clips.bin"; }
    fs::path setAside() const { return root_ / "set_aside.jsonl"; }
    fs::path knownAudio() const { return root_ / "audio_hashes.json"; }
    /// What the model wrote for the untranscribed audio, to be trained on in that round.
    fs::path pseudoLabels(int64_t round) const {
        return root_ / "pseudo_labels" / ("round-" + std::to_string(round) + ".jsonl");
    }
    fs::path tensorBoard() const { return root_ / "runs"; }
    fs::path best() const { return root_ / "best"; }
    /// Holds the models that a return to an earlier checkpoint would have overwritten.
    fs::path abandoned() const { return root_ / "abandoned"; }
    fs::path keptForAverage(int64_t step) const;
    fs::path checkpoint(int64_t step) const;
    /// Where a folder is written before it gets its name.
    fs::path staging() const { return root_ / ".staging"; }
    /// Holds the conv features while the run trains.
    fs::path featureCache() const { return root_ / ".features"; }
    /// Where a rank keeps its logits until the evaluation ends.
    fs::path logitSpool(int64_t rank) const;
    /// Where a rank hands over the recordings that it has transcribed.
    fs::path draftSpool(int64_t rank) const { return root_ / (".drafts-" + std::to_string(rank)); }

    /// The steps that have a checkpoint folder, whole or not, in rising order.
    std::vector<int64_t> checkpointSteps() const;

    /// Creates the folder and takes it for this process, for as long as the result lives.
    /// Throws InputError if it cannot be written or another run has it.
    [[nodiscard]] FileDescriptor lock() const;

    /// The process id of the `wavtune` that is running here; it stops cleanly on SIGTERM. Never call this
    /// from that process: closing any descriptor of a file drops the caller's own lock on it.
    std::optional<int> owner() const;

    /// Throws InputError if a newer wavtune has written it.
    void requireKnownFormat() const;

private:
    fs::path lockFile() const { return root_ / ".lock"; }

    fs::path root_;
};

/// `review/` in a run folder: what people add to a run. No run clears it.
class ReviewFolder {
public:
    explicit ReviewFolder(const fs::path& runFolder) : root_(runFolder / "review") {}

    const fs::path& root() const { return root_; }
    fs::path label() const { return root_ / "label.json"; }
    fs::path scores() const { return root_ / "scores.jsonl"; }
    /// Holds a numbered run folder for each SideEvaluation.
    fs::path evaluations() const { return root_ / "evaluations"; }
    /// Holds a numbered file for each run that was started with this one's corrections.
    fs::path corrections() const { return root_ / "corrections"; }
    /// Holds a numbered manifest for each run that was started with newly checked lines.
    fs::path added() const { return root_ / "added"; }

private:
    fs::path root_;
};

/// The run folder, if `model` is one of the models in a run's subfolders; else `model`.
inline fs::path homeOfModel(const fs::path& model) {
    std::error_code unreadable;
    const fs::path place = fs::canonical(model, unreadable);
    for (const fs::path& above : {place.parent_path(), place.parent_path().parent_path()}) {
        const RunFolder run(above);
        const bool isKept =
            place == run.best() || place.parent_path() == run.keptForAverage(0).parent_path() ||
            place.parent_path() == run.abandoned() ||
            (place.parent_path() == above && place.filename().native().starts_with("checkpoint-"));
        if (isKept && fs::exists(run.config(), unreadable)) {
            return above;
        }
    }
    return model;
}

}  // namespace wavtune::train
