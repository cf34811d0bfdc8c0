#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/json.h"

namespace wavtune {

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

}  // namespace wavtune
