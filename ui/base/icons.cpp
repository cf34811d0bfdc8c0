#include "ui/base/icons.h"

#include <QIconEngine>
#include <QPainter>

// Q_INIT_RESOURCE works only outside namespaces. Without it the linker drops a static library's resources.
static void initialiseResources() {
    Q_INIT_RESOURCE(resources);
    Q_INIT_RESOURCE(manual);
}

namespace wavtune {
namespace {

/// Strokes on a 20 × 20 grid.
QList<QPolygonF> strokesOf(Glyph glyph) {
    using Stroke = QList<QPointF>;
    switch (glyph) {
    case Glyph::Home:
        return {Stroke{{3, 9}, {10, 3}, {17, 9}, {17, 17}, {3, 17}, {3, 9}}, Stroke{{10, 17}, {10, 12}}};
    case Glyph::Curve:
        return {Stroke{{3, 3}, {3, 17}, {17, 17}}, Stroke{{6.5, 5}, {9.5, 11.5}, {12.5, 9.5}, {17, 13.5}}};
    case Glyph::Wave:
        return {Stroke{{3, 8.5}, {3, 11.5}}, Stroke{{6.5, 3}, {6.5, 17}}, Stroke{{10, 7}, {10, 13}},
                Stroke{{13.5, 5}, {13.5, 15}}, Stroke{{17, 9}, {17, 11}}};
    case Glyph::Play:
        return {Stroke{{5, 3.5}, {16, 10}, {5, 16.5}, {5, 3.5}}};
    case Glyph::Pause:
        return {Stroke{{6.5, 4}, {6.5, 16}}, Stroke{{13.5, 4}, {13.5, 16}}};
    case Glyph::Document:
        return {Stroke{{4, 2.5}, {12, 2.5}, {16, 6.5}, {16, 17.5}, {4, 17.5}, {4, 2.5}},
                Stroke{{7.5, 10}, {12.5, 10}}, Stroke{{7.5, 13.5}, {12.5, 13.5}}};
    case Glyph::Folder:
        return {Stroke{{2.5, 4}, {8, 4}, {10, 6.5}, {17.5, 6.5}, {17.5, 16}, {2.5, 16}, {2.5, 4}}};
    case Glyph::Table:
        return {Stroke{{3, 4}, {17, 4}, {17, 16}, {3, 16}, {3, 4}}, Stroke{{3, 8}, {17, 8}},
                Stroke{{8, 8}, {8, 16}}};
    case Glyph::Layers:
        return {Stroke{{10, 3}, {17, 6.5}, {10, 10}, {3, 6.5}, {10, 3}},
                Stroke{{3, 10.3}, {10, 13.8}, {17, 10.3}}, Stroke{{3, 14}, {10, 17.5}, {17, 14}}};
    case Glyph::Chip:
        return {Stroke{{5, 5}, {15, 5}, {15, 15}, {5, 15}, {5, 5}},
                Stroke{{8, 2}, {8, 5}},
                Stroke{{12, 2}, {12, 5}},
                Stroke{{8, 15}, {8, 18}},
                Stroke{{12, 15}, {12, 18}},
                Stroke{{2, 10}, {5, 10}},
                Stroke{{15, 10}, {18, 10}}};
    case Glyph::Microphone:
        return {Stroke{{9, 2.5},
                       {11, 2.5},
                       {12.5, 4},
                       {12.5, 9.5},
                       {11, 11},
                       {9, 11},
                       {7.5, 9.5},
                       {7.5, 4},
                       {9, 2.5}},
                Stroke{{4.5, 9}, {4.5, 11}, {7.5, 14}, {12.5, 14}, {15.5, 11}, {15.5, 9}},
                Stroke{{10, 14}, {10, 17.5}}};
    case Glyph::Plus:
        return {Stroke{{10, 3.5}, {10, 16.5}}, Stroke{{3.5, 10}, {16.5, 10}}};
    case Glyph::Reset:
        return {Stroke{{7.5, 3.5}, {3.5, 7.5}, {7.5, 11.5}},
                Stroke{{3.5, 7.5}, {13, 7.5}, {16, 10}, {16, 13.5}, {13, 16}, {8, 16}}};
    }
    return {};
}

class GlyphEngine : public QIconEngine {
public:
    GlyphEngine(Glyph glyph, QColor Theme::*colour) : glyph_(glyph), colour_(colour) {}

    QIconEngine* clone() const override { return new GlyphEngine(glyph_, colour_); }

    void paint(QPainter* painter, const QRect& box, QIcon::Mode mode, QIcon::State /*state*/) override {
        const Theme theme = Theme::current();
        const QColor colour = mode == QIcon::Disabled   ? theme.muted
                              : mode == QIcon::Selected ? theme.accent
                                                        : theme.*colour_;
        const double side = std::min(box.width(), box.height());
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->translate(QRectF(box).center() - QPointF(side, side) / 2);
        painter->scale(side / 20, side / 20);
        painter->setPen(QPen(colour, 1.7, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        for (const QPolygonF& stroke : strokesOf(glyph_)) {
            painter->drawPolyline(stroke);
        }
        painter->restore();
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap image(size);
        image.fill(Qt::transparent);
        QPainter painter(&image);
        paint(&painter, image.rect(), mode, state);
        return image;
    }

private:
    Glyph glyph_;
    QColor Theme::*colour_;
};

}  // namespace

QIcon glyphIcon(Glyph glyph, QColor Theme::*colour) {
    return QIcon(new GlyphEngine(glyph, colour));
}

QString resourcePath(const QString& name) {
    initialiseResources();
    return ":/" + name;
}

QIcon applicationIcon() {
    return QIcon(resourcePath("icons/wavtune.png"));
}

}  // namespace wavtune
