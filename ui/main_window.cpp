#include "ui/main_window.h"

#include <QDropEvent>
#include <QMimeData>
#include <QScreen>
#include <QShortcut>

#include "ui/base/widgets.h"
#include "ui/monitor/monitor_page.h"
#include "ui/review/review_page.h"
#include "ui/runs/runs_page.h"
#include "ui/start/start_page.h"

namespace wavtune {
namespace {

/// Empty unless exactly one local file or folder is dragged.
QString draggedPath(const QDropEvent& event) {
    const QList<QUrl> urls = event.mimeData()->urls();
    return urls.size() == 1 ? urls.front().toLocalFile() : QString();
}

}  // namespace

MainWindow::MainWindow(const fs::path& trainer)
    : session_(new RunSession(trainer, this)), pageList_(new QListWidget), pages_(new QStackedWidget) {
    setWindowTitle("wavtune");
    setWindowIcon(applicationIcon());
    setStyleSheet(Theme::current().styleSheet());
    setAcceptDrops(true);
    resize(QSize(1280, 720).boundedTo(screen()->availableSize()));

    setCentralWidget(new QWidget);
    auto* layout = new QHBoxLayout(centralWidget());
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(makeSideBar());
    layout->addWidget(pages_, 1);
    pages_->setObjectName("pages");
    pages_->setContentsMargins(16, 14, 16, 14);
    connect(pageList_, &QListWidget::currentRowChanged, pages_, &QStackedWidget::setCurrentIndex);

    auto* start = new StartPage(*session_);
    auto* monitor = new MonitorPage(*session_);
    auto* review = new ReviewPage(*session_);
    addPage(start, tr("Start"), Glyph::Home);
    addPage(monitor, tr("Monitor"), Glyph::Curve);
    addPage(review, tr("Review"), Glyph::Wave);
    auto* runs = new RunsPage(*session_);
    addPage(runs, tr("Runs"), Glyph::Folder);
    connect(session_, &RunSession::queued, this, [this, runs] { showPage(runs); });
    showPage(start);
    start->setFocus();

    connect(session_, &RunSession::refused, this, [this, start] { showPage(start); });
    connect(session_, &RunSession::opened, this, [this, monitor] {
        setWindowTitle(tr("%1 – wavtune").arg(toQString(session_->folder().root().filename())));
        showPage(monitor);
        monitor->setFocus();
    });
    connect(session_, &RunSession::finished, this, [this, review] {
        if (session_->isDemo()) {
            showPage(review);
        }
    });
    connect(monitor, &MonitorPage::reviewRequested, this, [this, review] { showPage(review); });
    connect(new QShortcut(QKeySequence::Open, this), &QShortcut::activated, start,
            &StartPage::chooseRunFolder);
    connect(new QShortcut(Qt::CTRL | Qt::Key_Q, this), &QShortcut::activated, this, &QWidget::close);
}

QWidget* MainWindow::makeSideBar() {
    pageList_->setObjectName("pageList");
    pageList_->setAccessibleName(tr("Pages"));
    pageList_->setIconSize({20, 20});
    pageList_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setLook(pageList_, "pages");

    auto* brand = new QHBoxLayout;
    brand->setContentsMargins(6, 0, 0, 10);
    brand->addWidget(iconView(applicationIcon(), 28));
    brand->addWidget(headingLabel("wavtune", 1.25), 1);

    QLabel* outlives = paragraphLabel("outlivesHint", "muted");
    outlives->setText(tr("The run goes on if you close this window."));
    outlives->setMargin(6);
    outlives->hide();
    connect(session_, &RunSession::changed, outlives,
            [this, outlives] { outlives->setVisible(session_->canStop()); });

    auto* bar = new QFrame;
    setLook(bar, "sideBar");
    bar->setFixedWidth(fontMetrics().height() * 11);
    auto* layout = new QVBoxLayout(bar);
    layout->setContentsMargins(10, 16, 10, 10);
    layout->addLayout(brand);
    layout->addWidget(pageList_, 1);
    layout->addWidget(outlives);
    return bar;
}

void MainWindow::addPage(QWidget* page, const QString& title, Glyph glyph) {
    page->setAccessibleName(title);
    pages_->addWidget(page);
    const QKeySequence keys(QString("Ctrl+%1").arg(pages_->count()));
    auto* item = new QListWidgetItem(glyphIcon(glyph, &Theme::muted), title, pageList_);
    item->setToolTip(keys.toString(QKeySequence::NativeText));
    connect(new QShortcut(keys, this), &QShortcut::activated, this, [this, page] { showPage(page); });
}

void MainWindow::showPage(QWidget* page) {
    pageList_->setCurrentRow(pages_->indexOf(page));
}

bool MainWindow::event(QEvent* event) {
    if (event->type() == QEvent::ApplicationPaletteChange) {
        setStyleSheet(Theme::current().styleSheet());
    }
    return QMainWindow::event(event);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!draggedPath(*event).isEmpty()) {
        event->setDropAction(Qt::CopyAction);  // A move would have the file manager delete the original.
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    session_->open(toPath(draggedPath(*event)));
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

}  // namespace wavtune
