#include "core/commands/ssh/connection.h"
#include "tests/commands/workbench.h"
#include "tests/support/ssh_server.h"

namespace wavtune::test {

/// What the archives and the .deb hold, and the scripts that set up a build.
class BundleTest : public QObject {
    Q_OBJECT

    static Outcome runScript(const char* name, const Arguments& arguments) {
        return runWavtune(arguments, {sourceFolder() / "packaging" / name});
    }

    static fs::path writeScript(const Scratch& scratch, const char* name, const std::string& content) {
        fs::path file = scratch.write(name, "#!/bin/sh\n" + content + '\n');
        fs::permissions(file, fs::perms::owner_all);
        return file;
    }

private slots:
    void theDesktopBundleNeedsNothingOfTheMachinesAndInstallsItselfOnAServer() {
        if (!fs::exists(siblingProgram("wavtune-gui"))) {
            QSKIP("this build has no window");
        }
        const Scratch scratch;
        const Outcome made = runScript("bundle.sh", {siblingProgram(".."), "desktop", scratch / "made"});
        QVERIFY2(made.status == 0, made.err.c_str());
        const fs::path root = scratch / "moved 100% $here";
        fs::rename(scratch / "made", root);
        const Outcome checked = runScript("check-bundle.sh", {root});
        QVERIFY2(checked.status == 0, checked.out.c_str());

        // As on a machine with an older C library.
        const fs::path older = writeScript(scratch, "old/getconf", "echo glibc 2.31").parent_path();
        const Arguments onOlder = {"env", "PATH=" + older.string() + ':' + environmentValue("PATH"),
                                   "LD_DEBUG=libs", "QT_QPA_PLATFORM=offscreen"};
        const Outcome window = runWavtune({root / "bin/wavtune-gui", "--version"}, onOlder);
        VERIFY_CONTAINS(window.out, "wavtune-gui");
        VERIFY_CONTAINS(window.err, "calling init: " + (root / "lib/wavtune/glibc/libc.so.6").string());
        VERIFY_CONTAINS(window.err, "window/lib/libQt6Core.so.6");

        const SshServer server;
        fs::remove(server.program());
        const Outcome added = runWavtune({"hosts", "add", "box", "--yes"}, {root / "bin/wavtune"});
        QVERIFY2(added.status == 0, added.err.c_str());
        QVERIFY(fs::exists(server.home() / kInstalledOnHost / "lib/wavtune/wavtune-worker"));
        QVERIFY(!fs::exists(server.home() / kInstalledOnHost / "lib/wavtune/window"));

        QCOMPARE(runWavtune({root / "add-to-menu"},
                            {"env", "-u", "XDG_DATA_HOME", "HOME=" + scratch.path().string()})
                     .status,
                 0);
        VERIFY_CONTAINS(readFile(scratch / ".local/share/applications/wavtune.desktop", kMiB),
                        "moved 100%% \\\\$here/bin/wavtune-gui");

        // The check can fail.
        fs::remove(root / "lib/wavtune/bundled/libsoxr.so.0");
        writeFileAtomically(root / "lib/wavtune/glibc/version", "glibc 2.17\n");
        const Outcome broken = runScript("check-bundle.sh", {root});
        QCOMPARE(broken.status, 1);
        VERIFY_CONTAINS(broken.out, "needs libsoxr.so.0");
        VERIFY_CONTAINS(broken.out, "and the bundle has 2.17");
    }

    void anOlderSystemIsToldSoBeforeAnythingIsInstalled() {
        const Scratch scratch;
        writeScript(scratch, "bin/getconf", "echo glibc 2.35");
        writeScript(scratch, "bin/apt-get", "exit 1");
        const Outcome outcome =
            runWavtune({"test"}, {"env", "-u", "WAVTUNE_OWN_PACKAGES",
                                  "PATH=" + (scratch / "bin:/usr/bin:/bin").string(),
                                  "WAVTUNE_CACHE=" + (scratch / "cache").string(), sourceFolder() / "run"});
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "use the desktop or the headless archive");
        QVERIFY(!fs::exists(scratch / "cache"));
    }

    void theBuildDoesNotSeeConda() {
        const Scratch conda;
        conda.write("conda-meta/history", "");
        conda.write("bin/python3", "");
        const std::string prefix = conda.path();
        const Outcome outcome = runWavtune(
            {"env"}, {"env", "-i", "PATH=" + prefix + "/bin:/usr/bin:/bin", "CONDA_PREFIX=" + prefix,
                      "CXX=x86_64-conda-linux-gnu-c++", "CMAKE_PREFIX_PATH=" + prefix,
                      "PKG_CONFIG_PATH=/mine", sourceFolder() / "packaging/without-conda.sh"});
        VERIFY_CONTAINS(outcome.out, "PATH=/usr/bin:/bin\n");
        VERIFY_CONTAINS(outcome.out, "PKG_CONFIG_PATH=/mine\n");
        QVERIFY(outcome.out.find("CXX=") == std::string::npos &&
                outcome.out.find("CMAKE_PREFIX_PATH") == std::string::npos);
    }
};

WAVTUNE_TEST_SUITE(BundleTest)

}  // namespace wavtune::test

#include "bundle_test.moc"
