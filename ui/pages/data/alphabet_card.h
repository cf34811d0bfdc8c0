#pragma once

#include <QListWidget>

#include "core/commands/draft/data_preview.h"
#include "ui/state/draft_options.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// The characters of the training text with their counts. A click, or Space, ignores one or brings it back.
class AlphabetCard : public Card {
    Q_OBJECT

public:
    explicit AlphabetCard(DraftOptions& draft);

    void display(const std::vector<commands::CharacterCount>& alphabet,
                 const std::vector<std::string>& ignored);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void toggle(int row);

    DraftOptions& draft_;
    std::vector<commands::CharacterCount> alphabet_;
    std::vector<std::string> modelsIgnored_;  ///< what applies while the option is empty
    QListWidget* list_;
    QLabel* hint_;
};

}  // namespace wavtune
