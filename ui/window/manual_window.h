#pragma once

#include <QDialog>
#include <QTextBrowser>

namespace wavtune {

/// Shows the Markdown pages of `docs/`, which are compiled into the program.
class ManualBrowser : public QTextBrowser {
    Q_OBJECT

public:
    ManualBrowser();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void formatBlocks();
    void fitImages();
};

/// The manual, with its contents and buttons that go back and forward. It opens on the first page.
class ManualWindow : public QDialog {
    Q_OBJECT

public:
    explicit ManualWindow(QWidget* parent);
};

}  // namespace wavtune
