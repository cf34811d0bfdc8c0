#include "ui/review/prediction_table.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "ui/base/widgets.h"

namespace wavtune {
namespace {

std::string_view audioFileName(const Prediction& clip) {
    return std::string_view(clip.audio).substr(clip.audio.rfind('/') + 1);
}

QString cellText(const ScoredClip& clip, int column) {
    switch (column) {
    case PredictionTable::Name:
        return toQString(audioFileName(clip));
    case PredictionTable::Reference:
        return QString::fromStdString(clip.text);
    case PredictionTable::Predicted:
        return QString::fromStdString(clip.predictedText);
    case PredictionTable::Wer:
        return percentText(clip.wordEdits.rate());
    case PredictionTable::Cer:
        return percentText(clip.characterEdits.rate());
    default:
        return QString::number(clip.duration, 'f', 1);
    }
}

bool sortsBefore(const ScoredClip& a, const ScoredClip& b, int column) {
    const auto rates = [](const EditCounts& first, const EditCounts& second) {
        return std::pair(first.rate(), second.rate());
    };
    switch (column) {
    case PredictionTable::Name:
        return audioFileName(a) < audioFileName(b);
    case PredictionTable::Reference:
        return a.text < b.text;
    case PredictionTable::Predicted:
        return a.predictedText < b.predictedText;
    case PredictionTable::Wer:
        return rates(a.wordEdits, a.characterEdits) < rates(b.wordEdits, b.characterEdits);
    case PredictionTable::Cer:
        return rates(a.characterEdits, a.wordEdits) < rates(b.characterEdits, b.wordEdits);
    default:
        return a.duration < b.duration;
    }
}

QVariant cellAlignment(int column) {
    return static_cast<int>(Qt::AlignVCenter |
                            (column >= PredictionTable::Wer ? Qt::AlignRight : Qt::AlignLeft));
}

/// The first evaluation only adds to a later one, which is still worth showing if that file is gone.
std::vector<Prediction> predictionsIfReadable(const fs::path& file) {
    try {
        return file.empty() ? std::vector<Prediction>() : readPredictions(file);
    } catch (const InputError&) {
        return {};
    }
}

}  // namespace

std::vector<ScoredClip> loadScoredClips(const fs::path& file, const fs::path& beforeTraining) {
    std::vector<ScoredClip> clips;
    for (Prediction& prediction : readPredictions(file)) {
        const EditCounts words = countWordEdits(prediction.text, prediction.predictedText);
        const EditCounts characters = countCharacterEdits(prediction.text, prediction.predictedText);
        clips.push_back({std::move(prediction), words, characters});
    }
    // Every evaluation of a run lists its clips in the same order.
    const std::vector<Prediction> before = predictionsIfReadable(beforeTraining);
    for (size_t i = 0; i < std::min(before.size(), clips.size()); ++i) {
        if (clips[i].isSameAudio(before[i])) {
            clips[i].predictedBefore = before[i].predictedText;
        }
    }
    return clips;
}

void PredictionTable::setClips(std::vector<ScoredClip> clips) {
    beginResetModel();
    clips_ = std::move(clips);
    arrange();
    endResetModel();
}

QString PredictionTable::totals() const {
    EditCounts words;
    EditCounts characters;
    for (const ScoredClip& clip : clips_) {
        words += clip.wordEdits;
        characters += clip.characterEdits;
    }
    return dotted({clips_.size() == 1 ? tr("1 clip") : tr("%1 clips").arg(clips_.size()),
                   tr("WER %1").arg(percentText(words.rate())),
                   tr("CER %1").arg(percentText(characters.rate())),
                   tr("words: %1 substituted, %2 deleted, %3 inserted")
                       .arg(words.substitutions)
                       .arg(words.deletions)
                       .arg(words.insertions)});
}

int PredictionTable::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(order_.size());
}

int PredictionTable::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : ColumnCount;
}

QVariant PredictionTable::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const ScoredClip& clip = clipAt(index.row());
    switch (role) {
    case Qt::DisplayRole:
        return cellText(clip, index.column());
    case Qt::ToolTipRole:
        return plainToolTip(index.column() == Name ? toQString(clip.audio) : cellText(clip, index.column()));
    case Qt::TextAlignmentRole:
        return cellAlignment(index.column());
    default:
        return {};
    }
}

QVariant PredictionTable::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal) {
        return {};
    }
    if (role == Qt::DisplayRole) {
        const QStringList titles = {tr("Clip"), tr("Reference"), tr("Prediction"),
                                    tr("WER"),  tr("CER"),       tr("Seconds")};
        const QString arrow = sortOrder_ == Qt::AscendingOrder ? " ↑" : " ↓";
        return section == sortColumn_ ? titles.value(section) + arrow : titles.value(section);
    }
    if (role == Qt::ToolTipRole && (section == Wer || section == Cer)) {
        return section == Wer ? tr("Word errors per word of the reference")
                              : tr("Character errors per character of the reference");
    }
    return role == Qt::TextAlignmentRole ? cellAlignment(section) : QVariant();
}

void PredictionTable::sort(int column, Qt::SortOrder order) {
    emit layoutAboutToBeChanged();
    sortColumn_ = column;
    sortOrder_ = order;
    const std::vector<int> oldOrder = order_;
    arrange();
    const QModelIndexList held = persistentIndexList();
    QModelIndexList moved;
    for (const QModelIndex& cell : held) {
        const auto row = std::ranges::find(order_, oldOrder[cell.row()]) - order_.begin();
        moved << index(static_cast<int>(row), cell.column());
    }
    changePersistentIndexList(held, moved);
    emit layoutChanged();
    emit headerDataChanged(Qt::Horizontal, 0, ColumnCount - 1);
}

void PredictionTable::arrange() {
    order_.resize(clips_.size());
    std::iota(order_.begin(), order_.end(), 0);
    const bool rises = sortOrder_ == Qt::AscendingOrder;
    std::ranges::stable_sort(order_, [&](int a, int b) {
        return sortsBefore(clips_[rises ? a : b], clips_[rises ? b : a], sortColumn_);
    });
}

}  // namespace wavtune
