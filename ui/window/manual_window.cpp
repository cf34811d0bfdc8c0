#include "ui/window/manual_window.h"

#include <algorithm>

#include <QFile>
#include <QRegularExpression>
#include <QScreen>
#include <QTextBlock>
#include <QTextTable>

#include "ui/base/icons.h"
#include "ui/widgets/controls.h"

namespace wavtune {
namespace {

/// GitHub's name for a heading, which the pages' links use: "The recipes' defaults" is
/// "the-recipes-defaults".
QString headingAnchor(const QString& heading) {
    static const QRegularExpression kPunctuation(R"([^\w -])",
                                                 QRegularExpression::UseUnicodePropertiesOption);
    return heading.toLower().remove(kPunctuation).replace(' ', '-');
}

/// The first page, and then the pages that its last section links. Each item's UserRole is the page's URL.
QListWidget* manualContents() {
    auto* list = new QListWidget;
    setNames(list, "manualContents", ManualWindow::tr("Contents"));
    list->setSpacing(2);
    QFile firstPage(resourcePath("manual/docs/README.md"));
    const auto add = [&](const QString& title, const QString& page) {
        (new QListWidgetItem(title, list))->setData(Qt::UserRole, QUrl("qrc:/manual/docs/" + page));
    };
    add(ManualWindow::tr("Tutorial"), "README.md");
    firstPage.open(QIODevice::ReadOnly);
    const QString lastSection = QString::fromUtf8(firstPage.readAll()).section("\n## ", -1);
    static const QRegularExpression kLink(R"(\[([^\]]+)\]\(([\w-]+\.md)\))");
    for (const QRegularExpressionMatch& link : kLink.globalMatch(lastSection)) {
        add(link.captured(1), link.captured(2));
    }
    return list;
}

}  // namespace

ManualBrowser::ManualBrowser() {
    setNames(this, "manualPage", tr("Page"));
    setOpenExternalLinks(true);
    // Images follow the width, so a scroll bar that came and went with their height could flicker.
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    document()->setDocumentMargin(16);
    connect(this, &QTextBrowser::sourceChanged, this, [this](const QUrl& url) {
        formatBlocks();
        fitImages();
        scrollToAnchor(url.fragment());
    });
}

void ManualBrowser::resizeEvent(QResizeEvent* event) {
    QTextBrowser::resizeEvent(event);
    fitImages();
}

/// Qt's Markdown reader gives headings no anchors and no margins, and table cells no padding.
void ManualBrowser::formatBlocks() {
    QTextCursor cursor(document());
    cursor.beginEditBlock();
    for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
        QTextBlockFormat format = block.blockFormat();
        cursor.setPosition(block.position());
        if (format.headingLevel() > 0) {
            format.setTopMargin(18);
            format.setBottomMargin(6);
            QTextCharFormat anchor;
            anchor.setAnchor(true);
            anchor.setAnchorNames({headingAnchor(block.text())});
            cursor.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
            cursor.mergeCharFormat(anchor);
        } else if (format.hasProperty(QTextFormat::BlockCodeLanguage)) {
            format.setBackground(QColor(128, 128, 128, 30));  // A translucent grey suits either theme.
            format.setNonBreakableLines(false);
        }
        cursor.setBlockFormat(format);
    }
    for (QTextFrame* frame : document()->rootFrame()->childFrames()) {
        if (auto* table = qobject_cast<QTextTable*>(frame)) {
            QTextTableFormat format = table->format();
            format.setCellPadding(4);
            format.setCellSpacing(0);
            format.setBorderCollapse(true);
            format.setBorderStyle(QTextFrameFormat::BorderStyle_Solid);
            format.setBorderBrush(Theme::current().border);
            format.setBottomMargin(10);
            table->setFormat(format);
        }
    }
    cursor.endEditBlock();
}

/// Replaces each image by a smoothly scaled copy, because the document's own scaling makes text illegible.
void ManualBrowser::fitImages() {
    const double width = (viewport()->width() - 2 * document()->documentMargin()) * devicePixelRatio();
    for (const QTextFormat& format : document()->allFormats()) {
        if (format.isImageFormat()) {
            const QUrl url = document()->baseUrl().resolved(format.toImageFormat().name());
            QImage image(':' + url.path());
            image = image.scaledToWidth(std::min(image.width(), qRound(width)), Qt::SmoothTransformation);
            image.setDevicePixelRatio(devicePixelRatio());
            document()->addResource(QTextDocument::ImageResource, url, image);
        }
    }
    document()->markContentsDirty(0, document()->characterCount());
}

ManualWindow::ManualWindow(QWidget* parent) : QDialog(parent) {
    setWindowTitle(tr("wavtune manual"));
    resize(QSize(1080, 720).boundedTo(screen()->availableSize()));
    auto* browser = new ManualBrowser;
    QListWidget* contents = manualContents();
    QPushButton* back = namedButton("manualBack", tr("&Back"));
    QPushButton* forward = namedButton("manualForward", tr("&Forward"));
    for (QPushButton* button : {back, forward}) {
        button->setAutoDefault(false);
    }
    connect(back, &QPushButton::clicked, browser, &QTextBrowser::backward);
    connect(forward, &QPushButton::clicked, browser, &QTextBrowser::forward);
    connect(browser, &QTextBrowser::backwardAvailable, back, &QWidget::setEnabled);
    connect(browser, &QTextBrowser::forwardAvailable, forward, &QWidget::setEnabled);
    connect(contents, &QListWidget::currentItemChanged, browser,
            [browser](const QListWidgetItem* item) { browser->setSource(item->data(Qt::UserRole).toUrl()); });
    connect(browser, &QTextBrowser::sourceChanged, contents, [contents](const QUrl& url) {
        const QSignalBlocker quiet(contents);
        const QUrl page = url.adjusted(QUrl::RemoveFragment);
        const QAbstractItemModel* model = contents->model();
        contents->setCurrentRow(
            model->match(model->index(0, 0), Qt::UserRole, page, 1, Qt::MatchExactly).value(0).row());
    });

    auto* layout = new QGridLayout(this);
    layout->addWidget(back, 0, 0);
    layout->addWidget(forward, 0, 1);
    layout->addWidget(contents, 1, 0, 1, 2);
    layout->addWidget(browser, 0, 2, 2, 1);
    layout->setColumnStretch(2, 1);
    contents->setCurrentRow(0);
    browser->setFocus();
}

}  // namespace wavtune
