#pragma once

#include <QListWidget>
#include <QMainWindow>
#include <QStackedWidget>

#include "ui/base/theme.h"
#include "ui/run/run_session.h"

namespace wavtune {

/// A side bar of pages around one RunSession. It only wires them together.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    /// `trainer` is the `wavtune` program that runs are started with.
    explicit MainWindow(const fs::path& trainer);

    RunSession& session() { return *session_; }

protected:
    bool event(QEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    QWidget* makeSideBar();
    void addPage(QWidget* page, const QString& title, Glyph glyph);
    void showPage(QWidget* page);

    RunSession* session_;
    QListWidget* pageList_;
    QStackedWidget* pages_;
};

}  // namespace wavtune
