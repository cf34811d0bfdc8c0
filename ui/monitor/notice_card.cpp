#include "ui/monitor/notice_card.h"

#include <algorithm>

#include <QDateTime>
#include <QScrollBar>

#include "ui/base/theme.h"

namespace wavtune {
namespace {

constexpr size_t kMostNoticesListed = 500;
constexpr qsizetype kLongestNotice = 2000;
constexpr double kLatestUnixTime = 1e11;

}  // namespace

NoticeCard::NoticeCard() : Card(tr("Messages")), list_(new QListWidget) {
    list_->setObjectName("notices");
    list_->setAccessibleName(tr("Messages of the run"));
    list_->setWordWrap(true);
    list_->setSpacing(1);
    list_->setResizeMode(QListView::Adjust);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    list_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    body()->addWidget(list_, 1);

    // The list follows its end, also through a resize, until someone scrolls back.
    QScrollBar* bar = list_->verticalScrollBar();
    connect(bar, &QScrollBar::rangeChanged, this, [bar, oldEnd = 0](int /*start*/, int end) mutable {
        if (bar->value() >= std::exchange(oldEnd, end)) {
            bar->setValue(end);
        }
    });
}

void NoticeCard::clear() {
    list_->clear();
    shown_ = 0;
    setLegend({});
}

void NoticeCard::showNotices(const std::vector<Notice>& notices) {
    if (shown_ == notices.size()) {
        return;
    }
    const Theme theme = Theme::current();
    shown_ = std::max(shown_, notices.size() - std::min(notices.size(), kMostNoticesListed));
    for (; shown_ < notices.size(); ++shown_) {
        const Notice& notice = notices[shown_];
        QString text = QString::fromStdString(notice.message).left(kLongestNotice);
        auto* item = new QListWidgetItem;
        if (notice.severity != Severity::Info) {
            const bool isError = notice.severity == Severity::Error;
            text = (isError ? tr("Error: %1") : tr("Warning: %1")).arg(text);
            item->setForeground(isError ? theme.error : theme.warning);
        }
        const auto seconds = static_cast<qint64>(std::clamp(notice.time, 0.0, kLatestUnixTime));
        item->setText(QDateTime::fromSecsSinceEpoch(seconds).toString("hh:mm:ss   ") + text);
        list_->addItem(item);
    }
    while (static_cast<size_t>(list_->count()) > kMostNoticesListed) {
        delete list_->item(0);
    }

    std::vector<LegendEntry> counts;
    if (const auto errors = std::ranges::count(notices, Severity::Error, &Notice::severity); errors > 0) {
        counts.push_back({theme.error, tr("errors: %1").arg(errors)});
    }
    if (const auto warnings = std::ranges::count(notices, Severity::Warning, &Notice::severity);
        warnings > 0) {
        counts.push_back({theme.warning, tr("warnings: %1").arg(warnings)});
    }
    setLegend(counts);
}

}  // namespace wavtune
