#include "ui/pages/review/prediction_table.h"

#include "core/commands/host/mirror.h"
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

QString describeSuspects(const eval::ScoredClip& clip) {
    QStringList parts;
    for (const train::SuspectWords& suspect : clip.suspects) {
        const QString written = shortened(suspect.written);
        const QString hypothesis = shortened(suspect.heard);
        parts << (written.isEmpty()      ? PredictionTable::tr("lacks %1").arg(hypothesis)
                  : hypothesis.isEmpty() ? PredictionTable::tr("%1 not predicted").arg(written)
                                         : PredictionTable::tr("%1 → %2").arg(written, hypothesis));
    }
    return parts.join(", ");
}

QVariant cellAlignment(eval::ClipColumn column) {
    if (column == eval::ClipColumn::Verdict) {
        return static_cast<int>(Qt::AlignCenter);
    }
    const bool isNumber = column >= eval::ClipColumn::Wer && column <= eval::ClipColumn::Seconds;
    return static_cast<int>(Qt::AlignVCenter | (isNumber ? Qt::AlignRight : Qt::AlignLeft));
}

}  // namespace

SharedClips loadSharedClips(const fs::path& predictionsFile) {
    commands::fetchPredictions(predictionsFile);
    return shareLarge(eval::loadClipSet(predictionsFile));
}

QString verdictTitle(eval::Verdict verdict) {
    const QStringList titles = {PredictionTable::tr("Correct"), PredictionTable::tr("Acceptable"),
                                PredictionTable::tr("Wrong"), PredictionTable::tr("Bad reference"),
                                PredictionTable::tr("Bad audio")};
    return titles[static_cast<int>(verdict)];
}

void PredictionTable::setRows(SharedClips set, std::vector<int> rows, const eval::ClipQuery& query) {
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
    return parent.isValid() ? 0 : static_cast<int>(eval::ClipColumn::Verdict) + 1;
}

QVariant PredictionTable::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const eval::ScoredClip& clip = set_->clips[rows_[index.row()]];
    const auto column = static_cast<eval::ClipColumn>(index.column());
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

QString PredictionTable::cellText(const eval::ScoredClip& clip, eval::ClipColumn column) const {
    switch (column) {
    case eval::ClipColumn::Name:
        return toQString(eval::shortNameOf(eval::ClipKey::of(clip)));
    case eval::ClipColumn::Speaker:
        return shortened(clip.speaker);
    case eval::ClipColumn::Reference:
        return shortened(clip.text);
    case eval::ClipColumn::Predicted:
        return shortened(clip.predictedText);
    case eval::ClipColumn::Greedy:
        return shortened(clip.greedyText.value_or(""));
    case eval::ClipColumn::Suspects:
        return describeSuspects(clip).left(kLongestCellText);
    case eval::ClipColumn::Doubt:
        return clip.doubt ? QString::number(*clip.doubt, 'f', 2) : "–";
    case eval::ClipColumn::Wer:
        return percentText(clip.wordEdits.rate());
    case eval::ClipColumn::Cer:
        return percentText(clip.characterEdits.rate());
    case eval::ClipColumn::Loss:
        return clip.loss ? QString::number(*clip.loss, 'f', 2) : "–";
    case eval::ClipColumn::Confidence:
        return percentText(clip.confidence);
    case eval::ClipColumn::Seconds:
        return QString::number(clip.duration, 'f', 1);
    case eval::ClipColumn::Verdict:
        break;
    }
    const eval::Score score = scores_->of(clip);
    QStringList parts = {score.verdict ? verdictTitle(*score.verdict) : QString(),
                         score.correction.empty() ? QString() : tr("corrected"),
                         score.note.empty() ? QString() : tr("note")};
    parts.removeAll(QString());
    return parts.join(", ");
}

QString PredictionTable::cellTip(const eval::ScoredClip& clip, eval::ClipColumn column) const {
    if (column == eval::ClipColumn::Name) {
        return clip.offset > 0 ? tr("%1, from %2 s").arg(toQString(clip.audio), QString::number(clip.offset))
                               : toQString(clip.audio);
    }
    if (column == eval::ClipColumn::Loss && !clip.loss && viewOf(set_->target).hasWords) {
        return tr("The reference has more letters than the clip has room for.");
    }
    QStringList parts = {cellText(clip, column)};
    if (column == eval::ClipColumn::Verdict) {
        const eval::Score score = scores_->of(clip);
        parts << shortened(score.correction) << shortened(score.note);
    }
    parts.removeAll(QString());
    return dotted(parts);
}

QVariant PredictionTable::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal) {
        return {};
    }
    const auto column = static_cast<eval::ClipColumn>(section);
    if (role == Qt::DisplayRole || role == Qt::AccessibleTextRole) {
        const QString reference = viewOf(set_ ? set_->target : config::Target::Transcript).referenceTitle;
        const QString hypothesis = set_ && set_->hasGreedyTexts ? tr("Beam") : tr("Prediction");
        const QStringList titles = {tr("Clip"),          tr("Speaker"), reference,  hypothesis,  tr("Greedy"),
                                    tr("Suspect words"), tr("WER"),     tr("CER"),  tr("Doubt"), tr("Loss"),
                                    tr("Confidence"),    tr("Seconds"), tr("Score")};
        const QString arrow = query_.descending ? " ↓" : " ↑";
        return titles.value(section) +
               (column == query_.sortBy && role == Qt::DisplayRole ? arrow : QString());
    }
    if (role == Qt::ToolTipRole) {
        const QMap<eval::ClipColumn, QString> tips = {
            {eval::ClipColumn::Wer, tr("Word errors per word of the reference")},
            {eval::ClipColumn::Cer, tr("Character errors per character of the reference")},
            {eval::ClipColumn::Greedy, tr("The prediction without beam search or language model")},
            {eval::ClipColumn::Suspects, tr("What the reference says, and what the model predicts there")},
            {eval::ClipColumn::Doubt, tr("How strongly the audio speaks against the reference")},
            {eval::ClipColumn::Loss,
             tr("How unlikely the model finds the reference; the highest are often mislabelled")},
            {eval::ClipColumn::Confidence, tr("How sure the model is of its own words")}};
        return tips.value(column);
    }
    return role == Qt::TextAlignmentRole ? cellAlignment(column) : QVariant();
}

}  // namespace wavtune
