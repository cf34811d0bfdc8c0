#include "ui/pages/transcribe/utterance_table.h"

#include "ui/base/text.h"
#include "ui/base/theme.h"

namespace wavtune {
namespace {

constexpr int kTypingSaveMilliseconds = 500;
constexpr int kSaveRetryMilliseconds = 3000;
/// An utterance with a lower confidence is likely to hold an error.
constexpr double kDoubtfulConfidence = 0.9;

}  // namespace

UtteranceTable::UtteranceTable(QObject* parent) : QAbstractTableModel(parent) {
    diskThread_.setMaxThreadCount(1);
    savingDelay_.setSingleShot(true);
    connect(&savingDelay_, &QTimer::timeout, this, &UtteranceTable::save);
}

UtteranceTable::~UtteranceTable() {
    save();
    diskThread_.waitForDone();
}

void UtteranceTable::open(const fs::path& folder) {
    close();
    opening_.start([folder] { return eval::loadTranscript(folder); },
                   [this, folder](eval::KeptTranscript kept) {
                       if (const auto typed = unsaved_.find(folder); typed != unsaved_.end()) {
                           for (const auto& [row, text] : typed->second) {
                               kept.corrections[row] = text;
                           }
                       }
                       show(std::move(kept));
                   },
                   [this](const QString& cause) { emit unreadable(cause); });
}

void UtteranceTable::close() {
    save();
    opening_.cancel();
    show(std::nullopt);
}

void UtteranceTable::show(std::optional<eval::KeptTranscript> transcript) {
    beginResetModel();
    transcript_ = std::move(transcript);
    endResetModel();
}

void UtteranceTable::correct(int row, const QString& text) {
    if (!transcript_) {
        return;
    }
    const std::string typed = text.simplified().toStdString();
    transcript_->corrections[row] = typed;
    unsaved_[transcript_->entry.folder][row] = typed;
    if (!savingDelay_.isActive()) {
        savingDelay_.start(kTypingSaveMilliseconds);
    }
    emit dataChanged(index(row, Text), index(row, Confidence));
}

void UtteranceTable::save() {
    if (unsaved_.empty()) {
        return;
    }
    // A later save may cancel this one or drop its result, so rows stay unsaved until a save is confirmed.
    saving_.start(
        [written = unsaved_] {
            std::exception_ptr failure;
            for (const auto& [folder, corrections] : written) {
                try {
                    eval::saveCorrections(folder, corrections);
                } catch (const std::exception&) {
                    failure = std::current_exception();  // The other transcripts must still be saved.
                }
            }
            if (failure) {
                std::rethrow_exception(failure);
            }
            return written;
        },
        [this](const Unsaved& written) {
            for (const auto& [folder, corrections] : written) {
                std::erase_if(unsaved_[folder], [&done = corrections](const auto& typed) {
                    return done.contains(typed.first) && done.at(typed.first) == typed.second;
                });
            }
            std::erase_if(unsaved_, [](const auto& typed) { return typed.second.empty(); });
            if (unsaved_.empty()) {
                emit saved({});
            }
        },
        [this](const QString& cause) {
            savingDelay_.start(kSaveRetryMilliseconds);
            emit saved(cause);
        });
}

int UtteranceTable::rowCount(const QModelIndex& parent) const {
    return transcript_ && !parent.isValid() ? static_cast<int>(transcript_->heard.size()) : 0;
}

int UtteranceTable::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : Count;
}

QVariant UtteranceTable::data(const QModelIndex& index, int role) const {
    if (!transcript_ || !index.isValid()) {
        return {};
    }
    const eval::Utterance& hypothesis = transcript_->heard.at(index.row());
    const bool isCorrected = transcript_->isCorrected(index.row());
    if (role == Qt::ForegroundRole && index.column() != Text) {
        const Theme theme = Theme::current();
        if (index.column() == Confidence &&
            (isCorrected || eval::meanConfidence(hypothesis.words) < kDoubtfulConfidence)) {
            return isCorrected ? theme.good : theme.warning;
        }
        return theme.muted;
    }
    if (role == Qt::ToolTipRole && isCorrected) {
        return plainToolTip(tr("The model predicted: %1").arg(QString::fromStdString(hypothesis.text())));
    }
    if (role != Qt::DisplayRole) {
        return {};
    }
    switch (index.column()) {
    case Start:
        return clockText(hypothesis.start);
    case Text:
        return QString::fromStdString(isCorrected ? transcript_->corrections.at(index.row())
                                                  : hypothesis.text());
    default:
        return isCorrected ? tr("Corrected") : percentText(eval::meanConfidence(hypothesis.words));
    }
}

QVariant UtteranceTable::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole) {
        return {};
    }
    return QStringList{tr("Start"), tr("Text"), tr("Confidence")}.value(section);
}

}  // namespace wavtune
