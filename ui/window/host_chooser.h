#pragma once

#include <QComboBox>

#include "ui/base/background_job.h"
#include "ui/state/chosen_host.h"

namespace wavtune {

/// In the side bar: this computer, each server that has been added, and a way to add one.
class HostChooser : public QComboBox {
    Q_OBJECT

public:
    explicit HostChooser(ChosenHost& chosen);

private:
    void relist();
    void take(int row);
    void openDialog(const commands::Host& host);

    ChosenHost& chosen_;
    BackgroundJob listing_;
    BackgroundJob checking_;
};

}  // namespace wavtune
