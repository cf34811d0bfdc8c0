#include "ui/base/theme.h"

#include <utility>

#include <QApplication>
#include <QPalette>

namespace wavtune {
namespace {

constexpr const char* kStyleSheetTemplate = R"(
QMainWindow, QDialog { background: {page}; }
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
QScrollArea { background: {surface}; border: none; }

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
QLineEdit, QTextEdit, QPlainTextEdit { background: {surface}; border: 1px solid {outline}; border-radius: 5px; }
QLineEdit { padding: 3px 5px; }
QLineEdit:focus, QTextEdit:focus, QPlainTextEdit:focus { border-color: {accent}; }
QComboBox, QAbstractSpinBox {
    background: {surface}; color: {text}; border: 1px solid {outline}; border-radius: 6px; padding: 5px 4px 5px 8px;
    selection-background-color: {accentTint}; selection-color: {text};
}
QComboBox { combobox-popup: 0; }
QComboBox:hover, QComboBox:focus, QAbstractSpinBox:hover, QAbstractSpinBox:focus { border-color: {accent}; }
QComboBox:disabled, QAbstractSpinBox:disabled { background: {border}; color: {muted}; border-color: {border}; }
QComboBox::drop-down, QAbstractSpinBox::up-button, QAbstractSpinBox::down-button { border: none; width: 20px; }
QComboBox::down-arrow, QAbstractSpinBox::down-arrow, QPushButton::menu-indicator {
    image: url(:/icons/down.png); width: 11px; height: 11px;
}
QAbstractSpinBox::up-arrow { image: url(:/icons/up.png); width: 11px; height: 11px; }
QComboBox QAbstractItemView { background: {surface}; color: {text}; border: 1px solid {outline}; outline: none; }
QAbstractSpinBox QLineEdit, QComboBox QLineEdit { background: transparent; border: none; padding: 0; }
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
QMenu { background: {surface}; color: {text}; border: 1px solid {outline}; padding: 4px; }
QMenu::item { border-radius: 4px; padding: 5px 18px 5px 10px; }
QMenu::item:selected { background: {accentTint}; }
QMenu::item:disabled { color: {muted}; }
QMenu::separator { background: {border}; height: 1px; margin: 4px 0; }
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

}  // namespace wavtune
