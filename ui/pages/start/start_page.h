#pragma once

#include <QLabel>

namespace wavtune {

/// Starts, imports or opens a run, and shows why if that is refused.
class StartPage : public QWidget {
    Q_OBJECT

public:
    StartPage();

    /// An empty cause clears the message.
    void showRefusal(const QString& cause);

signals:
    void newRunRequested();
    void demoRequested();
    void openRequested();
    void importRequested();
    void runChosen(const QString& folder);

private:
    QLabel* refusal_;
};

}  // namespace wavtune
