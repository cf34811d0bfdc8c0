#include <QDirIterator>
#include <QScrollBar>
#include <QTextBlock>

#include "tests/support/suite.h"
#include "tests/ui/setup_driver.h"
#include "ui/window/manual_window.h"

namespace wavtune::test {

class ManualTest : public QObject {
    Q_OBJECT

    static QString topLine(const QTextBrowser& page) {
        return page.cursorForPosition({30, 4}).block().text();
    }

private slots:
    void helpOpensItAndALinkLandsOnItsHeading() {
        WindowDriver window;
        press(window, "F1");
        auto* page = window.widget<QTextBrowser>("manualPage");
        auto* contents = window.widget<QListWidget>("manualContents");
        QVERIFY(page->isVisible());
        QCOMPARE(page->source().fileName(), "README.md");
        page->window()->resize(800, 400);
        QVERIFY(QTest::qWaitForWindowActive(page->window()));
        QTRY_COMPARE(page->horizontalScrollBar()->maximum(), 0);  // The screenshots are 1280 pixels wide.

        // Tab selects one link after another.
        for (int tab = 0; page->textCursor().charFormat().anchorHref() != "training.md#presets"; ++tab) {
            QVERIFY(tab < 100);
            QTest::keyClick(page, Qt::Key_Tab);
        }
        QTest::keyClick(page, Qt::Key_Return);
        QCOMPARE(page->source().fileName(), "training.md");
        QCOMPARE(topLine(*page), "Presets");
        QCOMPARE(contents->currentItem()->text(), "Training");

        window.click("manualBack");
        QCOMPARE(page->source().fileName(), "README.md");
        window.click("manualForward");
        QCOMPARE(topLine(*page), "Presets");
        clickCell(contents, 1);
        QCOMPARE(page->source().fileName(), "installing.md");
    }

    void everyLocalLinkResolves() {
        const ManualWindow manual(nullptr);
        auto* page = manual.findChild<QTextBrowser*>();
        QSet<QString> targets;
        QList<std::pair<QString, QUrl>> links;
        for (QDirIterator files(":/manual", QDir::Files, QDirIterator::Subdirectories); files.hasNext();) {
            const QString url = "qrc" + files.next();
            targets << url;
            if (!url.endsWith(".md")) {
                continue;
            }
            page->setSource(url);
            for (QTextBlock block = page->document()->begin(); block.isValid(); block = block.next()) {
                for (const QTextLayout::FormatRange& range : block.textFormats()) {
                    for (const QString& anchor : range.format.anchorNames()) {
                        targets << url + '#' + anchor;
                    }
                    for (const QUrl& link :
                         {QUrl(range.format.anchorHref()), QUrl(range.format.toImageFormat().name())}) {
                        if (!link.isEmpty() && link.isRelative()) {
                            links.emplaceBack(url, QUrl(url).resolved(link));
                        }
                    }
                }
            }
        }
        QVERIFY(links.size() > 50);
        for (const auto& [source, link] : links) {
            QVERIFY2(targets.contains(link.toString()), qPrintable(source + " links " + link.toString()));
        }
    }
};

WAVTUNE_TEST_SUITE(ManualTest)

}  // namespace wavtune::test

#include "manual_test.moc"
