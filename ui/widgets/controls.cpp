#include "ui/widgets/controls.h"

#include <utility>

#include <QPainter>
#include <QStyle>

#include "core/base/format.h"
#include "ui/base/reporting_job.h"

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

constexpr int kProgressTicks = 1000;

QString progressText(const Progress& progress) {
    const auto amount = [&progress](int64_t count) {
        return progress.unit == "bytes" ? QString::fromStdString(formatBytes(count))
                                        : QString("%L1").arg(count);
    };
    const QString task = QString::fromStdString(progress.task);
    return progress.total > 0
               ? ReportingJob::tr("%1: %2 of %3").arg(task, amount(progress.done), amount(progress.total))
               : task;
}

}  // namespace

void setLook(QWidget* widget, const char* look) {
    if (widget->property("look").toString() != look) {
        widget->setProperty("look", look);
        if (widget->testAttribute(Qt::WA_WState_Polished)) {
            widget->style()->unpolish(widget);
            widget->style()->polish(widget);
        }
    }
}

void setNames(QWidget* widget, const QString& objectName, const QString& accessibleName) {
    widget->setObjectName(objectName);
    widget->setAccessibleName(accessibleName);
}

QSplitter* verticalSplitter(QWidget* top, QWidget* bottom, int topPercent) {
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(top);
    splitter->addWidget(bottom);
    splitter->setSizes({100 * topPercent, 100 * (100 - topPercent)});  // Only their ratio counts.
    return splitter;
}

QComboBox* modelChooser(int characters) {
    auto* chooser = new QComboBox;
    chooser->setEditable(true);
    chooser->setInsertPolicy(QComboBox::NoInsert);
    chooser->setCompleter(nullptr);  // It would complete a run's path to a checkpoint's.
    chooser->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    chooser->setMinimumContentsLength(characters);
    return chooser;
}

QLabel* plainLabel(const QString& objectName, const char* look, const QString& text) {
    auto* label = new QLabel;
    makePlain(label, objectName, look);
    label->setText(text);
    return label;
}

QLabel* paragraphLabel(const QString& objectName, const char* look, const QString& text) {
    QLabel* label = plainLabel(objectName, look, text);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setMinimumWidth(1);  // Otherwise a long path, which cannot wrap, widens the window.
    return label;
}

QLabel* headingLabel(const QString& text, double scale) {
    QLabel* label = plainLabel({}, "", text);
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
    setNames(list, objectName, accessibleName);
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

QToolButton* quietButton(const QString& objectName, const QString& text, const QString& toolTip) {
    auto* button = new QToolButton;
    button->setObjectName(objectName);
    button->setText(text);
    button->setToolTip(toolTip);
    button->setAccessibleName(toolTip);
    button->setFocusPolicy(Qt::TabFocus);
    button->setStyleSheet(R"(
        QToolButton { background: transparent; border: 1px solid rgba(128, 128, 128, 70); border-radius: 4px;
            padding: 0 1px; margin-left: 3px; }
        QToolButton:hover { background: rgba(128, 128, 128, 35); }
        QToolButton:checked { background: rgba(128, 128, 128, 70); }
        QToolButton:focus { border-color: palette(highlight); }
        QToolButton::menu-indicator { image: none; })");
    return button;
}

QWidget* progressView(const QString& objectName, const ReportingJob& job, const QString& firstWords) {
    auto* label = new ElidedLabel(objectName, "muted");
    auto* bar = thinBar(firstWords);
    auto* view = new QWidget;
    auto* layout = marginlessLayout<QVBoxLayout>(view, /*spacing=*/3);
    layout->addWidget(label);
    layout->addWidget(bar);
    view->hide();
    QObject::connect(&job, &ReportingJob::progressed, view, [&job, view, label, bar, firstWords] {
        const Progress progress = job.progress();
        label->setText(progress.task.empty() ? firstWords : progressText(progress));
        bar->setMaximum(progress.total > 0 ? kProgressTicks : 0);
        bar->setValue(progress.total > 0 ? static_cast<int>(progress.done * kProgressTicks / progress.total)
                                         : 0);
        view->setVisible(job.isRunning());
    });
    return view;
}

QFileDialog* openFileDialog(QWidget* parent, const QString& title, QFileDialog::FileMode mode,
                            const QString& folder) {
    auto* dialog = new QFileDialog(parent, title, folder);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    dialog->open();
    return dialog;
}

QFileDialog* saveFileDialog(QWidget* parent, const QString& title, const QString& filter,
                            const std::filesystem::path& suggested) {
    auto* dialog = new QFileDialog(parent, title, toQString(suggested.parent_path()), filter);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(toQString(suggested.extension()));
    dialog->selectFile(toQString(suggested.filename()));
    dialog->open();
    return dialog;
}

}  // namespace wavtune
