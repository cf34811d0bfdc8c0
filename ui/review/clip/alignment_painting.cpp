#include <QGlyphRun>
#include <QPainter>
#include <QScrollBar>

#include "ui/base/icons.h"
#include "ui/review/clip/alignment_view.h"

namespace wavtune {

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
    const AlignedWord& column = columns_[index];
    const QRectF box = boxOf(index);
    const QRectF said(box.topLeft(), QSizeF(box.width(), placed_[index].predictionTop));
    const QRectF rival = box.adjusted(0, placed_[index].rivalTop, 0, 0);
    const QRectF heard(said.bottomLeft(), rival.topRight() - QPointF(0, errorHeight()));
    if (placed_[index].box.left() == 0) {
        const QRectF titles(0, 0, viewport()->width(), kWordScale * fontMetrics().height());
        const int side = static_cast<int>((isRightToLeft_ ? Qt::AlignRight : Qt::AlignLeft) |
                                          Qt::AlignAbsolute | Qt::AlignVCenter);
        painter.setPen(theme.muted);
        painter.drawText(titles.translated(0, said.top()), side, hasReference_ ? tr("Reference") : QString());
        painter.drawText(titles.translated(0, heard.top()), side, predictionTitle_);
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
        paintWord(painter, column.prediction, heard, {}, theme);
        return;
    }
    paintWord(painter, column.reference, said, theme.good, theme);
    if (column.edit != Edit::Match || !column.prediction.empty()) {
        paintWord(painter, column.prediction, heard, theme.error, theme);
    }
    paintErrorInitial(painter, QRectF(heard.bottomLeft(), rival.topRight()), column.edit, theme);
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

void AlignmentView::paintWord(QPainter& painter, const std::vector<Letter>& letters, const QRectF& cell,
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
    for (const Letter& letter : letters) {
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
