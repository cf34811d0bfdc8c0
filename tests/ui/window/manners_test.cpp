#include <QAccessible>
#include <QDBusMessage>
#include <QDBusServer>
#include <QDBusVirtualObject>
#include <QScrollBar>
#include <QSettings>
#include <QStandardPaths>
#include <QStringListModel>

#include "core/launch/queue/run_queue.h"
#include "core/train/run/event_log.h"
#include "core/train/run/known_runs.h"
#include "tests/support/scoped_environment.h"
#include "tests/support/suite.h"
#include "tests/ui/setup_driver.h"
#include "ui/base/appearance.h"
#include "ui/widgets/text_table.h"

namespace wavtune::test {

/// Answers as a desktop's settings portal does when it prefers dark colours.
class DarkPortal : public QDBusVirtualObject {
public:
    QString introspect(const QString& /*path*/) const override { return {}; }

    bool handleMessage(const QDBusMessage& message, const QDBusConnection& connection) override {
        const QVariant once = QVariant::fromValue(QDBusVariant(1U));
        return message.member() == "Read" &&
               message.arguments() == QVariantList{"org.freedesktop.appearance", "color-scheme"} &&
               connection.send(message.createReply(QVariant::fromValue(QDBusVariant(once))));
    }
};

class MannersTest : public QObject {
    Q_OBJECT

    static bool isDark(QWidget& window) {
        return window.grab()
                   .toImage()
                   .scaled(1, 1, {}, Qt::SmoothTransformation)
                   .pixelColor(0, 0)
                   .lightness() < 70;
    }

    static void trigger(const WindowDriver& window, const QString& text) {
        const QList<QAction*> actions = window.findChildren<QAction*>();
        (*std::ranges::find(actions, text, &QAction::text))->trigger();
    }

    /// A .qm file, as lrelease writes it, with one message that matches any context.
    static QByteArray compiledTranslation(const QByteArray& source, const QString& translation) {
        quint32 hash = 0;
        for (const char letter : source) {
            hash = (hash << 4) + letter;
            hash = (hash ^ ((hash & 0xF0000000) >> 24)) & 0x0FFFFFFF;
        }
        QByteArray hashes;
        QDataStream(&hashes, QIODevice::WriteOnly) << hash << quint32{0};
        QByteArray messages;
        QDataStream(&messages, QIODevice::WriteOnly)
            << quint8{3} << translation << quint8{6} << source << quint8{1};
        QByteArray sections;
        QDataStream(&sections, QIODevice::WriteOnly) << quint8{0x42} << hashes << quint8{0x69} << messages;
        return QByteArray::fromHex("3cb86418caef9c95cd211cbf60a1bddd") + sections;
    }

    /// The widgets that cannot be as narrow as `pixels`, for a failure's message.
    static QString widerThan(int pixels, const QWidget& window) {
        QString names;
        for (const QWidget* widget : window.findChildren<QWidget*>()) {
            if (const int least = widget->minimumSizeHint().width(); least > pixels) {
                names += QString("; %1 %2: %3")
                             .arg(widget->metaObject()->className(), widget->accessibleName())
                             .arg(least);
            }
        }
        return names;
    }

private slots:
    void cleanup() {
        QSettings().clear();
        QApplication::setPalette(QPalette());
    }

    void sizeAndColoursAreRemembered() {
        {
            WindowDriver first;
            trigger(first, "&Dark");
            QTRY_VERIFY(isDark(first));
            first.resize(first.width(), 701);
            first.close();
        }
        QApplication::setPalette(QPalette());
        MainWindow second("wavtune");
        QCOMPARE(second.height(), 701);
        QTRY_VERIFY(isDark(second));
        second.appearance().choose(Appearance::Scheme::System);
        QTRY_VERIFY(!isDark(second));
    }

    void coloursFollowTheDesktopUnlessChosen() {
        const Scratch scratch;
        DarkPortal portal;
        QDBusServer server(QString("unix:path=") + (scratch / "bus").c_str());
        std::optional<QDBusConnection> desktop;
        connect(&server, &QDBusServer::newConnection, this, [&](const QDBusConnection& peer) {
            desktop = peer;
            desktop->registerVirtualObject("/org/freedesktop/portal/desktop", &portal);
        });
        const QDBusConnection bus = QDBusConnection::connectToPeer(server.address(), "desktop");
        QTRY_VERIFY(desktop.has_value());
        WindowDriver window;
        window.appearance().followDesktop(bus);
        QTRY_VERIFY(isDark(window));
        trigger(window, "&Light");
        QTRY_VERIFY(!isDark(window));
        trigger(window, "Colours of the &system");
        QTRY_VERIFY(isDark(window));

        QDBusMessage dawn = QDBusMessage::createSignal("/org/freedesktop/portal/desktop",
                                                       "org.freedesktop.portal.Settings", "SettingChanged");
        dawn << "org.freedesktop.appearance"
             << "color-scheme" << QVariant::fromValue(QDBusVariant(0U));
        QVERIFY(desktop && desktop->send(dawn));
        QTRY_VERIFY(!isDark(window));
        QDBusConnection::disconnectFromPeer("desktop");
    }

    void aTranslationInTheUsersFolderIsUsed() {
        const fs::path folder =
            QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation).toStdString();
        fs::create_directories(folder / "translations");
        writeFileAtomically(folder / "translations/wavtune_it.qm",
                            compiledTranslation("Data", "Dati").toStdString());
        QObject owner;
        installTranslations(QLocale("it_IT"), &owner);
        WindowDriver window;
        press(window, "Ctrl+2");
        QCOMPARE(currentPage(window), "Dati");
    }

    void aCellRunsInItsOwnScriptsDirection() {
        struct Probe : ScriptDelegate {
            using ScriptDelegate::initStyleOption;
        };
        const QStringListModel texts({"مرحبا!", "hello!"});
        for (const auto& [row, direction] : {std::pair(0, Qt::RightToLeft), {1, Qt::LeftToRight}}) {
            QStyleOptionViewItem option;
            Probe().initStyleOption(&option, texts.index(row));
            QCOMPARE(option.direction, direction);
        }
    }

    void everyPageFitsAndNamesWhatTakesKeys() {
        const Scratch scratch;
        WindowDriver window;
        window.openRun().startDemo();
        QTRY_COMPARE(window.openRun().state(), RunState::Finished);
        dropData(window, writeRecordings(scratch));
        QStringList allKeys;
        while (allKeys.size() < window.findChild<QListWidget*>("pageList")->count()) {
            allKeys << QString("Ctrl+%1").arg(allKeys.size() + 1);
        }
        for (const QString& keys : allKeys << "Ctrl+,") {
            press(window, qPrintable(keys));
            QCoreApplication::processEvents();
            QVERIFY2(window.size() == QSize(1280, 720), qPrintable(keys + widerThan(900, window)));
            QVERIFY(window.minimumSizeHint().height() <= 680);
            for (QWidget* widget : window.findChildren<QWidget*>()) {
                if (widget->isVisible() && (widget->focusPolicy() & Qt::TabFocus) != 0 &&
                    widget->focusProxy() == nullptr) {
                    QVERIFY2(
                        !QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty(),
                        qPrintable(widget->metaObject()->className() + (' ' + widget->objectName())));
                }
                if (const auto* area = qobject_cast<QScrollArea*>(widget);
                    area != nullptr && area->isVisible()) {
                    QVERIFY2(!area->horizontalScrollBar()->isVisible(), qPrintable(keys));
                }
            }
        }
    }

    void aRecentRunOpensWithAClick() {
        const Scratch scratch;
        EventWriter events(scratch.write("<b>first/events.jsonl", ""));
        events.write(StartEvent{0, 1, "tiny", {"CPU"}});
        events.write(EvalEvent{.step = 1, .wer = 0.25});
        events.write(EndEvent{"finished"});
        RecordingReporter reporter;
        rememberRun({.folder = scratch / "<b>first"}, reporter);
        WindowDriver window;
        QTRY_COMPARE(cellText(window, "recentRuns", 0, 2), "WER 25.0 %");
        QCOMPARE(cellText(window, "recentRuns", 0, 0) + cellText(window, "recentRuns", 0, 1),
                 "<b>firstFinished");
        QVERIFY(!cellText(window, "recentRuns", 0, 0, Qt::ToolTipRole).contains("<b>"));
        clickCell(window.widget<QTableView>("recentRuns"), 0);
        QTRY_COMPARE(window.text("runState"), "Finished");
    }

    void aDroppedRecordingGoesToTranscribe() {
        const Scratch scratch;
        WindowDriver window;
        drop(window, writeRecordings(scratch) / "east/0.wav");
        QTRY_COMPARE(window.text("recordingTitle"), "0.wav");
        QCOMPARE(currentPage(window), "Transcribe");
    }

    void aQueuedDraftRunsAndCanBeCloned() {
        const Scratch scratch;
        ScopedEnvironment environment;
        environment.set("WAVTUNE_STATE", scratch / "state");
        WindowDriver window;
        dropData(window, writeRecordings(scratch));
        window.newRun().draft().edit("short run", {{"max_steps", 3}, {"devices", "cpu"}, {"seed", 7}});
        press(window, "Ctrl+Shift+Return");
        QTRY_COMPARE(currentPage(window), "Runs");
        QTRY_COMPARE_WITH_TIMEOUT(cellText(window, "knownRuns", 0, 1), "Finished", 30'000);
        QTRY_VERIFY(!readQueue().runner.isAlive());

        press(window, "Ctrl+N");
        QCOMPARE(window.newRun().options().integer("seed"), 42);
        window.goTo("Runs");
        window.widget<QTableView>("knownRuns")->selectRow(0);
        window.click("cloneRunButton");
        QTRY_COMPARE(currentPage(window), "Model");
        QCOMPARE(window.newRun().options().integer("seed"), 7);
    }

    void aBadDropIsRefusedAndLosesNothing() {
        const Scratch scratch;
        WindowDriver window;
        drop(window, scratch / "absent");
        QTRY_VERIFY(window.text("refusal").endsWith("does not exist"));
        dropData(window, writeRecordings(scratch));
        drop(window, scratch.write("config.json", R"({"max_steps": 5, "learning_rat": 1})"));
        QTRY_VERIFY(window.text("launchStatus").contains("Did you mean “learning_rate” (All options)?"));
        QCOMPARE(window.text("trainClips"), "15");
        QCOMPARE(window.newRun().options().integer("max_steps"), 1000);
    }
};

WAVTUNE_TEST_SUITE(MannersTest)

}  // namespace wavtune::test

#include "manners_test.moc"
