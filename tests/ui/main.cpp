#include <QApplication>

#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/ui/stand_in_trainer.h"
#include "tests/ui/window_driver.h"

int main(int argc, char** argv) {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (!arguments.empty() &&
        (arguments[0] == "train" || arguments[0] == "demo" || arguments[0] == "queue")) {
        return wavtune::test::runStandInTrainer(arguments);
    }
    const wavtune::test::Scratch home;
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qputenv("WAVTUNE_CACHE", (home / "cache").c_str());
    qputenv("XDG_CONFIG_HOME", (home / "config").c_str());
    // No test may reach the machine's own speakers.
    qputenv("ALSA_CONFIG_PATH", home.write("no-sound.conf", wavtune::test::kAlsaWithoutDevices).c_str());
    const QApplication application(argc, argv);
    QApplication::setStyle("Fusion");
    return wavtune::test::runSuites(argc, argv);
}
