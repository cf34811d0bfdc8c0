#include "ui/base/widgets.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <QDir>
#include <QFile>
#include <QPainter>
#include <QStyle>

namespace wavtune {
namespace {

class IconWidget : public QWidget {
public:
    IconWidget(QIcon icon, int side) : icon_(std::move(icon)) { setFixedSize(side, side); }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        icon_.paint(&painter, rect());
    }

private:
    QIcon icon_;
};

void makePlain(QLabel* label, const QString& objectName, const char* look) {
    label->setObjectName(objectName);
    label->setTextFormat(Qt::PlainText);
    setLook(label, look);
}

}  // namespace

QString toQString(const std::filesystem::path& path) {
    return QFile::decodeName(path.c_str());
}

std::filesystem::path toPath(const QString& name) {
    return QFile::encodeName(name).toStdString();
}

QString shortPath(const std::filesystem::path& path) {
    const QString name = toQString(path);
    const QString home = QDir::homePath();
    return name.startsWith(home + '/') ? '~' + name.mid(home.size()) : name;
}

QString percentText(double fraction) {
    return std::isfinite(fraction) ? QString::number(100 * fraction, 'f', 1) + " %" : "–";
}

QString dotted(const QStringList& parts) {
    return parts.join("  ·  ");
}

QString plainToolTip(const QString& text) {
    return "<p>" + text.toHtmlEscaped() + "</p>";
}

void setLook(QWidget* widget, const char* look) {
    if (widget->property("look").toString() != look) {
        widget->setProperty("look", look);
        if (widget->testAttribute(Qt::WA_WState_Polished)) {
            widget->style()->unpolish(widget);
            widget->style()->polish(widget);
        }
    }
}

QLabel* plainLabel(const QString& objectName, const char* look) {
    auto* label = new QLabel;
    makePlain(label, objectName, look);
    return label;
}

QLabel* paragraphLabel(const QString& objectName, const char* look) {
    QLabel* label = plainLabel(objectName, look);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setMinimumWidth(1);  // Otherwise a long path, which cannot wrap, widens the window.
    return label;
}

QLabel* headingLabel(const QString& text, double scale) {
    QLabel* label = plainLabel({});
    label->setText(text);
    QFont font = label->font();
    font.setPointSizeF(QFontInfo(font).pointSizeF() * scale);
    font.setBold(true);
    label->setFont(font);
    return label;
}

QPushButton* namedButton(const QString& objectName, const QString& text, const char* look) {
    auto* button = new QPushButton(text);
    button->setObjectName(objectName);
    setLook(button, look);
    return button;
}

QListWidget* tileList(const QString& objectName, const QString& accessibleName) {
    auto* list = new QListWidget;
    list->setObjectName(objectName);
    list->setAccessibleName(accessibleName);
    list->setFlow(QListView::LeftToRight);
    list->setWrapping(true);
    list->setResizeMode(QListView::Adjust);
    list->setUniformItemSizes(true);
    list->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    list->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    return list;
}

QWidget* iconView(const QIcon& icon, int side) {
    return new IconWidget(icon, side);
}

QWidget* emptyState(const QIcon& icon, QLabel* hint) {
    auto* widget = new QWidget;
    auto* layout = new QVBoxLayout(widget);
    hint->setAlignment(Qt::AlignCenter);
    layout->setSpacing(14);
    layout->addStretch();
    layout->addWidget(iconView(icon, 48), 0, Qt::AlignCenter);
    layout->addWidget(hint);
    layout->addStretch();
    return widget;
}

ElidedLabel::ElidedLabel(const QString& objectName, const char* look) {
    makePlain(this, objectName, look);
}

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    const QRect box = contentsRect();
    painter.drawText(box, static_cast<int>(alignment()) | Qt::TextSingleLine,
                     fontMetrics().elidedText(text(), Qt::ElideMiddle, box.width() + 1));
}

Card::Card(const QString& title) : body_(new QVBoxLayout(this)), legend_(new QLabel(this)) {
    setLook(this, "card");
    setAccessibleName(title);
    body_->setContentsMargins(12, 10, 12, 8);
    body_->setSpacing(6);
    legend_->setObjectName("legend");
    if (title.isEmpty()) {
        legend_->hide();
        return;
    }
    legend_->setTextFormat(Qt::RichText);
    legend_->setWordWrap(true);
    legend_->setMinimumWidth(1);
    legend_->setAlignment(Qt::AlignRight | Qt::AlignTop);
    setLook(legend_, "muted");
    header_ = new QHBoxLayout;
    header_->addWidget(headingLabel(title, 1), 0, Qt::AlignTop);
    header_->addWidget(legend_, 1);
    body_->addLayout(header_);
}

void Card::setLegend(const std::vector<LegendEntry>& entries) {
    QStringList parts;
    for (const LegendEntry& entry : entries) {
        parts << QString("<span style='color:%1'>●</span>&nbsp;%2")
                     .arg(entry.colour.name(), entry.text.toHtmlEscaped().replace(' ', "&nbsp;"));
    }
    legend_->setText(parts.join("&nbsp;&nbsp; "));
}

QString clockText(double seconds) {
    const auto whole = static_cast<int64_t>(std::clamp(seconds, 0.0, 1e12));
    return QString::fromStdString(
        whole < 3600 ? fmt::format("{}:{:02}", whole / 60, whole % 60)
                     : fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60));
}

void showIfAny(QLabel* label, const QString& text) {
    label->setText(text);
    label->setVisible(!text.isEmpty());
}

QProgressBar* thinBar(const QString& accessibleName) {
    auto* bar = new QProgressBar;
    bar->setAccessibleName(accessibleName);
    bar->setTextVisible(false);
    bar->setFixedHeight(6);
    return bar;
}

}  // namespace wavtune
