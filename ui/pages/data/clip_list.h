#pragma once

#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTableView>

#include "core/commands/ssh/host.h"
#include "core/launch/control/corrections.h"
#include "ui/audio/player.h"
#include "ui/pages/data/data_tables.h"
#include "ui/state/draft_options.h"

namespace wavtune {

/// Every clip that the run would use. Any row plays, and can be corrected or excluded. The corpus stays as it
/// is: the changes go into the draft's `corrections`.
class ClipList : public QWidget {
    Q_OBJECT

public:
    explicit ClipList(DraftOptions& draft);

    /// The machine whose paths the clips have.
    void setHost(const commands::Host& host) { host_ = host; }
    void display(std::shared_ptr<const commands::DataPreview> preview);

    void showClipsWith(const QString& letter);

protected:
    void hideEvent(QHideEvent* event) override;

private:
    QLayout* makeTools();
    void search(bool textOnly);
    void editCurrent();
    void toggleExcluded();
    void save(int row, std::optional<std::string> text);
    void refreshButtons();
    void togglePlaying(const QModelIndex& index);
    void stop();
    void showProblem(const QString& problem);

    DraftOptions& draft_;
    commands::Host host_;
    ClipTable* clips_;
    QTableView* view_;
    QLineEdit* search_;
    QLabel* found_;
    QPushButton* correct_;
    QPushButton* exclude_;
    QPushButton* restore_;
    QLabel* problem_;
    Player* player_ = nullptr;  ///< made when first needed
    BackgroundJob decoding_;
    std::vector<launch::ClipEdit> unsaved_;
    BackgroundJob saving_;
    std::shared_ptr<const commands::DataPreview> waiting_;  ///< held back, as it would close the open editor
};

}  // namespace wavtune
