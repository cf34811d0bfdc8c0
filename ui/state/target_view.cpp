#include "ui/state/target_view.h"

#include <map>

#include <QObject>

namespace wavtune {

const TargetView& viewOf(Target target) {
    static const std::map<Target, TargetView> kViews = {
        {Target::Transcript,
         {.hasWords = true,
          .reference = &Clip::text,
          .unusedColumn = &TablePreview::label,
          .sortColumn = ClipColumn::Wer,
          .previewTitle = QObject::tr("As it is trained"),
          .referenceTitle = QObject::tr("Reference"),
          .correctionTitle = QObject::tr("Transcript (C)"),
          .confusionTitles = {QObject::tr("Most frequent word confusions"),
                              QObject::tr("Most frequent letter confusions")}}},
        {Target::Label,
         {.hasWords = false,
          .reference = &Clip::label,
          .unusedColumn = &TablePreview::text,
          .sortColumn = ClipColumn::Loss,
          .previewTitle = QObject::tr("Class"),
          .referenceTitle = QObject::tr("Label"),
          .correctionTitle = QObject::tr("Label (C)"),
          .confusionTitles = {QObject::tr("Confusion matrix: labels down, predictions across"),
                              QObject::tr("Most frequent confusions")}}},
    };
    return kViews.at(target);
}

}  // namespace wavtune
