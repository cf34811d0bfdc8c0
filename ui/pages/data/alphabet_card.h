#pragma once

#include <QListWidget>

#include "core/commands/draft/data_preview.h"
#include "ui/state/draft_options.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// The characters and tags of the training text with their counts. A click on a mark or a tag changes whether
/// it is trained, and one on a letter shows its clips. Space changes any of them.
class AlphabetCard : public Card {
    Q_OBJECT

public:
    explicit AlphabetCard(DraftOptions& draft);

    void display(const commands::DataPreview& preview);

signals:
    void letterChosen(const QString& letter);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void activate(int row);
    void toggle(int row);
    void offerIgnoring();

    DraftOptions& draft_;
    std::vector<commands::AlphabetEntry> alphabet_;
    speech::TextRules savedRules_;
    QListWidget* list_;
    QToolButton* ignore_;
    QLabel* hint_;
};

}  // namespace wavtune
