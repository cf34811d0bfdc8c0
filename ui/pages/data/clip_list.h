#pragma once

#include <QLabel>
#include <QTableView>

#include "ui/audio/player.h"
#include "ui/pages/data/data_tables.h"

namespace wavtune {

/// Every clip that the run would use. Any row plays.
class ClipList : public QWidget {
    Q_OBJECT

public:
    ClipList();

    void display(std::shared_ptr<const commands::DataPreview> preview);

protected:
    void hideEvent(QHideEvent* event) override;

private:
    void togglePlaying(const QModelIndex& index);
    void stop();
    void showProblem(const QString& problem);

    ClipTable* clips_;
    QTableView* view_;
    QLabel* problem_;
    Player* player_ = nullptr;  ///< made when first needed
    BackgroundJob decoding_;
};

}  // namespace wavtune
