#include "ui/base/theme.h"

#include <utility>

#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>

// Q_INIT_RESOURCE works only outside namespaces. Without it the linker drops a static library's resources.
static void initialiseResources() {
    Q_INIT_RESOURCE(resources);
}

namespace wavtune {
namespace {

constexpr const char* kStyleSheetTemplate = R"(
QMainWindow { background: {page}; }
QLabel { color: {text}; }
QLabel[look="muted"] { color: {muted}; }
QLabel[look="warning"] { color: {warning}; }
QLabel[look="error"] { color: {error}; }
QLabel[look="accent"] { color: {accent}; }
QLabel[look="idle"], QLabel[look="busy"], QLabel[look="good"], QLabel[look="bad"] {
    border-radius: 9px; padding: 3px 10px; font-weight: bold; }
QLabel[look="idle"] { background: {border}; }
QLabel[look="busy"] { background: {accentTint}; color: {accent}; }
QLabel[look="good"] { background: {goodTint}; color: {good}; }
QLabel[look="bad"] { background: {errorTint}; color: {error}; }
QLabel[look="alert"] { background: {errorTint}; border: 1px solid {error}; border-radius: 8px; padding: 8px; }
QFrame[look="card"] { background: {surface}; border: 1px solid {border}; border-radius: 8px; }
QFrame[look="sideBar"] { background: {surface}; border-right: 1px solid {border}; }
QFrame[look="chosenCard"] { background: {surface}; border: 1px solid {accent}; border-radius: 8px; }
QFrame[look="footer"] { background: {surface}; border-top: 1px solid {border}; }
QScrollArea, QScrollArea > QWidget > QWidget[look="clear"] { background: {surface}; border: none; }

QPushButton { background: {surface}; color: {text}; border: 1px solid {outline}; border-radius: 6px;
    padding: 6px 16px; outline: none; }
QPushButton:hover, QPushButton:focus { border-color: {accent}; }
QPushButton:pressed, QPushButton:focus { background: {accentTint}; }
QPushButton[look="primary"] { background: {accent}; color: {surface}; border-color: {accent}; font-weight: bold; }
QPushButton[look="primary"]:hover, QPushButton[look="primary"]:focus { border-color: {text}; }
QPushButton:disabled, QPushButton[look="primary"]:disabled {
    background: {border}; color: {muted}; border-color: {border}; }
QPushButton[look="quiet"] { border-color: transparent; padding: 4px; }
QPushButton[look="quiet"]:hover, QPushButton[look="quiet"]:focus { border-color: {accent}; }
QPushButton::menu-indicator { subcontrol-position: right center; right: 4px; }
QPushButton[look="choice"] { border-color: {border}; }
QPushButton[look="choice"]:!checked:!pressed { background: {surface}; }
QPushButton[look="choice"]:hover { border-color: {accent}; }
QPushButton[look="choice"]:checked { background: {accentTint}; border-color: {accent}; }
QPushButton[look="choice"]:focus { border-color: {text}; }
QLineEdit, QTextEdit { background: {surface}; border: 1px solid {outline}; border-radius: 5px; }
QLineEdit { padding: 3px 5px; }
QLineEdit:focus, QTextEdit:focus { border-color: {accent}; }
QAbstractSpinBox QLineEdit, QComboBox QLineEdit { border: none; padding: 0; }
QCheckBox::indicator, QTableView::indicator {
    width: 14px; height: 14px; border: 1px solid {muted}; border-radius: 3px; }
QCheckBox::indicator:checked, QTableView::indicator:checked {
    background: #2563EB; border-color: #2563EB; image: url(:/icons/tick.png); }
QCheckBox::indicator:focus { border-color: {text}; }
QCheckBox::indicator:disabled { background: {border}; border-color: {border}; }
QLineEdit[look="invalid"] { background: {errorTint}; border-color: {error}; }
QTabWidget::pane { border: none; border-top: 1px solid {border}; top: -1px; }
QTabBar::tab { background: transparent; color: {muted}; border-bottom: 2px solid transparent; padding: 6px 14px; }
QTabBar::tab:hover { color: {text}; }
QTabBar::tab:selected { color: {accent}; border-color: {accent}; }
QMenuBar { background: {surface}; color: {text}; border-bottom: 1px solid {border}; }
QMenuBar::item:selected { background: {accentTint}; }
QScrollArea[look="page"], QScrollArea[look="page"] > QWidget > QWidget[look="page"] { background: {page}; }
QProgressBar { background: {border}; border: none; border-radius: 3px; }
QProgressBar::chunk { background: {accent}; border-radius: 3px; }
QSplitter::handle { background: transparent; }
QScrollBar { background: {surface}; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: {outline}; border-radius: 3px; margin: 2px; min-width: 6px; min-height: 6px; }
QScrollBar::handle:vertical { min-height: 24px; }
QScrollBar::handle:horizontal { min-width: 24px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }

QListWidget, QTableView { background: {surface}; color: {text}; border: none;
    selection-background-color: {accentTint}; selection-color: {text}; }
QTableView { alternate-background-color: {stripe}; }
QHeaderView::section { background: {surface}; color: {muted}; border: none; border-bottom: 1px solid {border};
    padding: 5px 3px; }
QListWidget[look="pages"] { outline: none; }
QListWidget[look="pages"]::item { border: 1px solid transparent; border-radius: 6px; padding: 7px; margin: 1px 0; }
QListWidget[look="pages"]::item:hover { background: {stripe}; }
QListWidget[look="pages"]::item:selected { background: {accentTint}; color: {accent}; }
QListWidget[look="pages"]::item:focus { border-color: {accent}; }
)";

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

Theme Theme::current() {
    const QPalette palette = QApplication::palette();
    const QColor surface = palette.color(QPalette::Active, QPalette::Base);
    const QColor text = palette.color(QPalette::Active, QPalette::Text);
    const bool isDark = surface.lightness() < text.lightness();
    const auto pick = [isDark](QRgb onLight, QRgb onDark) { return QColor(isDark ? onDark : onLight); };
    return {
        .page = blend(surface, Qt::black, isDark ? 0.25F : 0.035F),
        .surface = surface,
        .border = blend(surface, text, 0.12F),
        .text = text,
        .muted = blend(surface, text, 0.62F),
        .accent = pick(0x2563EB, 0x6EA8FE),
        .good = pick(0x15703A, 0x5BD68A),
        .warning = pick(0xA34A06, 0xFBBF24),
        .error = pick(0xC01F1F, 0xFF8585),
        .curves = {pick(0x2563EB, 0x6EA8FE), pick(0xEA7A0C, 0xFDA44B), pick(0x0D9488, 0x3DD6C0),
                   pick(0xA855F7, 0xC792FF), pick(0xDB2777, 0xF982BA), pick(0x65A30D, 0xA3E635),
                   pick(0x92400E, 0xD6B08C), pick(0x475569, 0xB4C0D0)},
    };
}

QString Theme::styleSheet() const {
    const std::initializer_list<std::pair<const char*, QColor>> colours = {
        {"{page}", page},
        {"{surface}", surface},
        {"{stripe}", blend(surface, text, 0.03F)},
        {"{border}", border},
        {"{outline}", blend(surface, text, 0.24F)},
        {"{text}", text},
        {"{muted}", muted},
        {"{accent}", accent},
        {"{accentTint}", blend(surface, accent, 0.14F)},
        {"{good}", good},
        {"{goodTint}", blend(surface, good, 0.16F)},
        {"{warning}", warning},
        {"{error}", error},
        {"{errorTint}", blend(surface, error, 0.12F)},
    };
    QString sheet = kStyleSheetTemplate;
    for (const auto& [name, colour] : colours) {
        sheet.replace(name, colour.name());
    }
    return sheet;
}

QColor blend(const QColor& ground, const QColor& colour, float share) {
    const auto mix = [share](float from, float to) { return from + (to - from) * share; };
    return QColor::fromRgbF(mix(ground.redF(), colour.redF()), mix(ground.greenF(), colour.greenF()),
                            mix(ground.blueF(), colour.blueF()));
}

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
