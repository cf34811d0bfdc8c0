#pragma once

#include <QStringList>

#include "core/config/tasks.h"
#include "core/data/clips/dataset.h"
#include "core/eval/review/clip_query.h"

namespace wavtune {

/// What the pages show for a target.
struct TargetView {
    /// Words bring an alphabet, an alignment, kinds of error, WER and CER. Without them the pages show
    /// classes, their probabilities, a confusion matrix and accuracy.
    bool hasWords;
    std::string data::Clip::*reference;
    std::optional<size_t> data::TablePreview::*unusedColumn;  ///< of a manifest
    eval::ClipColumn sortColumn;                              ///< puts the worst clips first
    QString previewTitle;                                     ///< of the references on the Data page
    QString referenceTitle;                                   ///< of the references on the Review page
    QString correctionTitle;
    QStringList confusionTitles;
};

const TargetView& viewOf(config::Target target);

}  // namespace wavtune
