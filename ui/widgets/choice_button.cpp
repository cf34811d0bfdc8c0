#include "ui/widgets/choice_button.h"

#include <QPainter>

#include "ui/base/theme.h"
#include "ui/widgets/controls.h"

namespace wavtune {

ChoiceButton::ChoiceButton(const QString& objectName, const QIcon& icon, const QString& title,
                           const QString& explanation)
    : mark_(iconView(icon, icon.isNull() ? 16 : 28)), remark_(plainLabel({}, "muted")) {
    setNames(this, objectName, title);
    setAccessibleDescription(explanation);
    setCursor(Qt::PointingHandCursor);
    setCheckable(icon.isNull());
    setLook(this, "choice");
    auto* detail = new ElidedLabel({}, "muted");
    detail->setText(explanation);

    auto* grid = new QGridLayout(this);
    const int margin = isCheckable() ? 7 : 13;
    grid->setContentsMargins(margin + 5, margin, margin + 5, margin);
    grid->setHorizontalSpacing(margin + 4);
    grid->setVerticalSpacing(2);
    grid->addWidget(mark_, 0, 0, 2, 1);
    grid->addWidget(headingLabel(title, isCheckable() ? 1 : 1.15), 0, 1);
    grid->addWidget(remark_, 0, 2);
    grid->addWidget(detail, 1, 1, 1, 2);
    grid->setColumnStretch(1, 1);
}

void ChoiceButton::setRemark(const QString& remark, const char* look) {
    remark_->setText(remark);
    setLook(remark_, look);
}

QSize ChoiceButton::sizeHint() const {
    return layout()->sizeHint();
}

QSize ChoiceButton::minimumSizeHint() const {
    return layout()->minimumSize();
}

void ChoiceButton::paintEvent(QPaintEvent* event) {
    QPushButton::paintEvent(event);
    if (!isCheckable()) {
        return;
    }
    const Theme theme = Theme::current();
    const QPointF centre = QRectF(mark_->geometry()).center();
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(isChecked() ? theme.accent : theme.muted, 1.4));
    painter.drawEllipse(centre, 7, 7);
    if (isChecked()) {
        painter.setBrush(theme.accent);
        painter.drawEllipse(centre, 3.2, 3.2);
    }
}

}  // namespace wavtune
