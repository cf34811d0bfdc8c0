#include "ui/review/analysis/compare_panel.h"
#include "ui/review/analysis/errors_panel.h"
#include "ui/review/clip/clip_card.h"
#include "ui/review/evaluations/evaluation_bar.h"
#include "ui/review/review_page.h"
#include "ui/review/score_card.h"
#include "ui/review/table_card.h"

namespace wavtune {
namespace {

// These widths count digits of the window's font.
constexpr int kPanelWidth = 62;
constexpr int kWidthForPanelAndScores = 215;

}  // namespace

void ReviewPage::connectViews() {
    views_->setObjectName("reviewViews");
    views_->setAccessibleName(tr("Views"));
    views_->setToolTip(tr("V goes to the next view"));
    views_->setDrawBase(false);
    views_->setExpanding(false);
    views_->setUsesScrollButtons(false);
    views_->setStyleSheet("QTabBar::tab { padding: 4px 10px; }");
    for (const QString& title : {tr("Clips"), tr("Errors"), tr("Compare")}) {
        views_->addTab(title);
    }
    connect(views_, &QTabBar::currentChanged, this, &ReviewPage::arrangeViews);
    connect(views_, &QTabBar::currentChanged, this, &ReviewPage::showBaseline);
    connect(errors_, &ErrorsPanel::focused, this, &ReviewPage::focusOn);
    connect(compare_, &ComparePanel::focused, this, &ReviewPage::focusOn);
    connect(compare_, &ComparePanel::compared, this, &ReviewPage::showBaseline);
    arrangeViews();
}

void ReviewPage::compareWith(const fs::path& baseline) {
    awaitedBaseline_ = baseline;
    views_->setCurrentIndex(Compare);
}

void ReviewPage::arrangeViews() {
    const int digit = fontMetrics().horizontalAdvance('0');
    const int view = views_->currentIndex();
    const bool isNarrow = view != Clips && width() < kWidthForPanelAndScores * digit;
    // Hide before showing, or the window would grow to hold both.
    if (view != Errors) {
        errors_->hide();
    }
    compare_->setVisible(view == Compare);
    errors_->setVisible(view == Errors);
    scoreCard_->setVisible(!isNarrow);
    table_->setNarrow(isNarrow);
    errors_->setFixedWidth(kPanelWidth * digit);
    compare_->setFixedWidth(kPanelWidth * digit);
}

void ReviewPage::focusOn(const ClipFocus& focus) {
    // A newer evaluation would replace the clips that the user is listening to.
    if (bar_->chooser().chosen() == shown_) {
        bar_->chooser().hold();
    }
    playsNextChosen_ = true;
    table_->filters().focusOn(focus);
}

void ReviewPage::showBaseline() {
    const std::optional<int> chosen = table_->chosen();
    const std::string* text =
        chosen && views_->currentIndex() == Compare ? compare_->baselineTextOf(*chosen) : nullptr;
    clipCard_->setBaseline(text != nullptr ? std::optional(RivalText{tr("Baseline"), *text}) : std::nullopt);
}

}  // namespace wavtune
