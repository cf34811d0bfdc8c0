#include "ui/base/scroll_page.h"

#include "ui/base/widgets.h"

namespace wavtune {

QScrollArea* scrollPage(QLayout* cards, const QString& accessibleName) {
    auto* content = new QWidget;
    setLook(content, "page");
    cards->setContentsMargins({});
    cards->setSpacing(10);
    content->setLayout(cards);
    auto* area = new QScrollArea;
    setLook(area, "page");
    area->setAccessibleName(accessibleName);
    area->setFocusPolicy(Qt::NoFocus);
    area->setWidgetResizable(true);
    area->setWidget(content);
    return area;
}

}  // namespace wavtune
