#include "ui/window/host_chooser.h"

#include "core/commands/host/draft_calls.h"
#include "ui/window/host_dialog.h"

namespace wavtune {

HostChooser::HostChooser(ChosenHost& chosen) : chosen_(chosen) {
    setNames(this, "hostChooser", tr("Machine to train on"));
    setToolTip(tr("New runs start on this machine, and its runs are listed"));
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    connect(this, &QComboBox::activated, this, &HostChooser::take);
    connect(&chosen, &ChosenHost::changed, this, &HostChooser::relist);
    addItem(tr("This computer"));
    relist();
}

void HostChooser::relist() {
    const auto display = [this](std::vector<std::string> names) {
        const std::string& own = chosen_.host().name();
        if (!own.empty() && std::ranges::count(names, own) == 0) {
            names.push_back(own);
        }
        clear();
        addItem(tr("This computer"), QString());
        for (const std::string& name : names) {
            addItem(name.c_str(), name.c_str());
        }
        addItem(names.empty() ? tr("Add a server…") : tr("Add or remove a server…"));
        setCurrentIndex(std::max(0, findData(own.c_str())));
    };
    listing_.start(commands::addedHosts, display,
                   [display](const QString& /*causeThatAddingWillShow*/) { display({}); });
}

void HostChooser::take(int row) {
    if (row > 0 && row == count() - 1) {
        relist();
        openDialog({});
        return;
    }
    const commands::Host host(itemData(row).toString().toStdString());
    chosen_.choose(host);
    checking_.cancel();
    if (!host.isLocal()) {
        // The dialog says what is wrong, and offers to install.
        checking_.start([host] { host.call(commands::kSurveyMachine); }, [] {},
                        [this, host](const QString& /*cause*/) { openDialog(host); });
    }
}

void HostChooser::openDialog(const commands::Host& host) {
    auto* dialog = new HostDialog(host, window());
    connect(dialog, &HostDialog::settled, this, [this](const commands::Host& ready) {
        chosen_.choose(ready);
        relist();
    });
    dialog->open();
}

}  // namespace wavtune
