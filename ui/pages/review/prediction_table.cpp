#include "ui/pages/review/prediction_table.h"

#include "core/eval/review/clip_set.h"
#include "ui/base/background_job.h"
#include "ui/base/text.h"
#include "ui/state/target_view.h"

namespace wavtune {
namespace {

/// This is more text than a cell or a tooltip can show, but still quick to lay out.
constexpr qsizetype kLongestCellText = 600;

QString shortened(const std::string& text) {
    const QString whole = QString::fromStdString(text);
    return whole.size() > kLongestCellText ? whole.left(kLongestCellText) + "…" : whole;
}

QString describeSuspects(const ScoredClip& clip) {
    QStringList parts;
    for (const SuspectWords& suspect : clip.suspects) {
        const QString written = shortened(suspect.written);
        const QString hypothesis = shortened(suspect.heard);
        parts << (written.isEmpty()      ? PredictionTable::tr("lacks %1").arg(hypothesis)
                  : hypothesis.isEmpty() ? PredictionTable::tr("%1 not predicted").arg(written)
                                         : PredictionTable::tr("%1 → %2").arg(written, hypothesis));
    }
    return parts.join(", ");
}

QVariant cellAlignment(ClipColumn column) {
    if (column == ClipColumn::Verdict) {
        return static_cast<int>(Qt::AlignCenter);
    }
    const bool isNumber = column >= ClipColumn::Wer && column <= ClipColumn::Seconds;
    return static_cast<int>(Qt::AlignVCenter | (isNumber ? Qt::AlignRight : Qt::AlignLeft));
}

}  // namespace

SharedClips loadSharedClips(const fs::path& predictionsFile) {
    return shareLarge(loadClipSet(predictionsFile));
}

QString verdictTitle(Verdict verdict) {
    const QStringList titles = {PredictionTable::tr("Correct"), PredictionTable::tr("Acceptable"),
                                PredictionTable::tr("Wrong"), PredictionTable::tr("Bad reference"),
                                PredictionTable::tr("Bad audio")};
    return titles[static_cast<int>(verdict)];
}

void PredictionTable::setRows(SharedClips set, std::vector<int> rows, const ClipQuery& query) {
    beginResetModel();
    set_ = std::move(set);
    rows_ = std::move(rows);
    query_ = query;
    endResetModel();
}

int PredictionTable::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int PredictionTable::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(ClipColumn::Verdict) + 1;
}

QVariant PredictionTable::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const ScoredClip& clip = set_->clips[rows_[index.row()]];
    const auto column = static_cast<ClipColumn>(index.column());
    switch (role) {
    case Qt::DisplayRole:
        return cellText(clip, column);
    case Qt::ToolTipRole: {
        const QString tip = cellTip(clip, column);
        return tip.isEmpty() ? tip : plainToolTip(tip);
    }
    case Qt::TextAlignmentRole:
        return cellAlignment(column);
    default:
        return {};
    }
}

QString PredictionTable::cellText(const ScoredClip& clip, ClipColumn column) const {
    switch (column) {
    case ClipColumn::Name:
        return toQString(shortNameOf(ClipKey::of(clip)));
    case ClipColumn::Speaker:
        return shortened(clip.speaker);
    case ClipColumn::Reference:
        return shortened(clip.text);
    case ClipColumn::Predicted:
        return shortened(clip.predictedText);
    case ClipColumn::Greedy:
        return shortened(clip.greedyText.value_or(""));
    case ClipColumn::Suspects:
        return describeSuspects(clip).left(kLongestCellText);
    case ClipColumn::Doubt:
        return clip.doubt ? QString::number(*clip.doubt, 'f', 2) : "–";
    case ClipColumn::Wer:
        return percentText(clip.wordEdits.rate());
    case ClipColumn::Cer:
        return percentText(clip.characterEdits.rate());
    case ClipColumn::Loss:
        return clip.loss ? QString::number(*clip.loss, 'f', 2) : "–";
    case ClipColumn::Confidence:
        return percentText(clip.confidence);
    case ClipColumn::Seconds:
        return QString::number(clip.duration, 'f', 1);
    case ClipColumn::Verdict:
        break;
    }
    const Score score = scores_->of(clip);
    QStringList parts = {score.verdict ? verdictTitle(*score.verdict) : QString(),
                         score.correction.empty() ? QString() : tr("corrected"),
                         score.note.empty() ? QString() : tr("note")};
    parts.removeAll(QString());
    return parts.join(", ");
}

QString PredictionTable::cellTip(const ScoredClip& clip, ClipColumn column) const {
    if (column == ClipColumn::Name) {
        return clip.offset > 0 ? tr("%1, from %2 s").arg(toQString(clip.audio), QString::number(clip.offset))
                               : toQString(clip.audio);
    }
    if (column == ClipColumn::Loss && !clip.loss && viewOf(set_->target).hasWords) {
        return tr("The reference has more letters than the clip has room for.");
    }
    QStringList parts = {cellText(clip, column)};
    if (column == ClipColumn::Verdict) {
        const Score score = scores_->of(clip);
        parts << shortened(score.correction) << shortened(score.note);
    }
    parts.removeAll(QString());
    return dotted(parts);
}

QVariant PredictionTable::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal) {
        return {};
    }
    const auto column = static_cast<ClipColumn>(section);
    if (role == Qt::DisplayRole || role == Qt::AccessibleTextRole) {
        const QString reference = viewOf(set_ ? set_->target : Target::Transcript).referenceTitle;
        const QString hypothesis = set_ && set_->hasGreedyTexts ? tr("Beam") : tr("Prediction");
        const QStringList titles = {tr("Clip"),          tr("Speaker"), reference,  hypothesis,  tr("Greedy"),
                                    tr("Suspect words"), tr("WER"),     tr("CER"),  tr("Doubt"), tr("Loss"),
                                    tr("Confidence"),    tr("Seconds"), tr("Score")};
        const QString arrow = query_.descending ? " ↓" : " ↑";
        return titles.value(section) +
               (column == query_.sortBy && role == Qt::DisplayRole ? arrow : QString());
    }
    if (role == Qt::ToolTipRole) {
        const QMap<ClipColumn, QString> tips = {
            {ClipColumn::Wer, tr("Word errors per word of the reference")},
            {ClipColumn::Cer, tr("Character errors per character of the reference")},
            {ClipColumn::Greedy, tr("The prediction without beam search or language model")},
            {ClipColumn::Suspects, tr("What the reference says, and what the model predicts there")},
            {ClipColumn::Doubt, tr("How strongly the audio speaks against the reference")},
            {ClipColumn::Loss,
             tr("How unlikely the model finds the reference; the highest are often mislabelled")},
            {ClipColumn::Confidence, tr("How sure the model is of its own words")}};
        return tips.value(column);
    }
    return role == Qt::TextAlignmentRole ? cellAlignment(column) : QVariant();
}

}  // namespace wavtune
