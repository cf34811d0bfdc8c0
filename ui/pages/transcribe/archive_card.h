#pragma once

#include <QTabWidget>
#include <QTableWidget>

#include "core/eval/archive/suggestions.h"
#include "ui/pages/transcribe/recording_table.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// The two ways through an archive: by recording, and by the lines that are most worth checking.
class ArchiveCard : public Card {
    Q_OBJECT

public:
    explicit ArchiveCard(ArchiveWatch& archive);

    /// Null if there is none.
    const eval::RecordingStatus* chosen() const { return recordings_->at(recordings_->rowOf(chosenId_)); }
    void choose(const std::string& id);

    /// False unless the suggestions are shown, and one is left.
    bool goToNextSuggestion();

signals:
    /// Another recording is chosen, or the chosen one's status has changed.
    void chosenChanged();
    /// A line of the chosen recording.
    void lineChosen(double seconds);
    void trainingRequested();
    void reported(const QString& message, bool isProblem);

private:
    QWidget* makeSuggestions();
    void refresh();
    void suggest();
    void showSuggestions(std::vector<eval::Suggestion> suggestions);

    ArchiveWatch& archive_;
    RecordingTable* recordings_;
    QTabWidget* tabs_;
    QTableView* list_;
    QTableWidget* suggestionList_;
    QLabel* totals_;
    QPushButton* locate_;
    QPushButton* train_;
    std::string chosenId_;
    std::vector<eval::Suggestion> suggestions_;
    ReportingJob suggesting_;
};

}  // namespace wavtune
