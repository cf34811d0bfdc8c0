#include <string_view>

#include <fmt/core.h>

#include <QApplication>
#include <QLocale>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/format.h"
#include "ui/base/appearance.h"
#include "ui/state/new_run.h"
#include "ui/window/libtorch_dialog.h"
#include "ui/window/main_window.h"

namespace {

constexpr std::string_view kUsage = R"(Usage: wavtune-gui [RUN_FOLDER | CONFIG.json | DATA | --demo]

  RUN_FOLDER    watch or review a run
  CONFIG.json   start that run
  DATA          set up a run on a folder of recordings, or a CSV, TSV or JSONL manifest
  --demo        start the demo
)";

bool hasDisplay() {
    using wavtune::environmentValue;
    return !environmentValue("DISPLAY").empty() || !environmentValue("WAYLAND_DISPLAY").empty() ||
           !environmentValue("QT_QPA_PLATFORM").empty();
}

int refuse(const std::string& cause) {
    fmt::print(stderr, "error: {}\n", wavtune::printable(cause));
    return wavtune::kExitBadInput;
}

}  // namespace

int main(int argc, char** argv) {
    const std::string argument = argc > 1 ? argv[1] : "";
    if (argument == "--help" || argument == "-h") {
        fmt::print("{}", kUsage);
        return 0;
    }
    if (argument == "--version") {
        fmt::print("wavtune-gui {}\n", WAVTUNE_VERSION);
        return 0;
    }
    if (argc > 2 || (argument.starts_with('-') && argument != "--demo")) {
        return refuse("wavtune-gui takes one run folder, config or dataset, or --demo");
    }
    if (!hasDisplay()) {
        return refuse("there is no display to open a window on; `wavtune train` works in a terminal");
    }

    const QApplication application(argc, argv);
    QApplication::setApplicationName("wavtune");
    QApplication::setOrganizationName("wavtune");
    QApplication::setDesktopFileName("wavtune");
    QApplication::setStyle("Fusion");
    wavtune::installTranslations(QLocale(), QApplication::instance());
    wavtune::MainWindow window(wavtune::siblingProgram("wavtune"));
    // Without an address, asking for the bus would launch one.
    if (!wavtune::environmentValue("DBUS_SESSION_BUS_ADDRESS").empty()) {
        window.appearance().followDesktop(QDBusConnection::sessionBus());
    }
    window.newRun().keepIn(wavtune::stateFolder() / "draft.json");
    window.show();
    const bool namesConfig = argument.ends_with(".json");
    if (argument.empty()) {
        window.openRun().reattach();
    } else if (argument != "--demo" && !namesConfig) {
        window.open(argument);
    }
    wavtune::LibTorchDialog::require(&window, [&] {
        if (argument == "--demo") {
            window.openRun().startDemo();
        } else if (namesConfig) {
            window.openRun().open(argument);  // A config that is named here starts at once.
        }
    });
    return QApplication::exec();
}
