#pragma once

#include <memory>
#include <vector>

#include <QString>

#include "core/eval/review/spot.h"

namespace wavtune {

/// The clips behind one line of an analysis.
struct ClipFocus {
    QString title;
    std::shared_ptr<const std::vector<Spot>> spots;  ///< null: every clip
};

}  // namespace wavtune
