#include "ui/pages/data/clip_list.h"

#include <QHeaderView>
#include <QScrollBar>
#include <QShortcut>

#include "core/commands/host/mirror.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text_table.h"

namespace wavtune {

ClipList::ClipList(DraftOptions& draft)
    : draft_(draft),
      clips_(new ClipTable(this)),
      view_(textTable("dataClips", tr("Clips"))),
      search_(new QLineEdit),
      found_(plainLabel("clipsFound", "muted")),
      correct_(namedButton("correctClip", tr("Correct"))),
      exclude_(namedButton("excludeClip", tr("Exclude"))),
      restore_(namedButton("restoreClip", tr("Restore"))),
      problem_(paragraphLabel("dataSoundProblem", "warning")) {
    view_->setModel(clips_);
    view_->setIconSize({14, 14});
    QHeaderView* header = view_->horizontalHeader();
    const int digit = fontMetrics().horizontalAdvance('0');
    for (const auto& [column, digits] : {std::pair(ClipTable::Recording, 28),
                                         {ClipTable::Use, 11},
                                         {ClipTable::Speaker, 11},
                                         {ClipTable::Length, 8}}) {
        header->resizeSection(column, digits * digit);
    }
    header->setSectionResizeMode(ClipTable::Written, QHeaderView::Stretch);
    header->setSectionResizeMode(ClipTable::Trained, QHeaderView::Stretch);
    problem_->hide();
    auto* layout = marginlessLayout<QVBoxLayout>(this);
    layout->setContentsMargins(0, 8, 0, 0);
    layout->addLayout(makeTools());
    layout->addWidget(view_, 1);
    layout->addWidget(problem_);

    connect(view_, &QTableView::clicked, this, [this](const QModelIndex& index) {
        if (index.column() == ClipTable::Recording) {
            togglePlaying(index);
        }
    });
    connect(view_, &QTableView::doubleClicked, this, [this](const QModelIndex& index) {
        if (index.flags().testFlag(Qt::ItemIsEditable)) {
            editCurrent();
        } else if (index.column() != ClipTable::Recording) {
            togglePlaying(index);
        }
    });
    const auto playCurrent = [this] { togglePlaying(view_->currentIndex()); };
    new QShortcut(Qt::Key_Space, view_, this, playCurrent, Qt::WidgetShortcut);
    new QShortcut(
        Qt::Key_F2, view_, this, [this] { editCurrent(); }, Qt::WidgetShortcut);
    new QShortcut(
        Qt::Key_Delete, view_, this, [this] { toggleExcluded(); }, Qt::WidgetShortcut);
    connect(clips_, &ClipTable::corrected, this,
            [this](int row, const QString& text) { save(row, text.toStdString()); });
    connect(view_->selectionModel(), &QItemSelectionModel::currentChanged, this, &ClipList::refreshButtons);
    connect(
        view_->itemDelegate(), &QAbstractItemDelegate::closeEditor, this,
        [this] {
            if (waiting_) {
                display(std::exchange(waiting_, nullptr));
            }
        },
        Qt::QueuedConnection);
    refreshButtons();
}

QLayout* ClipList::makeTools() {
    setNames(search_, "clipSearch", tr("Search the clips"));
    search_->setPlaceholderText(tr("Search transcripts, speakers and files"));
    search_->setClearButtonEnabled(true);
    correct_->setToolTip(tr("Change what the run trains on (F2). Your files stay as they are."));
    exclude_->setToolTip(tr("Leave the clip out of the run (Delete)"));
    restore_->setToolTip(tr("Take the clip as it is in your files"));
    connect(search_, &QLineEdit::textChanged, this, [this] { search(/*textOnly=*/false); });
    connect(correct_, &QPushButton::clicked, this, &ClipList::editCurrent);
    connect(exclude_, &QPushButton::clicked, this, &ClipList::toggleExcluded);
    connect(restore_, &QPushButton::clicked, this,
            [this] { save(view_->currentIndex().row(), std::nullopt); });
    auto* tools = new QHBoxLayout;
    tools->addWidget(search_, 1);
    tools->addWidget(found_, 1);
    for (QPushButton* button : {correct_, exclude_, restore_}) {
        tools->addWidget(button);
    }
    return tools;
}

void ClipList::showClipsWith(const QString& letter) {
    const QSignalBlocker quiet(search_);
    search_->setText(letter);
    search(/*textOnly=*/true);
    view_->setCurrentIndex(clips_->index(0, ClipTable::Recording));
}

void ClipList::search(bool textOnly) {
    stop();
    clips_->search(search_->text(), textOnly);
    refreshButtons();
}

void ClipList::editCurrent() {
    for (const int column : {ClipTable::Written, ClipTable::Trained}) {
        if (const QModelIndex cell = view_->currentIndex().siblingAtColumn(column);
            cell.flags().testFlag(Qt::ItemIsEditable)) {
            view_->setCurrentIndex(cell);
            view_->edit(cell);
        }
    }
}

void ClipList::toggleExcluded() {
    if (const int row = view_->currentIndex().row(); row >= 0) {
        save(row, clips_->entry(row).isExcluded ? std::nullopt : std::optional<std::string>(""));
    }
}

void ClipList::save(int row, std::optional<std::string> text) {
    unsaved_.push_back({clips_->clip(row), std::move(text)});
    saving_.start(
        [file = draft_.options().text("corrections"), edits = unsaved_] {
            return launch::saveEditedCorrections(file, edits);
        },
        [this](const fs::path& file) {
            unsaved_.clear();
            draft_.edit(tr("correction of a clip"),
                        {{"corrections", file.empty() ? Json() : Json(file.native())}});
        },
        [this](const QString& cause) { showProblem(tr("The change is not saved: %1").arg(cause)); });
}

void ClipList::refreshButtons() {
    const int row = view_->currentIndex().row();
    correct_->setEnabled(row >= 0);
    exclude_->setEnabled(row >= 0 && !clips_->entry(row).isExcluded);
    restore_->setEnabled(row >= 0 && clips_->clip(row).isCorrected);
    found_->setText(search_->text().isEmpty() ? QString() : tr("Found: %L1").arg(clips_->rowCount()));
}

void ClipList::display(std::shared_ptr<const commands::DataPreview> preview) {
    if (view_->isPersistentEditorOpen(view_->currentIndex())) {
        waiting_ = std::move(preview);
        return;
    }
    stop();
    const int row = view_->currentIndex().row();
    const int scrolled = view_->verticalScrollBar()->value();
    clips_->display(std::move(preview));
    view_->setCurrentIndex(clips_->index(row, ClipTable::Recording));
    view_->verticalScrollBar()->setValue(scrolled);
    refreshButtons();
}

void ClipList::hideEvent(QHideEvent* /*event*/) {
    stop();
}

void ClipList::togglePlaying(const QModelIndex& index) {
    const bool wasPlaying = clips_->playingRow() == index.row();
    stop();
    if (!index.isValid() || wasPlaying) {
        return;
    }
    if (player_ == nullptr) {
        player_ = new Player(this);
        connect(player_, &Player::changed, this, [this] {
            showProblem(player_->problem());
            if (!player_->isPlaying()) {
                clips_->markPlaying(-1);
            }
        });
    }
    decoding_.start(
        [host = host_, clip = clips_->clip(index.row())] {
            return host.isLocal()
                       ? data::decodeClip(clip)
                       : commands::fetchSound(
                             {.audio = clip.audio, .offset = clip.offset, .duration = clip.duration},
                             host.mirrorOf("/"));
        },
        [this, row = index.row()](std::vector<float> samples) {
            player_->setClip(std::make_shared<const std::vector<float>>(std::move(samples)));
            player_->play();
            clips_->markPlaying(player_->isPlaying() ? row : -1);
        },
        [this](const QString& cause) { showProblem(cause); });
}

void ClipList::stop() {
    decoding_.cancel();
    if (player_ != nullptr) {
        player_->pause();
    }
}

void ClipList::showProblem(const QString& problem) {
    showIfAny(problem_, problem);
}

}  // namespace wavtune
