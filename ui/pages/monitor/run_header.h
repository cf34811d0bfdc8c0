#pragma once

#include <QProgressBar>
#include <QWidget>

#include "ui/state/open_run.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// A run's name, state, progress and error, with the buttons that control it.
class RunHeader : public QWidget {
    Q_OBJECT

public:
    /// `tabs` go at the end of the status line.
    RunHeader(OpenRun& openRun, QWidget* tabs);

signals:
    void reviewRequested();

private:
    void refresh();
    void showProgress();
    QString statusLine() const;
    /// What a finished run's score means, and what to do next.
    QString outcome() const;

    const OpenRun& openRun_;
    QLabel* name_;
    QLabel* state_;
    QLabel* folder_;
    QLabel* status_;
    QLabel* problem_;
    QLabel* outcome_;
    QProgressBar* progress_;
    QPushButton* save_;
    QPushButton* stop_;
    QPushButton* resume_;
    QPushButton* review_;
};

}  // namespace wavtune
