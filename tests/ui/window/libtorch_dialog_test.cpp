#include "ui/window/libtorch_dialog.h"

#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"
#include "tests/ui/setup_driver.h"

namespace wavtune::test {

class RuntimeDialogTest : public QObject {
    Q_OBJECT

private slots:
    void withARuntimeNothingIsAsked() {
        WindowDriver window;
        bool hasGoneOn = false;
        LibTorchDialog::require(&window, [&] { hasGoneOn = true; });
        QVERIFY(!window.findChild<LibTorchDialog*>()->isVisible());
        QTRY_VERIFY(hasGoneOn);
        QTRY_VERIFY(window.findChild<LibTorchDialog*>() == nullptr);
    }

    void withoutOneTheWorkWaitsForAChoice() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_CACHE", scratch / "cache");
        environment.set("WAVTUNE_TORCH_DIR", scratch / "environment");
        environment.set("PIP_INDEX_URL", "file:///");
        WindowDriver window;
        bool hasGoneOn = false;
        LibTorchDialog::require(&window, [&] { hasGoneOn = true; });
        QTRY_VERIFY(window.text("runtimeProblem").contains("holds no PyTorch"));
        QVERIFY(window.text("runtimeQuestion").startsWith("Download PyTorch's libraries for "));
        QVERIFY(!fs::exists(scratch / "cache"));

        window.click("fetchRuntime");
        QTRY_VERIFY(window.text("runtimeProblem").startsWith("cannot fetch torch-"));
        QVERIFY(!hasGoneOn);

        fs::create_directory_symlink(siblingProgram("torch"), scratch / "environment");
        choosePath(window, "chooseRuntime", scratch / "environment");
        QTRY_VERIFY(hasGoneOn);
    }
};

WAVTUNE_TEST_SUITE(RuntimeDialogTest)

}  // namespace wavtune::test

#include "libtorch_dialog_test.moc"
