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

void UtteranceTable::open(const eval::Archive& archive, const eval::Recording& recording) {
    // The same recording stays in view while its new draft is read.
    if (recording.id == open_.recording.id && archive.root() == archive_.root()) {
        save();
    } else {
        close();
    }
    archive_ = archive;
    opening_.start(
        [archive, recording, unwritten = unwritten_] {
            eval::OpenRecording open = archive.open(recording);
            for (const UnsavedEdit& held : *unwritten) {
                if (held.recording.id == recording.id) {
                    eval::applyEdit(held.edit, open.transcript.utterances);
                }
            }
            return open;
        },
        [this, editsBefore = editCount_](eval::OpenRecording read) {
            editCount_ == editsBefore ? show(std::move(read)) : open(archive_, read.recording);
        },
        [this](const QString& cause) { emit unreadable(cause); });
}

void UtteranceTable::close() {
    save();
    opening_.cancel();
    show({});
}

void UtteranceTable::show(eval::OpenRecording recording) {
    beginResetModel();
    open_ = std::move(recording);
    rows_ = static_cast<int>(utterances().size());
    undo_.clear();
    redo_.clear();
    beforeTyping_.reset();
    endResetModel();
}

int UtteranceTable::rowAt(double seconds) const {
    const auto found = std::ranges::upper_bound(utterances(), seconds, {}, &eval::Utterance::end);
    return std::min(static_cast<int>(found - utterances().begin()), rows_ - 1);
}

std::string UtteranceTable::predictionFor(int row) const {
    const eval::Utterance& own = utterances().at(row);
    eval::Utterance heard;
    for (const eval::Utterance& drafted : open_.draft.utterances) {
        std::ranges::copy_if(drafted.words, std::back_inserter(heard.words),
                             [&own](const speech::Word& word) {
                                 const double middle = (word.start + word.end) / 2;
                                 return middle >= own.start && middle <= own.end;
                             });
    }
    return heard.text();
}

UtteranceTable::Step UtteranceTable::apply(const Step& step) {
    Step undoing;
    for (const eval::TranscriptEdit& edit : step) {
        undoing.push_back(eval::applyEdit(edit, open_.transcript.utterances));
        // Each key of a correction rewrites the same line, and only the last need be kept.
        if (!untaken_.empty() && untaken_.back().recording.id == open_.recording.id &&
            untaken_.back().edit.start == edit.start && untaken_.back().edit.end == edit.end) {
            untaken_.pop_back();
        }
        untaken_.push_back({archive_, open_.recording, edit});
    }
    std::ranges::reverse(undoing);
    ++editCount_;

    if (const auto rows = static_cast<int>(utterances().size()); rows > rows_) {
        beginInsertRows({}, rows_, rows - 1);
        rows_ = rows;
        endInsertRows();
    } else if (rows < rows_) {
        beginRemoveRows({}, rows, rows_ - 1);
        rows_ = rows;
        endRemoveRows();
    }
    if (rows_ > 0) {
        emit dataChanged(index(0, Start), index(rows_ - 1, State));
    }
    if (!savingDelay_.isActive()) {
        savingDelay_.start(kTypingSaveMilliseconds);
    }
    emit saving();
    return undoing;
}

void UtteranceTable::edit(const std::vector<eval::TranscriptEdit>& edits) {
    if (!edits.empty()) {
        redo_ = {edits};
        redo();
    }
}

void UtteranceTable::travel(std::vector<Step>& from, std::vector<Step>& to) {
    if (from.empty()) {
        return;
    }
    beforeTyping_.reset();
    const Step step = std::move(from.back());
    from.pop_back();
    to.push_back(apply(step));
    const eval::TranscriptEdit& first = step.front();
    emit edited(first.utterances.empty() ? first.start : first.utterances.front().start);
}

void UtteranceTable::type(int row, const QString& text) {
    const eval::Utterance& current = utterances().at(row);
    if (!beforeTyping_ || beforeTyping_->start != current.start) {
        beforeTyping_ = current;
        undo_.push_back({eval::editTo(current)});
        redo_.clear();
    }
    // A line that is back at what it was, or at what the model wrote, has not been checked by that.
    eval::Utterance typed = *beforeTyping_;
    if (const std::string words = text.simplified().toStdString(); words != typed.text()) {
        typed = eval::realigned(typed, words, open_.draft.frames, open_.vocabulary);
        typed.author = words == predictionFor(row) ? eval::Author::Model : eval::Author::Person;
    }
    apply({eval::editTo(typed)});
}

void UtteranceTable::save() {
    savingDelay_.stop();
    if (untaken_.empty() && !hasFailed_) {
        return;
    }
    saving_.add(
        [taken = std::exchange(untaken_, {}), unwritten = unwritten_] {
            unwritten->insert(unwritten->end(), taken.begin(), taken.end());
            // One write for each run of edits to the same recording.
            while (!unwritten->empty()) {
                const UnsavedEdit& first = unwritten->front();
                const auto end = std::ranges::find_if(*unwritten, [&first](const UnsavedEdit& other) {
                    return other.recording.id != first.recording.id ||
                           other.archive.root() != first.archive.root();
                });
                Step edits;
                std::transform(unwritten->begin(), end, std::back_inserter(edits),
                               std::mem_fn(&UnsavedEdit::edit));
                first.archive.save(first.recording, edits);
                unwritten->erase(unwritten->begin(), end);
            }
        },
        [this] {
            hasFailed_ = false;
            if (untaken_.empty()) {
                emit saved({});
            }
        },
        [this](const QString& cause) {
            hasFailed_ = true;
            savingDelay_.start(kSaveRetryMilliseconds);
            emit saved(cause);
        });
}

void UtteranceTable::afterSaving(const std::function<void()>& then) {
    save();
    saving_.add([] {}, then, [](const QString& /*cause*/) {});
}

int UtteranceTable::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : rows_;
}

int UtteranceTable::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : Count;
}

QVariant UtteranceTable::data(const QModelIndex& index, int role) const {
    if (!index.isValid() || index.row() >= std::ssize(utterances())) {
        return {};
    }
    const eval::Utterance& line = utterances()[index.row()];
    if (role == Qt::ForegroundRole && index.column() != Text) {
        const Theme theme = Theme::current();
        if (index.column() == State &&
            (line.isChecked() || eval::meanConfidence(line.words) < kDoubtfulConfidence)) {
            return line.isChecked() ? theme.good : theme.warning;
        }
        return theme.muted;
    }
    if (role == Qt::ToolTipRole && line.author == eval::Author::Person) {
        return plainToolTip(
            tr("The model predicted: %1").arg(QString::fromStdString(predictionFor(index.row()))));
    }
    if (role != Qt::DisplayRole) {
        return {};
    }
    switch (index.column()) {
    case Start:
        return fineClockText(line.start);
    case Speaker:
        return QString::fromStdString(line.speaker);
    case Text:
        return QString::fromStdString(line.text());
    default:
        return line.words.empty()                    ? QString()
               : line.author == eval::Author::Person ? tr("Corrected")
               : line.isChecked()                    ? tr("Checked")
                                                     : percentText(eval::meanConfidence(line.words));
    }
}

QVariant UtteranceTable::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole) {
        return {};
    }
    return QStringList{tr("Start"), tr("Speaker"), tr("Text"), tr("Confidence")}.value(section);
}

}  // namespace wavtune
