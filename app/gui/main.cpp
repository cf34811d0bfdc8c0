#include <string_view>

#include <fmt/core.h>

#include <QApplication>
#include <QFontDatabase>
#include <QLocale>
#include <QSettings>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/folders.h"
#include "core/base/format.h"
#include "ui/base/appearance.h"
#include "ui/state/new_run.h"
#include "ui/window/libtorch_dialog.h"
#include "ui/window/main_window.h"

namespace {

constexpr std::string_view kUsage = R"(Usage: wavtune-gui [RUN_FOLDER | CONFIG.json | DATA | --demo]

  RUN_FOLDER    watch or review a run, also as host:path
  CONFIG.json   start that run
  DATA          set up a run on a folder of recordings, or a CSV, TSV or JSONL manifest
  --demo        start the demo
)";

constexpr const char* kHostSetting = "window/host";

bool hasDisplay() {
    using wavtune::environmentValue;
    return !environmentValue("DISPLAY").empty() || !environmentValue("WAYLAND_DISPLAY").empty() ||
           !environmentValue("QT_QPA_PLATFORM").empty();
}

/// By itself, Qt takes Wayland only on some desktops, and aborts if X11 is not there.
void choosePlatform() {
    if (!wavtune::environmentValue("WAYLAND_DISPLAY").empty()) {
        setenv("QT_QPA_PLATFORM", wavtune::environmentValue("DISPLAY").empty() ? "wayland" : "xcb;wayland",
               /*replace=*/0);
    }
}

/// A package brings its own Qt and ALSA, which must not load the machine's plugins.
void useBundledPlugins(const std::filesystem::path& bundle) {
    unsetenv("QT_PLUGIN_PATH");
    unsetenv("QT_QPA_PLATFORM_PLUGIN_PATH");
    setenv("ALSA_CONFIG_DIR", (bundle / "alsa").c_str(), /*replace=*/1);
    setenv("ALSA_PLUGIN_DIR", (bundle / "alsa-lib").c_str(), /*replace=*/1);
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

    // Nobody watches the terminal that the window was started from.
    setenv("SSH_ASKPASS_REQUIRE", "prefer", /*replace=*/0);
    choosePlatform();
    const std::filesystem::path bundle = wavtune::siblingProgram("window");
    if (std::filesystem::exists(bundle)) {
        useBundledPlugins(bundle);
    }
    const QApplication application(argc, argv);
    for (const std::filesystem::path& font : wavtune::entriesIn(bundle / "fonts")) {
        QFontDatabase::addApplicationFont(font.c_str());
    }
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
    if (const std::string last = QSettings().value(kHostSetting).toString().toStdString();
        wavtune::isHostName(last)) {
        window.chosenHost().choose(wavtune::commands::Host(last));
    }
    QObject::connect(&window.chosenHost(), &wavtune::ChosenHost::changed, &window, [&window] {
        QSettings().setValue(kHostSetting, window.chosenHost().host().name().c_str());
    });
    window.show();
    const bool namesConfig = argument.ends_with(".json");
    if (argument.empty()) {
        window.openRun().reattach(window.chosenHost().host());
    } else if (argument != "--demo" && !namesConfig) {
        window.open(wavtune::commands::resolveAddedHost(argument));
    }
    if (argument == "--demo") {
        window.startDemo();
    } else if (namesConfig) {  // A config that is named here starts at once.
        wavtune::LibTorchDialog::require(&window, [&] { window.openRun().open(argument); });
    }
    return QApplication::exec();
}
