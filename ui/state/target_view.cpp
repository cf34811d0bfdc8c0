#include "ui/state/target_view.h"

#include <map>

#include <QObject>

namespace wavtune {

const TargetView& viewOf(config::Target target) {
    static const std::map<config::Target, TargetView> kViews = {
        {config::Target::Transcript,
         {.hasWords = true,
          .reference = &data::Clip::text,
          .unusedColumn = &data::TablePreview::label,
          .sortColumn = eval::ClipColumn::Wer,
          .previewTitle = QObject::tr("As it is trained"),
          .referenceTitle = QObject::tr("Reference"),
          .correctionTitle = QObject::tr("Transcript (C)"),
          .confusionTitles = {QObject::tr("Most frequent word confusions"),
                              QObject::tr("Most frequent letter confusions")}}},
        {config::Target::Label,
         {.hasWords = false,
          .reference = &data::Clip::label,
          .unusedColumn = &data::TablePreview::text,
          .sortColumn = eval::ClipColumn::Loss,
          .previewTitle = QObject::tr("Class"),
          .referenceTitle = QObject::tr("Label"),
          .correctionTitle = QObject::tr("Label (C)"),
          .confusionTitles = {QObject::tr("Confusion matrix: labels down, predictions across"),
                              QObject::tr("Most frequent confusions")}}},
    };
    return kViews.at(target);
}

}  // namespace wavtune
