#pragma once

#include <QComboBox>
#include <QSpinBox>

#include "ui/state/new_run.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// Plain controls for the few options that most people change.
class SettingsCard : public Card {
    Q_OBJECT

public:
    explicit SettingsCard(NewRun& newRun);

private:
    struct Chooser {
        QComboBox* box;
        const char* option;
        std::vector<Json> values;  ///< of its items
    };

    void addControl(const QString& title, QWidget* control, const QString& objectName);
    void addChooser(const QString& title, const char* option,
                    const std::vector<std::pair<QString, Json>>& items);
    void refresh();

    NewRun& newRun_;
    QGridLayout* grid_;
    QSpinBox* length_;
    std::vector<Chooser> choosers_;
};

}  // namespace wavtune
