#include "ui/pages/review/clip/alignment_view.h"

#include <algorithm>

#include <QGlyphRun>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QtMath>

namespace wavtune {
namespace {

constexpr size_t kColumnsPerSlice = 200;

QString wordOf(const std::vector<eval::Letter>& letters) {
    QString word;
    for (const eval::Letter& letter : letters) {
        word += QString::fromStdString(letter.text);
    }
    return word;
}

/// Describes the errors for a screen reader, which cannot see the marks.
QString spokenColumn(const eval::AlignedWord& column) {
    QString reference = wordOf(column.reference);
    const QString prediction = wordOf(column.prediction);
    switch (column.edit) {
    case Edit::Substitution:
        return AlignmentView::tr("[%1 predicted as %2]").arg(reference, prediction);
    case Edit::Deletion:
        return AlignmentView::tr("[%1 deleted]").arg(reference);
    case Edit::Insertion:
        return AlignmentView::tr("[%1 inserted]").arg(prediction);
    default:
        return reference;
    }
}

}  // namespace

AlignmentView::AlignmentView() {
    setObjectName("alignment");
    setAccessibleName(tr("Reference and prediction, word by word"));
    setToolTip(
        tr("Click a word to hear it, or step through the words with Left and Right.\n"
           "S: substituted, D: deleted, I: inserted."));
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::TabFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    // A scroll bar that comes and goes changes the width, which changes whether it is needed.
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    verticalScrollBar()->setStyleSheet("QScrollBar::handle:disabled { background: none; }");
    setMinimumHeight(4 * fontMetrics().height());
    viewport()->setCursor(Qt::PointingHandCursor);
    placing_.setSingleShot(true);
    connect(&placing_, &QTimer::timeout, this, &AlignmentView::placeMore);
}

void AlignmentView::setAlignment(std::vector<eval::AlignedWord> columns, bool hasReference,
                                 const QString& hint) {
    columns_ = std::move(columns);
    hasReference_ = hasReference;
    hint_ = hint;
    current_ = chosen_ = std::nullopt;
    isMarked_.assign(columns_.size(), false);
    QStringList spoken;
    QStringList rivals;
    int rightToLeftLead = 0;
    for (const eval::AlignedWord& column : columns_) {
        const QString word = wordOf(column.reference.empty() ? column.prediction : column.reference);
        if (std::ranges::any_of(word, [](QChar unit) { return unit.isLetter() || unit.isSurrogate(); })) {
            rightToLeftLead += word.isRightToLeft() ? 1 : -1;
        }
        spoken << (hasReference ? spokenColumn(column) : word);
        rivals << wordOf(column.rival);
    }
    if (!rivalTitle_.isEmpty()) {
        spoken << tr("(%1: %2)").arg(rivalTitle_, rivals.join(' ').simplified());
    }
    spoken.removeAll(QString());
    setMinimumHeight((rivalTitle_.isEmpty() ? 8 : 11) * fontMetrics().height() / 2);
    isRightToLeft_ = rightToLeftLead > 0;
    setAccessibleDescription(columns_.empty() ? hint : spoken.join(' '));
    verticalScrollBar()->setValue(0);
    arrange();
}

void AlignmentView::setTitles(const QString& prediction, const QString& rival) {
    predictionTitle_ = prediction.isEmpty() ? tr("Prediction") : prediction;
    rivalTitle_ = rival;
}

void AlignmentView::markColumns(std::vector<bool> isMarked) {
    isMarked_ = std::move(isMarked);
    isMarked_.resize(columns_.size());
    viewport()->update();
}

void AlignmentView::setCurrent(std::optional<size_t> column) {
    if (column == std::exchange(current_, column)) {
        return;
    }
    if (column && *column < placed_.size()) {
        if (const QRectF box = boxOf(*column); box.top() < 0 || box.bottom() > viewport()->height()) {
            verticalScrollBar()->setValue(qFloor(placed_[*column].box.top()));
        }
    }
    viewport()->update();
}

QRectF AlignmentView::boxOf(size_t column) const {
    QRectF box = placed_.at(column).box.translated(titleWidth(), -verticalScrollBar()->value());
    if (isRightToLeft_) {
        box.moveRight(viewport()->width() - box.left());
    }
    return box;
}

double AlignmentView::titleWidth() const {
    return 10 + std::max({fontMetrics().horizontalAdvance(tr("Reference")),
                          fontMetrics().horizontalAdvance(predictionTitle_),
                          fontMetrics().horizontalAdvance(rivalTitle_)});
}

double AlignmentView::errorHeight() const {
    return hasReference_ ? 0.7 * fontMetrics().height() : 0;
}

QSizeF AlignmentView::sizeOfWord(const QTextLayout& layout) {
    double width = 0;
    for (int line = 0; line < layout.lineCount(); ++line) {
        width = std::max(width, layout.lineAt(line).naturalTextWidth());
    }
    return {width, layout.boundingRect().height()};
}

std::unique_ptr<QTextLayout> AlignmentView::shape(const std::vector<eval::Letter>& letters) const {
    QFont larger = font();
    larger.setPointSizeF(kWordScale * fontInfo().pointSizeF());
    auto layout = std::make_unique<QTextLayout>(wordOf(letters), larger);
    QTextOption option(Qt::AlignLeft | Qt::AlignAbsolute);
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    layout->setTextOption(option);
    layout->beginLayout();
    double top = 0;
    for (QTextLine line = layout->createLine(); line.isValid(); line = layout->createLine()) {
        line.setLineWidth(
            std::max(kLeastCellWidth, viewport()->width() - titleWidth() - 2 * kCellPadding - 2));
        line.setPosition({0, top});
        top += line.height();
    }
    layout->endLayout();
    return layout;
}

void AlignmentView::arrange() {
    placed_.clear();
    placeMore();
}

void AlignmentView::placeMore() {
    const double room = viewport()->width() - titleWidth();
    const size_t sliceEnd = placed_.size() + kColumnsPerSlice;
    while (placed_.size() < std::min(sliceEnd, columns_.size())) {
        // Lays out one line of columns, each as high as the line's tallest words.
        const size_t first = placed_.size();
        const double top = placed_.empty() ? 1 : placed_.back().box.bottom() + kRowGap;
        double referenceHeight = 0;
        double predictionHeight = 0;
        double rivalHeight = 0;
        for (double left = 0; placed_.size() < columns_.size(); left = placed_.back().box.right()) {
            const QSizeF referenceBox = sizeOfWord(*shape(columns_[placed_.size()].reference));
            const QSizeF hypothesisBox = sizeOfWord(*shape(columns_[placed_.size()].prediction));
            const QSizeF rival = rivalTitle_.isEmpty() ? QSizeF(0, -kRowGap)
                                                       : sizeOfWord(*shape(columns_[placed_.size()].rival));
            const double width =
                std::max({referenceBox.width(), hypothesisBox.width(), rival.width(), kLeastCellWidth}) +
                2 * kCellPadding;
            if (left > 0 && left + width > room) {
                break;
            }
            placed_.push_back({{left, top, width, 0}});
            referenceHeight = std::max(referenceHeight, hasReference_ ? referenceBox.height() + kRowGap : 0);
            predictionHeight = std::max(predictionHeight, hypothesisBox.height() + kRowGap);
            rivalHeight = std::max(rivalHeight, rival.height() + kRowGap);
        }
        for (Placed& column : std::span(placed_).subspan(first)) {
            column.predictionTop = referenceHeight;
            column.rivalTop = referenceHeight + predictionHeight + errorHeight();
            column.box.setHeight(column.rivalTop + rivalHeight);
        }
    }
    if (placed_.size() < columns_.size()) {
        placing_.start();
    }
    const int height = placed_.empty() ? 0 : qCeil(placed_.back().box.bottom());
    verticalScrollBar()->setRange(0, std::max(0, height - viewport()->height()));
    verticalScrollBar()->setPageStep(viewport()->height());
    verticalScrollBar()->setSingleStep(fontMetrics().height());
    verticalScrollBar()->setEnabled(verticalScrollBar()->maximum() > 0);
    viewport()->update();
}

void AlignmentView::resizeEvent(QResizeEvent* /*event*/) {
    arrange();
}

void AlignmentView::mousePressEvent(QMouseEvent* event) {
    for (size_t column = 0; column < placed_.size() && event->button() == Qt::LeftButton; ++column) {
        if (boxOf(column).contains(event->position())) {
            chosen_ = column;
            emit columnChosen(column);
            return;
        }
    }
}

void AlignmentView::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (columns_.empty() || (key != Qt::Key_Left && key != Qt::Key_Right && key != Qt::Key_Return)) {
        QAbstractScrollArea::keyPressEvent(event);
        return;
    }
    const int step = key == Qt::Key_Return ? 0 : (key == Qt::Key_Left) == isRightToLeft_ ? 1 : -1;
    chosen_ =
        std::clamp<int64_t>(chosen_ ? static_cast<int64_t>(*chosen_) + step : 0, 0, std::ssize(columns_) - 1);
    setCurrent(chosen_);
    emit columnChosen(*chosen_);
}

void AlignmentView::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme = Theme::current();
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme.surface);
    painter.setRenderHint(QPainter::Antialiasing);
    if (columns_.empty()) {
        painter.setPen(theme.muted);
        painter.drawText(viewport()->rect(), Qt::AlignCenter | Qt::TextWordWrap, hint_);
    }
    const double scrolled = verticalScrollBar()->value();
    for (size_t column = 0; column < placed_.size(); ++column) {
        const QRectF& box = placed_[column].box;
        if (box.bottom() >= scrolled && box.top() <= scrolled + viewport()->height()) {
            paintColumn(painter, column, theme);
        }
    }
}

void AlignmentView::paintColumn(QPainter& painter, size_t index, const Theme& theme) const {
    const eval::AlignedWord& column = columns_[index];
    const QRectF box = boxOf(index);
    const QRectF referenceBox(box.topLeft(), QSizeF(box.width(), placed_[index].predictionTop));
    const QRectF rival = box.adjusted(0, placed_[index].rivalTop, 0, 0);
    const QRectF hypothesisBox(referenceBox.bottomLeft(), rival.topRight() - QPointF(0, errorHeight()));
    if (placed_[index].box.left() == 0) {
        const QRectF titles(0, 0, viewport()->width(), kWordScale * fontMetrics().height());
        const int side = static_cast<int>((isRightToLeft_ ? Qt::AlignRight : Qt::AlignLeft) |
                                          Qt::AlignAbsolute | Qt::AlignVCenter);
        painter.setPen(theme.muted);
        painter.drawText(titles.translated(0, referenceBox.top()), side,
                         hasReference_ ? tr("Reference") : QString());
        painter.drawText(titles.translated(0, hypothesisBox.top()), side, predictionTitle_);
        painter.drawText(titles.translated(0, rival.top()), side, rivalTitle_);
    }
    if (isMarked_[index]) {
        painter.setPen(QPen(theme.warning, 1));
        painter.setBrush(blend(theme.surface, theme.warning, 0.14F));
        painter.drawRoundedRect(box.adjusted(0.5, -0.5, -0.5, 0), 4, 4);
    }
    const bool hasCursor = hasFocus() && index == chosen_.value_or(0);
    if (index == current_ || hasCursor) {
        painter.setPen(QPen(theme.accent, 1, index == current_ ? Qt::SolidLine : Qt::DotLine));
        painter.setBrush(blend(theme.surface, theme.accent, index == current_ ? 0.14F : 0));
        painter.drawRoundedRect(box.adjusted(0.5, -0.5, -0.5, 0), 4, 4);
    }
    if (!rivalTitle_.isEmpty() && (!column.rival.empty() || !column.reference.empty())) {
        paintWord(painter, column.rival, rival, hasReference_ ? theme.error : QColor(), theme);
    }
    if (!hasReference_) {
        paintWord(painter, column.prediction, hypothesisBox, {}, theme);
        return;
    }
    paintWord(painter, column.reference, referenceBox, theme.warning, theme);
    if (column.edit != Edit::Match || !column.prediction.empty()) {
        paintWord(painter, column.prediction, hypothesisBox, theme.error, theme);
    }
    paintErrorInitial(painter, QRectF(hypothesisBox.bottomLeft(), rival.topRight()), column.edit, theme);
}

void AlignmentView::paintErrorInitial(QPainter& painter, const QRectF& cell, Edit edit,
                                      const Theme& theme) const {
    const QStringList initials = {{}, tr("S", "substituted"), tr("D", "deleted"), tr("I", "inserted")};
    QFont small = font();
    small.setPixelSize(qRound(0.8 * errorHeight()));
    small.setBold(true);
    painter.save();
    painter.setFont(small);
    painter.setPen(theme.error);
    painter.drawText(cell, Qt::AlignCenter | Qt::TextDontClip, initials[static_cast<int>(edit)]);
    painter.restore();
}

void AlignmentView::paintWord(QPainter& painter, const std::vector<eval::Letter>& letters, const QRectF& cell,
                              const QColor& mark, const Theme& theme) const {
    if (letters.empty()) {
        painter.setPen(QPen(theme.muted, 1, Qt::DashLine));
        painter.setBrush(Qt::NoBrush);
        painter.drawRoundedRect(cell.adjusted(kCellPadding, 2.5, -kCellPadding, -kRowGap), 3, 3);
        return;
    }
    const std::unique_ptr<QTextLayout> layout = shape(letters);
    const QPointF origin(cell.center().x() - sizeOfWord(*layout).width() / 2, cell.top());
    int start = 0;
    for (const eval::Letter& letter : letters) {
        const auto length = static_cast<int>(QString::fromStdString(letter.text).size());
        if (const QTextLine line = layout->lineForTextPosition(start); letter.differs && mark.isValid()) {
            for (const QGlyphRun& run : line.glyphRuns(start, length)) {
                const QRectF box =
                    QRectF(run.boundingRect().left(), line.y(), run.boundingRect().width(), line.height() - 1)
                        .translated(origin)
                        .toRect();
                painter.fillRect(box, blend(theme.surface, mark, 0.2F));
                painter.fillRect(QRectF(box.bottomLeft(), QSizeF(box.width(), 2)), mark);
            }
        }
        start += length;
    }
    painter.setPen(theme.text);
    layout->draw(&painter, origin);
}

}  // namespace wavtune
