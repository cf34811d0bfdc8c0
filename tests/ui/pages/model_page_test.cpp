#include <QClipboard>
#include <QProcess>
#include <QScopeGuard>
#include <QSpinBox>

#include "core/config/hf_flags.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"
#include "tests/ui/setup_driver.h"
#include "ui/base/text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/option_field.h"

namespace wavtune::test {

class ModelPageTest : public QObject {
    Q_OBJECT

    static bool isChecked(const WindowDriver& window, const QString& button) {
        return window.widget<QAbstractButton>(button)->isChecked();
    }

private slots:
    void theUsualSettingsHavePlainControlsThatMessagesName() {
        WindowDriver window;
        window.goTo("Model");
        const Options& options = window.newRun().options();
        pick(window, "plain_text_case", "UPPER CASE");
        pick(window, "plain_keep_punctuation", "Learn to write it");
        pick(window, "plain_precision", "Full (fp32)");
        window.widget<QSpinBox>("plain_max_steps")->setValue(1234);
        QVERIFY(options.text("text_case") == "upper" && options.flag("keep_punctuation") &&
                options.text("precision") == "fp32");
        QCOMPARE(options.integer("max_steps"), 1234);
        window.newRun().draft().set("text_case", "keep");
        QCOMPARE(window.widget<QComboBox>("plain_text_case")->currentText(), "Mixed, as written");

        QCOMPARE(withControlsNamed("raise --max_steps (or --seed), see `wavtune plan --seed 1`; a--seed "
                                   "--mine. To go on: wavtune train --seed 1"),
                 "raise “Length of training” (Model page) (or “seed” (All options)), see `wavtune plan "
                 "--seed 1`; a--seed --mine. To go on: wavtune train --seed 1");
    }

    void everyListedModelTakesEveryPreset() {
        const StartingPoints& points = startingPoints();
        QVERIFY(points.findModel(points.modelForGpus) && points.findModel(points.modelForCpus));
        for (const ListedModel& model : points.models) {
            QCOMPARE(ModelConfig(model.config, model.name).hiddenSize, model.isLarge ? 1024 : 768);
            Options options;
            options.set("model_name_or_path", model.name);
            for (const Preset& preset : points.presets) {
                const Json values = points.optionsOf(preset, model.name);
                QCOMPARE(
                    values.size(),
                    points.optionsOf(points.presets.front(), {}).size());  // So none leaves another's behind.
                for (const auto& [name, value] : values.items()) {
                    options.set(name, value);
                }
                QCOMPARE(points.presetOf(options), &preset);
            }
        }
        for (const auto& [hours, name] : {std::pair(0.2, "minutes"), {5, "hours"}, {300, "more"}}) {
            QCOMPARE(points.presetFor("ctc", hours, true).name, name);
            QCOMPARE(points.presetFor("classification", hours, true).name, "classes");
            QCOMPARE(points.presetFor("ctc", hours, false).name, "quick_start");
            QCOMPARE(points.presetFor("ctc", hours, false, points.modelForCpus).name, "quick");
        }
    }

    void aPresetFollowsTheModelsSizeAndAllOfItCanBeUndone() {
        WindowDriver window;
        window.goTo("Model");
        settle(window);
        const Options& options = window.newRun().options();
        QVERIFY(isChecked(window, "model_base-960h") && isChecked(window, "preset_quick"));
        window.click("preset_minutes");
        QCOMPARE(options.number("learning_rate"), 5e-5);
        window.click("model_XLS-R");
        settle(window);
        QCOMPARE(options.number("learning_rate"), 3e-4);
        QVERIFY(isChecked(window, "preset_minutes") && !isChecked(window, "model_base-960h"));

        press(window, "Ctrl+Z");
        press(window, "Ctrl+Z");
        settle(window);
        QVERIFY(isChecked(window, "model_base-960h") && isChecked(window, "preset_quick"));
        press(window, "Ctrl+Shift+Z");
        QCOMPARE(options.integer("max_steps"), 3000);
        window.goTo("Start");
        press(window, "Ctrl+Z");
        QCOMPARE(options.integer("max_steps"), 3000);
    }

    void theQuickStartBringsItsModelAndKeepsItWhenEdited() {
        const Scratch scratch;
        WindowDriver window;
        dropData(window, writeRecordings(scratch));
        window.goTo("Model");
        settle(window);
        const Options& options = window.newRun().options();
        QVERIFY(isChecked(window, "model_w2v-BERT 2.0") && isChecked(window, "preset_quick_start"));
        window.newRun().draft().edit("length", {{"max_steps", 7}});
        settle(window);
        QVERIFY(isChecked(window, "model_w2v-BERT 2.0") && options.has("keep_layers"));
        window.click("preset_minutes");
        QVERIFY(options.flag("add_adapter") && !options.has("keep_layers"));
        window.click("preset_quick_start");
        window.click("model_base-960h");
        settle(window);
        QVERIFY(isChecked(window, "preset_quick") && !options.has("keep_layers"));
        window.click("preset_quick_start");
        QCOMPARE(options.text("model_name_or_path"), "facebook/w2v-bert-2.0");
    }

    void theTaskDecidesWhichPresetsAreOffered() {
        WindowDriver window;
        const auto isOffered = [&](const char* name) {
            return window.findChild<QWidget*>(name)->isVisible();
        };
        window.goTo("Model");
        QVERIFY(isOffered("preset_minutes") && !isOffered("preset_classes"));
        window.goTo("Data");
        QTest::keyClick(window.findChild<QWidget*>("taskChooser"), Qt::Key_Down);
        QCOMPARE(window.newRun().options().text("task"), "classification");
        window.goTo("Model");
        settle(window);
        QVERIFY(isOffered("preset_quick") && isOffered("preset_classes") && !isOffered("preset_minutes"));
    }

    void theFormHasEveryOptionAndFindsThem() {
        WindowDriver window;
        press(window, "Ctrl+,");
        for (const OptionSpec& spec : optionTable()) {
            QCOMPARE(window.findChild<QWidget*>("option_" + QString::fromUtf8(spec.name)) != nullptr,
                     spec.choiceOf.empty() && spec.onlyFor.empty() && !standsForOtherOptions(spec));
        }
        QTest::keyClicks(QApplication::focusWidget(), "--evaluation-strategy");
        QVERIFY(window.shows("option_eval_strategy") && !window.shows("option_seed"));
        pick(window, "option_eval_strategy", "epoch");
        QCOMPARE(window.text("name_eval_strategy"), "eval_strategy ●");
        window.click("reset_eval_strategy");
        QCOMPARE(window.newRun().options().text("eval_strategy"), "auto");
        QCOMPARE(window.text("name_eval_strategy"), "eval_strategy");

        typeInto(window, "optionSearch", "zzz");
        QVERIFY(window.shows("noOptionMatches"));
        typeInto(window, "optionSearch", "");
        QCOMPARE(window.text("remark_num_train_epochs"), "Has no effect while max_steps is set.");
        QTest::keyClick(window.widget("changedOnly"), Qt::Key_Space);
        QVERIFY(window.shows("option_max_steps") && !window.shows("option_seed"));
    }

    void aScheduleThatLacksItsArgumentsBlocksTheStart() {
        const Scratch scratch;
        WindowDriver window;
        dropData(window, writeRecordings(scratch));
        window.newRun().draft().set("lr_scheduler_type", "cosine_with_min_lr");
        settle(window);
        QVERIFY(window.text("launchStatus").contains("min_lr") && !window.widget("startButton")->isEnabled());
    }

    void aBadValueIsExplainedInPlaceAndBlocksTheStart() {
        const Scratch scratch;
        WindowDriver window;
        dropData(window, writeRecordings(scratch));
        press(window, "Ctrl+,");
        typeInto(window, "option_layerdrop", "1.5");
        settle(window);
        QCOMPARE(window.text("option_layerdropFault"), "--layerdrop must be at most 1, not \"1.5\"");
        QCOMPARE(window.widget<QLineEdit>("option_layerdrop")->text(), "1.5");
        QVERIFY(!window.widget("startButton")->isEnabled() && !window.widget("exportButton")->isEnabled());

        typeInto(window, "option_layerdrop", "0.5");
        settle(window);
        QCOMPARE(window.newRun().options().number("layerdrop"), 0.5);
        QVERIFY(!window.shows("option_layerdropFault") && window.widget("startButton")->isEnabled());

        typeInto(window, "option_output_dir", (scratch / "recordings").c_str());
        window.click("startButton");
        QTRY_VERIFY(window.text("launchStatus").contains("is not empty"));
    }

    void anExportIsImportedWithEveryField() {
        const Scratch scratch;
        writeTinyModel(scratch / "model", tinyConfig(ModelStyle::GroupNorm));
        WindowDriver window;
        dropData(window, writeRecordings(scratch));
        drop(window, scratch / "model");
        QTRY_VERIFY(window.text("modelStatus").startsWith("On this machine"));
        press(window, "Ctrl+,");
        typeInto(window, "option_chars_to_ignore", "x \" y");
        typeInto(window, "option_token", "hf_secret");
        typeInto(window, "option_output_dir", (scratch / "run").c_str());
        const Json before = window.newRun().options().saved();
        const fs::path file = scratch / "it's $HOME.json";
        choosePath(window, "exportButton", file);
        QTRY_VERIFY(window.findChild<QDialog*>("exportDialog"));
        window.click("copyCommand");
        window.click("closeExport");

        QProcess shell;
        shell.start("sh",
                    {"-c", R"(wavtune() { printf '%s|' "$@"; }; )" + QApplication::clipboard()->text()});
        QVERIFY(shell.waitForFinished());
        QCOMPARE(shell.readAllStandardOutput().toStdString(), "train|" + file.string() + "|");
        const Json written = readJsonObject(file);
        QCOMPARE(written.value("train_file", "") + ' ' + written.value("devices", ""), "./recordings auto");
        QVERIFY(!written.contains("token"));

        press(window, "Ctrl+N");
        QVERIFY(!window.newRun().data().isChosen());
        dropData(window, file);
        QCOMPARE(toLine(window.newRun().options().saved()), toLine(before));
        QCOMPARE(window.widget<QLineEdit>("option_chars_to_ignore")->text(), "x \" y");
    }

    void aDownloadCanBeCancelledAndTakenUpAgain() {
        const Scratch scratch;
        Json state = {
            {"commit", std::string(40, 'a')},
            {"files", {{"config.json", "{}"}, {"model.safetensors", std::string("\2\0\0\0\0\0\0\0{}", 10)}}},
            {"stall", true}};
        scratch.write("state.json", state.dump());
        QProcess hub;
        hub.start("python3",
                  {(sourceFolder() / "tests/oracle/hub_server.py").c_str(), scratch.path().c_str()});
        const auto endHub = qScopeGuard([&hub] {
            hub.kill();
            hub.waitForFinished();
        });
        QTRY_VERIFY(hub.canReadLine());
        ScopedEnvironment environment;
        environment.set("HF_ENDPOINT", hub.readLine().trimmed().toStdString());
        environment.set("HF_HUB_OFFLINE", std::nullopt);
        environment.set("no_proxy", "*");

        WindowDriver window;
        window.goTo("Model");
        typeInto(window, "otherModel", "owner/model");
        settle(window);
        QVERIFY(window.text("modelStatus").startsWith("Not downloaded"));
        window.click("downloadButton");
        QTRY_VERIFY(fs::exists(scratch / "requests.jsonl"));
        QVERIFY(window.shows("downloadProgress"));
        window.click("downloadButton");
        QVERIFY(!window.shows("downloadProgress"));

        state["stall"] = false;
        scratch.write("state.json", state.dump());
        window.click("downloadButton");
        QTRY_VERIFY2(window.text("modelStatus").startsWith("On this machine: 12 layers"),
                     qPrintable(window.text("modelStatus")));
        QVERIFY(!window.shows("downloadButton"));
    }

    void longWorkShowsItsProgressAndEndsWhenCancelled() {
        ReportingJob job;
        const std::unique_ptr<QWidget> view(progressView("progress", job, "Waiting"));
        const auto hasEnded = std::make_shared<std::atomic<bool>>(false);
        job.start(
            [hasEnded](Reporter& reporter) -> bool {
                const auto note = qScopeGuard([&] { *hasEnded = true; });
                while (true) {
                    reporter.progress({"Downloading weights", 90 * kMiB, 360 * kMiB, "bytes"});
                    QThread::yieldCurrentThread();
                }
            },
            [](bool /*result*/) {}, [](const QString& cause) { QFAIL(qPrintable(cause)); });
        QTRY_COMPARE(view->findChild<QLabel*>()->text(), "Downloading weights: 90 MiB of 360 MiB");
        job.cancel();
        QTRY_VERIFY(*hasEnded);
    }
};

WAVTUNE_TEST_SUITE(ModelPageTest)

}  // namespace wavtune::test

#include "model_page_test.moc"
