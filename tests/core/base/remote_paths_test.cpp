#include "core/base/remote_paths.h"

#include <QRandomGenerator>

#include "tests/support/suite.h"

namespace wavtune::test {

class RemotePathsTest : public QObject {
    Q_OBJECT

private slots:
    void aPathComesBackFromItsMirror() {
        for (const auto& [typed, shown] : {std::pair("box:/data/a b", "box:/data/a b"),
                                           {"me@box.org:runs/x/", "me@box.org:~/runs/x"},
                                           {"box:~/x", "box:~/x"},
                                           {"box:", "box:~/"},
                                           {"box:/", "box:/"},
                                           {"box:/a:b/../c", "box:/c"}}) {
            QCOMPARE(shownPath(RemotePath::parse(typed).value().mirror()), shown);
        }
        for (const char* local : {"./box:x", "/a/box:x", "-oProxyCommand=x:y", "me@-x:y", "..:x", "a b:x",
                                  "https://x", "C:/data", "plain", ":x"}) {
            QVERIFY2(!RemotePath::parse(local), local);
        }
        VERIFY_CONTAINS(inputErrorOf([] { RemotePath::parse("box:../x"); }), "give the whole path");
        QVERIFY(!RemotePath::behind("/srv/hosts/box/x"));
    }

    void noPathLeadsOutOfItsHostsMirror() {
        const std::array<std::string, 9> parts = {
            "/", "..", ".", "a", "~", "//", "../", std::string(1, '\0'), "hosts"};
        const std::string root = RemotePath{"box", "/"}.mirror();
        QRandomGenerator random(1);
        for (int trial = 0; trial < 5000; ++trial) {
            std::string path;
            for (int count = random.bounded(12); count > 0; --count) {
                path += parts.at(random.bounded(static_cast<int>(parts.size())));
            }
            const std::string opened = fs::path(RemotePath{"box", path}.mirror().c_str()).lexically_normal();
            QVERIFY2(opened == root || opened.starts_with(root + '/'), opened.c_str());
        }
    }
};

WAVTUNE_TEST_SUITE(RemotePathsTest)

}  // namespace wavtune::test

#include "remote_paths_test.moc"
