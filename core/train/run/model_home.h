#pragma once

#include "core/train/run/run_folder.h"

namespace wavtune {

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

}  // namespace wavtune
