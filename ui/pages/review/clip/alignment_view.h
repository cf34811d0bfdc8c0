#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <QAbstractScrollArea>
#include <QTextLayout>
#include <QTimer>

#include "core/eval/review/alignment.h"
#include "ui/base/theme.h"

namespace wavtune {

/// Another transcript of the same clip, and what to call it.
struct RivalText {
    QString title;
    std::string text;

    bool operator==(const RivalText&) const = default;
};

/// The reference over the prediction, word by word, in the direction of their script. Letters that differ are
/// underlined, a missing word is a dashed box, and each error has its initial below it.
class AlignmentView : public QAbstractScrollArea {
    Q_OBJECT

public:
    AlignmentView();

    /// Without a reference there is one row, and nothing is marked. With no columns, `hint` shows.
    void setAlignment(std::vector<eval::AlignedWord> columns, bool hasReference, const QString& hint = {});
    /// Applies to the next alignment. With a rival's title, the rival transcript gets a row too.
    void setTitles(const QString& prediction, const QString& rival);
    /// Marks these columns until the next alignment.
    void markColumns(std::vector<bool> isMarked);
    const std::vector<eval::AlignedWord>& columns() const { return columns_; }
    /// Highlights a column, and scrolls to it.
    void setCurrent(std::optional<size_t> column);
    std::optional<size_t> current() const { return current_; }
    /// In the viewport.
    QRectF boxOf(size_t column) const;

signals:
    void columnChosen(size_t column);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    static constexpr double kWordScale = 1.2;  // so that accents can be told apart
    static constexpr double kCellPadding = 4;
    static constexpr double kLeastCellWidth = 16;
    static constexpr double kRowGap = 3;  // leaves room for the underline

    struct Placed {
        QRectF box;                ///< in the scrolled content
        double predictionTop = 0;  ///< within the box
        double rivalTop = 0;
    };

    double titleWidth() const;
    double errorHeight() const;
    /// A word is shaped whole, so that its letters join; one wider than the view wraps.
    std::unique_ptr<QTextLayout> shape(const std::vector<eval::Letter>& letters) const;
    static QSizeF sizeOfWord(const QTextLayout& layout);
    void arrange();
    void placeMore();
    void paintErrorInitial(QPainter& painter, const QRectF& cell, Edit edit, const Theme& theme) const;
    void paintColumn(QPainter& painter, size_t index, const Theme& theme) const;
    void paintWord(QPainter& painter, const std::vector<eval::Letter>& letters, const QRectF& cell,
                   const QColor& mark, const Theme& theme) const;

    std::vector<eval::AlignedWord> columns_;
    std::vector<Placed> placed_;  ///< of the first columns; a long text is placed a slice at a time
    QTimer placing_;
    std::vector<bool> isMarked_;
    QString predictionTitle_ = tr("Prediction");
    QString rivalTitle_;
    bool hasReference_ = true;
    bool isRightToLeft_ = false;
    QString hint_;
    std::optional<size_t> current_;
    std::optional<size_t> chosen_;  ///< where the arrow keys go on from
};

}  // namespace wavtune
