#pragma once

#include <QDialog>
#include <QLabel>
#include <QPushButton>

#include "core/config/options.h"
#include "ui/state/new_run.h"
#include "ui/state/open_run.h"

namespace wavtune {

/// Shows the command that runs an exported config. It deletes itself when it is closed.
class ExportDialog : public QDialog {
    Q_OBJECT

public:
    ExportDialog(const fs::path& file, const config::Options& options, QWidget* parent);
};

/// Below the Data, Model and Devices pages: what would run, or why it cannot, and the ways to run it.
/// A click that comes while the data is still being read takes effect when that is done.
class LaunchBar : public QFrame {
    Q_OBJECT

public:
    enum class Action { None, Start, Queue, Sweep, Export };

    LaunchBar(NewRun& newRun, OpenRun& openRun);

    void request(Action action);
    /// Shows the cause until the next edit or request.
    void refuse(const QString& cause);

signals:
    void sweepStarted();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void refresh();
    void estimateTime();
    QString summary() const;
    void askWhatToTry();
    /// `varied` are the entries of a sweep.
    void launch(Action action, const std::vector<std::string>& varied = {});
    void askWhereToExport();
    void exportConfig(const fs::path& file);

    NewRun& newRun_;
    OpenRun& openRun_;
    Action waiting_ = Action::None;
    QString refusal_;
    bool hasLibTorch_ = false;  ///< it is looked for when it is first needed
    QLabel* status_;
    QLabel* time_;
    QPushButton* export_;
    QPushButton* sweep_;
    QPushButton* queue_;
    QPushButton* start_;
    QPushButton* cancel_;
    ReportingJob launching_;
    BackgroundJob acting_;
    BackgroundJob estimating_;
};

}  // namespace wavtune
