#include "ui/window/libtorch_dialog.h"

#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"
#include "tests/ui/setup_driver.h"

namespace wavtune::test {

class LibTorchDialogTest : public QObject {
    Q_OBJECT

private slots:
    void withLibTorchNothingIsAsked() {
        WindowDriver window;
        bool hasGoneOn = false;
        LibTorchDialog::require(&window, [&] { hasGoneOn = true; });
        QVERIFY(!window.findChild<LibTorchDialog*>()->isVisible());
        QTRY_VERIFY(hasGoneOn);
        QTRY_VERIFY(window.findChild<LibTorchDialog*>() == nullptr);
    }

    void withoutItTheWorkWaitsForAChoice() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_CACHE", scratch / "cache");
        environment.set("WAVTUNE_TORCH_DIR", scratch / "environment");
        environment.set("PIP_INDEX_URL", "file:///");
        WindowDriver window;
        bool hasGoneOn = false;
        LibTorchDialog::require(&window, [&] { hasGoneOn = true; });
        QTRY_VERIFY(window.text("libTorchProblem").contains("holds no PyTorch"));
        QVERIFY(window.text("libTorchQuestion").startsWith("Download PyTorch's libraries for "));
        QVERIFY(!fs::exists(scratch / "cache"));

        window.click("fetchLibTorch");
        QTRY_VERIFY(window.text("libTorchProblem").startsWith("cannot fetch torch-"));
        QVERIFY(!hasGoneOn);

        fs::create_directory_symlink(siblingProgram("torch"), scratch / "environment");
        choosePath(window, "chooseLibTorch", scratch / "environment");
        QTRY_VERIFY(hasGoneOn);
    }
};

WAVTUNE_TEST_SUITE(LibTorchDialogTest)

}  // namespace wavtune::test

#include "libtorch_dialog_test.moc"
