#pragma once

#include <vector>

#include <QCoreApplication>
#include <QListWidget>
#include <QToolButton>

#include "core/train/run/run_history.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// A run's errors, warnings and remarks, the newest last.
class NoticeCard : public Card {
    Q_DECLARE_TR_FUNCTIONS(NoticeCard)

public:
    NoticeCard();

    /// Adds those not yet shown. Call `clear` first if the earlier ones have changed.
    void showNotices(const std::vector<train::Notice>& notices);
    void clear();

private:
    void filter();

    QToolButton* onlyProblems_;
    QListWidget* list_;
    size_t shown_ = 0;
};

}  // namespace wavtune
