#include "ui/pages/monitor/notice_card.h"

#include <algorithm>
#include <array>

#include <QDateTime>
#include <QScrollBar>

#include "ui/base/theme.h"

namespace wavtune {
namespace {

/// The limit applies to remarks and to warnings separately, so that routine lines never push a warning out.
constexpr size_t kMostNoticesListed = 200;
constexpr qsizetype kLongestNotice = 2000;
constexpr double kLatestUnixTime = 1e11;

bool isRemark(const QListWidgetItem& item) {
    return !item.data(Qt::ForegroundRole).isValid();
}

}  // namespace

NoticeCard::NoticeCard()
    : Card(tr("Log")),
      onlyProblems_(quietButton("onlyWarnings", tr("only these"), tr("Show only warnings and errors"))),
      list_(new QListWidget) {
    onlyProblems_->setCheckable(true);
    onlyProblems_->setFixedHeight(fontMetrics().height() + 2);
    onlyProblems_->hide();
    header()->addWidget(onlyProblems_, 0, Qt::AlignTop);
    connect(onlyProblems_, &QToolButton::toggled, this, &NoticeCard::filter);
    setNames(list_, "notices", tr("Messages of the run"));
    list_->setWordWrap(true);
    list_->setSpacing(1);
    list_->setResizeMode(QListView::Adjust);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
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
    onlyProblems_->setChecked(false);
    onlyProblems_->hide();
}

void NoticeCard::filter() {
    for (int row = 0; row < list_->count(); ++row) {
        list_->setRowHidden(row, onlyProblems_->isChecked() && isRemark(*list_->item(row)));
    }
}

void NoticeCard::showNotices(const std::vector<train::Notice>& notices) {
    if (shown_ == notices.size()) {
        return;
    }
    const Theme theme = Theme::current();
    // Goes from the newest to the oldest, because the list has a limit.
    std::array<size_t, 2> listed{};
    const auto hasRoomFor = [&listed](bool remark) {
        return listed.at(remark ? 0 : 1)++ < kMostNoticesListed;
    };
    const int earlierRows = list_->count();
    for (size_t i = notices.size(); i-- > shown_;) {
        const train::Notice& notice = notices[i];
        if (!hasRoomFor(notice.severity == train::Severity::Info)) {
            continue;
        }
        QString text = withControlsNamed(QString::fromStdString(notice.message).left(kLongestNotice));
        auto* item = new QListWidgetItem;
        if (notice.severity != train::Severity::Info) {
            const bool isError = notice.severity == train::Severity::Error;
            text = (isError ? tr("Error: %1") : tr("Warning: %1")).arg(text);
            item->setForeground(isError ? theme.error : theme.warning);
        }
        const auto seconds = static_cast<qint64>(std::clamp(notice.time, 0.0, kLatestUnixTime));
        item->setText(QDateTime::fromSecsSinceEpoch(seconds).toString("hh:mm:ss   ") + text);
        item->setToolTip(plainToolTip(text));  // A long one may not fit the card.
        list_->insertItem(earlierRows, item);
    }
    shown_ = notices.size();
    for (int row = earlierRows; row-- > 0;) {
        if (!hasRoomFor(isRemark(*list_->item(row)))) {
            delete list_->item(row);
        }
    }
    if (onlyProblems_->isChecked()) {
        filter();
    }

    std::vector<LegendEntry> counts;
    if (const auto errors = std::ranges::count(notices, train::Severity::Error, &train::Notice::severity);
        errors > 0) {
        counts.push_back({theme.error, tr("errors: %1").arg(errors)});
    }
    if (const auto warnings = std::ranges::count(notices, train::Severity::Warning, &train::Notice::severity);
        warnings > 0) {
        counts.push_back({theme.warning, tr("warnings: %1").arg(warnings)});
    }
    setLegend(counts);
    onlyProblems_->setVisible(!counts.empty());
}

}  // namespace wavtune
