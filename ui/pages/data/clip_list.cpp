#include "ui/pages/data/clip_list.h"

#include <QHeaderView>
#include <QScrollBar>
#include <QShortcut>

#include "ui/widgets/controls.h"
#include "ui/widgets/text_table.h"

namespace wavtune {

ClipList::ClipList()
    : clips_(new ClipTable(this)),
      view_(textTable("dataClips", tr("Clips"))),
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
    layout->addWidget(view_, 1);
    layout->addWidget(problem_);

    connect(view_, &QTableView::clicked, this, [this](const QModelIndex& index) {
        if (index.column() == ClipTable::Recording) {
            togglePlaying(index);
        }
    });
    connect(view_, &QTableView::doubleClicked, this, [this](const QModelIndex& index) {
        if (index.column() != ClipTable::Recording) {
            togglePlaying(index);
        }
    });
    const auto playCurrent = [this] { togglePlaying(view_->currentIndex()); };
    new QShortcut(Qt::Key_Space, view_, this, playCurrent, Qt::WidgetShortcut);
}

void ClipList::display(std::shared_ptr<const commands::DataPreview> preview) {
    stop();
    const int row = view_->currentIndex().row();
    const int scrolled = view_->verticalScrollBar()->value();
    clips_->display(std::move(preview));
    view_->setCurrentIndex(clips_->index(row, ClipTable::Recording));
    view_->verticalScrollBar()->setValue(scrolled);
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
    decoding_.start([clip = clips_->clip(index.row())] { return data::decodeClip(clip); },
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
