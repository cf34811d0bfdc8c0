#pragma once

#include "tests/support/ssh_server.h"
#include "tests/ui/setup_driver.h"

namespace wavtune::test {

/// Through the side bar and its dialog. Throws unless the window ends up on the server.
inline void addServer(WindowDriver& window) {
    if (!QTest::qWaitFor([&] { return window.widget<QComboBox>("hostChooser")->count() > 1; })) {
        throw std::runtime_error("the servers are not listed");
    }
    pick(window, "hostChooser", "Add a server…");
    QTest::keyClicks(window.widget("hostName"), SshServer::kName);
    window.click("connectHost");
    if (!QTest::qWaitFor([&] { return window.findChild<QWidget*>("hostName") == nullptr; }, 60'000)) {
        throw std::runtime_error("the server was not added: " + window.text("hostMessage").toStdString());
    }
    window.activateWindow();
}

}  // namespace wavtune::test
