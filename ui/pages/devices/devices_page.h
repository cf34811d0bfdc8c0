#pragma once

#include <QGridLayout>
#include <QLabel>
#include <QSpinBox>

#include "ui/state/new_run.h"
#include "ui/widgets/choice_button.h"

namespace wavtune {

class GpuCard;

/// Chooses the GPUs or CPU ranks, and shows the batch size and the memory plan on them.
class DevicesPage : public QWidget {
    Q_OBJECT

public:
    explicit DevicesPage(NewRun& newRun);

private:
    QHBoxLayout* makeCpuRow();
    QWidget* makeUpdateCard();
    void chooseAutomatically();
    void chooseTickedGpus();
    void chooseCpuRanks(int worldSize);
    void refresh();
    void showGpus();
    void showUpdateSize();

    NewRun& newRun_;
    ChoiceButton* automatic_;
    ChoiceButton* cpu_;
    QSpinBox* cpuRanks_;
    QLabel* problem_;
    QLabel* noGpu_;
    QGridLayout* gpuGrid_;
    std::vector<GpuCard*> gpus_;
    QLabel* perUpdate_;
    QLabel* updates_;
};

}  // namespace wavtune
