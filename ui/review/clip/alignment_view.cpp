#include "ui/review/clip/alignment_view.h"

#include <algorithm>

#include <QKeyEvent>
#include <QScrollBar>
#include <QtMath>

namespace wavtune {
namespace {

constexpr size_t kColumnsPerSlice = 200;

QString wordOf(const std::vector<Letter>& letters) {
    QString word;
    for (const Letter& letter : letters) {
        word += QString::fromStdString(letter.text);
    }
    return word;
}

/// Describes the errors for a screen reader, which cannot see the marks.
QString spokenColumn(const AlignedWord& column) {
    QString reference = wordOf(column.reference);
    const QString prediction = wordOf(column.prediction);
    switch (column.edit) {
    case Edit::Substitution:
        return AlignmentView::tr("[%1 heard as %2]").arg(reference, prediction);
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

void AlignmentView::setAlignment(std::vector<AlignedWord> columns, bool hasReference, const QString& hint) {
    columns_ = std::move(columns);
    hasReference_ = hasReference;
    hint_ = hint;
    current_ = chosen_ = std::nullopt;
    isMarked_.assign(columns_.size(), false);
    QStringList spoken;
    QStringList rivals;
    int rightToLeftLead = 0;
    for (const AlignedWord& column : columns_) {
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

std::unique_ptr<QTextLayout> AlignmentView::shape(const std::vector<Letter>& letters) const {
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
            const QSizeF said = sizeOfWord(*shape(columns_[placed_.size()].reference));
            const QSizeF heard = sizeOfWord(*shape(columns_[placed_.size()].prediction));
            const QSizeF rival = rivalTitle_.isEmpty() ? QSizeF(0, -kRowGap)
                                                       : sizeOfWord(*shape(columns_[placed_.size()].rival));
            const double width =
                std::max({said.width(), heard.width(), rival.width(), kLeastCellWidth}) + 2 * kCellPadding;
            if (left > 0 && left + width > room) {
                break;
            }
            placed_.push_back({{left, top, width, 0}});
            referenceHeight = std::max(referenceHeight, hasReference_ ? said.height() + kRowGap : 0);
            predictionHeight = std::max(predictionHeight, heard.height() + kRowGap);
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

}  // namespace wavtune
