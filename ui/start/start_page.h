#pragma once

#include <QWidget>

#include "ui/run/run_session.h"

namespace wavtune {

/// The ways into a run, and the reason when one is refused.
class StartPage : public QWidget {
    Q_OBJECT

public:
    explicit StartPage(RunSession& session);

    void chooseConfig();
    void chooseRunFolder();

private:
    RunSession& session_;
};

}  // namespace wavtune
