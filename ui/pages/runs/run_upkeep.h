#pragma once

#include <QElapsedTimer>
#include <QMenu>

#include "core/launch/upkeep/run_upkeep.h"
#include "ui/base/background_job.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// A menu that names, frees, forgets or bins the chosen run, and a line with its size and its note.
class RunUpkeep : public QPushButton {
    Q_OBJECT

public:
    RunUpkeep();

    QLabel* details() const { return details_; }
    /// Null if none is chosen.
    void setRun(const train::RunSummary* run);

signals:
    /// Runs `change` in the background. It may throw.
    void changeRequested(const std::function<void()>& change);
    void siblingsRequested(const std::filesystem::path& folder);

private:
    QAction* addItem(const char* objectName, const QString& title, const std::function<void()>& act);
    void display();
    void askForLabel();
    void askToFree();
    void askToBin();
    void confirm(const QString& question, const QString& facts, const QString& verb,
                 const std::function<void()>& change);

    train::RunSummary run_;
    std::optional<launch::RunStock> stock_;
    QElapsedTimer sinceStock_;
    QLabel* details_;
    QAction* show_;
    QAction* free_;
    QAction* forget_;
    QAction* bin_;
    BackgroundJob measuring_;
};

}  // namespace wavtune
