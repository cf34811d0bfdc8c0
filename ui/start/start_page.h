#pragma once

#include <QLabel>

namespace wavtune {

/// The ways into a run, and the reason when one is refused.
class StartPage : public QWidget {
    Q_OBJECT

public:
    StartPage();

    /// An empty cause takes the last one away.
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
