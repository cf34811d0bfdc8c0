#pragma once

#include <QAction>
#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QMimeData>
#include <QTableView>

#include "tests/support/fixtures.h"
#include "tests/support/tiny_model.h"
#include "tests/ui/window_driver.h"
#include "ui/state/new_run.h"

namespace wavtune::test {

/// Waits until the window has read all that its draft names. Throws if it never does.
inline void settle(WindowDriver& window) {
    if (!QTest::qWaitFor([&] { return !window.newRun().isBusy(); }, 30'000)) {
        throw std::runtime_error("the set-up stays busy");
    }
}

inline void drop(WindowDriver& window, const fs::path& path) {
    QMimeData dragged;
    dragged.setUrls({QUrl::fromLocalFile(path.c_str())});
    QDragEnterEvent enter({9, 9}, Qt::CopyAction, &dragged, Qt::LeftButton, {});
    QDropEvent dropped({9, 9}, Qt::CopyAction, &dragged, Qt::LeftButton, {});
    QApplication::sendEvent(&window, &enter);
    QApplication::sendEvent(&window, &dropped);
}

/// Drops data or a config, and waits until the Data page shows it.
inline void dropData(WindowDriver& window, const fs::path& path) {
    const int steps = window.newRun().draft().undoStack().index();
    drop(window, path);
    if (!QTest::qWaitFor([&] { return window.newRun().draft().undoStack().index() > steps; })) {
        throw std::runtime_error("the drop changed nothing");
    }
    settle(window);
}

/// Does `open`, and hands the file dialog that it brings up to `answer`.
inline void withFileDialog(WindowDriver& window, const std::function<void()>& open,
                           const std::function<void(QFileDialog&)>& answer) {
    bool isAnswered = false;
    QTimer watch;
    QObject::connect(&watch, &QTimer::timeout, [&] {
        if (auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget())) {
            watch.stop();
            answer(*dialog);
            isAnswered = !dialog->isVisible();
            dialog->close();
        }
    });
    watch.start(10);
    open();
    if (!QTest::qWaitFor([&] { return isAnswered; })) {
        throw std::runtime_error("no file dialog took the answer");
    }
    window.activateWindow();
}

/// Clicks a button, and types a path into its file dialog.
inline void choosePath(WindowDriver& window, const QString& button, const fs::path& path) {
    withFileDialog(
        window, [&] { window.click(button); },
        [&](QFileDialog& dialog) {
            auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
            name->setText(path.c_str());
            QTest::keyClick(name, Qt::Key_Return);
        });
}

inline void typeInto(const WindowDriver& window, const QString& field, const QString& text) {
    QWidget* editor = window.widget(field);
    editor->setFocus();
    QTest::keySequence(editor, QKeySequence::SelectAll);
    QTest::keyClick(editor, Qt::Key_Delete);
    QTest::keyClicks(editor, text);
    QTest::keyClick(editor, Qt::Key_Return);
}

inline void pick(const WindowDriver& window, const QString& comboBox, const QString& item) {
    auto* box = window.widget<QComboBox>(comboBox);
    box->setCurrentIndex(box->findText(item));
    emit box->activated(box->currentIndex());
}

inline void press(WindowDriver& window, const char* keys) {
    window.activateWindow();
    if (!QTest::qWaitForWindowActive(&window)) {
        throw std::runtime_error("the window takes no keys");
    }
    QTest::keySequence(&window, QKeySequence(keys));
}

inline void clickCell(const QAbstractItemView* view, int row, int column = 0) {
    QTest::mouseClick(view->viewport(), Qt::LeftButton, {},
                      view->visualRect(view->model()->index(row, column)).center());
}

inline QString cellText(const WindowDriver& window, const QString& view, int row, int column,
                        int role = Qt::DisplayRole) {
    return window.widget<QAbstractItemView>(view)->model()->index(row, column).data(role).toString();
}

inline QString currentPage(const WindowDriver& window) {
    return window.widget<QListWidget>("pageList")->currentItem()->text();
}

/// Four speakers' folders, each with five recordings of half a second and their transcripts in text files.
inline fs::path writeRecordings(const Scratch& scratch) {
    const std::array<std::string, 5> texts = {"A cat.", "A bat!", "A cab", "At a tab", "A bad cat"};
    for (const char* speaker : {"north", "east", "south", "west"}) {
        for (size_t take = 0; take < texts.size(); ++take) {
            fs::path file = scratch.write(fmt::format("recordings/{}/{}.txt", speaker, take), texts[take]);
            writeAudio(file.replace_extension(".wav"), speak(texts[take], 8000));
        }
    }
    return scratch / "recordings";
}

}  // namespace wavtune::test
