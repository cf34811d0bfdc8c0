#include <QApplication>
#include <QLocale>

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
    qputenv("HOME", home.path().c_str());
    for (const char* elsewhere :
         {"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "HF_HOME", "HF_HUB_CACHE", "HF_TOKEN"}) {
        qunsetenv(elsewhere);
    }
    qputenv("STAND_IN_TEST_PID", QByteArray::number(QApplication::applicationPid()));
    qputenv("HF_HUB_OFFLINE", "1");
    // No test may reach the machine's own speakers.
    qputenv("ALSA_CONFIG_PATH", home.write("no-sound.conf", wavtune::test::kAlsaWithoutDevices).c_str());
    const QApplication application(argc, argv);
    // The one font that the set-up installs, and a wide one, so that what fits does so on every machine.
    QApplication::setFont(QFont("DejaVu Sans", QApplication::font().pointSize()));
    QApplication::setOrganizationName("wavtune");
    QLocale::setDefault(QLocale::English);
    QApplication::setStyle("Fusion");
    return wavtune::test::runSuites(argc, argv);
}
