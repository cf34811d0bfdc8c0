#include "tests/support/suite.h"
#include "tests/ui/setup_driver.h"

namespace wavtune::test {

class RecipeTabTest : public QObject {
    Q_OBJECT

private slots:
    void aDeepSpeedFileIsLaidOverThePresetAndCanBeUndone() {
        const Scratch scratch;
        WindowDriver window;
        dropData(window, writeRecordings(scratch));
        const Options& options = window.newRun().options();
        const Json before = options.saved();
        dropData(window, scratch.write("ds.json", R"({"zero_optimization": {"stage": 2, "overlap_com": true},
            "optimizer": {"type": "AdamW", "params": {"lr": 2e-5}}, "train_micro_batch_size_per_gpu": 3})"));
        QCOMPARE(currentPage(window), "Model");
        QVERIFY(window.text("importNotes").contains("zero_stage 2"));
        QVERIFY(window.text("importWarnings").contains("overlap_comm?"));
        QCOMPARE(options.number("learning_rate"), 2e-5);
        QVERIFY(!options.has("batch_seconds") && options.has("train_file"));
        press(window, "Ctrl+Z");
        QCOMPARE(toLine(options.saved()), toLine(before));

        choosePath(window, "importHfFile", scratch.write("lamb.json", R"({"optimizer": {"type": "Lamb"}})"));
        QTRY_VERIFY(window.text("launchStatus").contains("the optimizer is AdamW"));
        QCOMPARE(toLine(options.saved()), toLine(before));
    }

    void anHfJsonBringsItsRecipeWhichCanBeChanged() {
        const Scratch scratch;
        WindowDriver window;
        writeRecordings(scratch);
        dropData(window, scratch.write("args.json", R"({"train_file": "recordings", "eval_metrics": ["wer"],
            "hidden_dropout": 0.2, "sharded_ddp": "simple", "push_to_hub": true})"));
        const Options& options = window.newRun().options();
        QVERIFY(window.widget<QPushButton>("recipe_ctc")->isChecked());
        QVERIFY(window.text("importNotes").contains("--push_to_hub is not needed"));
        QVERIFY(window.text("recipeDefaults").section("differ", 1).contains("hidden_dropout"));
        QCOMPARE(options.text("zero_stage") + options.text("precision"), "1fp32");

        window.click("recipe_common_voice");
        QCOMPARE(options.number("attention_dropout"), 0.1);
        QVERIFY(!options.has("final_dropout"));
        window.click("recipe_none");
        QCOMPARE(options.text("precision") + options.text("vocab"), "autoauto");
    }
};

WAVTUNE_TEST_SUITE(RecipeTabTest)

}  // namespace wavtune::test

#include "recipe_tab_test.moc"
