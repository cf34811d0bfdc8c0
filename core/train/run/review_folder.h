#pragma once

#include <string>

#include "core/base/files.h"

namespace wavtune {

/// `review/` in a run folder: what people add to a run. No run clears it.
class ReviewFolder {
public:
    explicit ReviewFolder(const fs::path& runFolder) : root_(runFolder / "review") {}

    const fs::path& root() const { return root_; }
    fs::path scores() const { return root_ / "scores.jsonl"; }
    /// Holds a numbered run folder for each SideEvaluation.
    fs::path evaluations() const { return root_ / "evaluations"; }
    /// Holds a numbered file for each run that was started with this one's corrections.
    fs::path corrections() const { return root_ / "corrections"; }

private:
    fs::path root_;
};

}  // namespace wavtune
