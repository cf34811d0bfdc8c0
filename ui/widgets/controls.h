#pragma once

#include <filesystem>
#include <vector>

#include <QComboBox>
#include <QFileDialog>
#include <QFrame>
#include <QIcon>
#include <QLabel>
#include <QListWidget>
#include <QProgressBar>
#include <QPushButton>
#include <QScrollArea>
#include <QSplitter>
#include <QToolButton>
#include <QVBoxLayout>
#include <QWheelEvent>

#include "ui/base/text.h"

namespace wavtune {

class ReportingJob;

/// Chooses among the rules of Theme::styleSheet.
void setLook(QWidget* widget, const char* look);

/// Tests find a widget by its object name, and a screen reader says its accessible name.
void setNames(QWidget* widget, const QString& objectName, const QString& accessibleName);

/// A `spacing` of -1 is the style's.
template <class Layout>
Layout* marginlessLayout(QWidget* parent, int spacing = -1) {
    auto* layout = new Layout(parent);
    layout->setContentsMargins({});
    layout->setSpacing(spacing);
    return layout;
}

/// A combo or spin box that the wheel leaves alone: scrolling down a page must not change the values that
/// pass under the pointer.
template <class Box>
class Steady : public Box {
protected:
    void wheelEvent(QWheelEvent* event) override { event->ignore(); }
};

/// `top` starts with `topPercent` of the height. Neither part can be collapsed.
QSplitter* verticalSplitter(QWidget* top, QWidget* bottom, int topPercent);

/// A list of models, at least `characters` wide, into which another can be typed.
QComboBox* modelChooser(int characters);

/// A label that never reads its text as markup. Use it for every label that may hold a user's text.
QLabel* plainLabel(const QString& objectName, const char* look = "", const QString& text = {});

/// A plain label that wraps, and whose text can be copied.
QLabel* paragraphLabel(const QString& objectName, const char* look = "", const QString& text = {});

/// Hides the label if `text` is empty.
void showIfAny(QLabel* label, const QString& text);

/// A bold plain label, `scale` times the usual size.
QLabel* headingLabel(const QString& text, double scale);

QPushButton* namedButton(const QString& objectName, const QString& text, const char* look = "");

/// A small flat button for a card's header. Its greys are translucent, so that they suit either theme.
QToolButton* quietButton(const QString& objectName, const QString& text, const QString& toolTip);

/// A slim bar without text.
QProgressBar* thinBar(const QString& accessibleName);

/// A line and a bar that show a job's progress, and are hidden while it is not running.
QWidget* progressView(const QString& objectName, const ReportingJob& job, const QString& firstWords);

/// Items of one size, in rows that wrap. It takes the room that it is given, and asks for none.
QListWidget* tileList(const QString& objectName, const QString& accessibleName);

/// A widget that shows an icon, `side` pixels square.
QWidget* iconView(const QIcon& icon, int side);

/// What a page shows in place of content that is not there yet: an icon, and `hint` below it.
QWidget* emptyState(const QIcon& icon, QLabel* hint);

/// Lets cards scroll up and down on the page's own background.
QScrollArea* scrollPage(QLayout* cards, const QString& accessibleName);

/// One line of plain text that is shortened in the middle when it lacks room, and never widens the window.
class ElidedLabel : public QLabel {
public:
    explicit ElidedLabel(const QString& objectName, const char* look = "");
    QSize minimumSizeHint() const override { return {0, QLabel::minimumSizeHint().height()}; }

protected:
    void paintEvent(QPaintEvent* event) override;
};

struct LegendEntry {
    QColor colour;
    QString text;
};

/// A panel with a title and a legend above its content.
class Card : public QFrame {
public:
    explicit Card(const QString& title = {});

    QVBoxLayout* body() const { return body_; }
    /// The row of the title and the legend; null for a card without a title.
    QHBoxLayout* header() const { return header_; }
    void setLegend(const std::vector<LegendEntry>& entries);

private:
    QVBoxLayout* body_;
    QHBoxLayout* header_ = nullptr;
    QLabel* legend_;
};

// Each opens a dialog that deletes itself, and returns at once.

QFileDialog* openFileDialog(QWidget* parent, const QString& title, QFileDialog::FileMode mode,
                            const QString& folder = {});

/// A name that is typed without a suffix gets that of `suggested`.
QFileDialog* saveFileDialog(QWidget* parent, const QString& title, const QString& filter,
                            const std::filesystem::path& suggested);

}  // namespace wavtune
