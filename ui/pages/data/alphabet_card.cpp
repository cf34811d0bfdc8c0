#include "ui/pages/data/alphabet_card.h"

#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>

#include "ui/base/theme.h"

namespace wavtune {
namespace {

QString codePointName(char32_t character) {
    return QString("U+%1").arg(static_cast<uint>(character), 4, 16, QChar('0')).toUpper();
}

/// A combining mark needs something to sit on, and a joiner has no shape at all.
QString visibleForm(char32_t character) {
    const QString text = QString::fromUcs4(&character, 1);
    return QChar::isMark(character)    ? "◌" + text
           : QChar::isPrint(character) ? text
                                       : codePointName(character).mid(2);
}

class CharacterTile : public QStyledItemDelegate {
public:
    CharacterTile(const std::vector<commands::CharacterCount>& alphabet, QObject* parent)
        : QStyledItemDelegate(parent), alphabet_(alphabet) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
        return {option.fontMetrics.horizontalAdvance("0000") + 9, 2 * option.fontMetrics.height() + 4};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const Theme theme = Theme::current();
        const commands::CharacterCount& entry = alphabet_.at(index.row());
        const bool isFlagged = entry.isRare && !entry.isIgnored;
        const QRectF box = QRectF(option.rect).adjusted(1.5, 1.5, -1.5, -1.5);
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(option.state.testAnyFlags(QStyle::State_HasFocus | QStyle::State_MouseOver)
                            ? QPen(theme.accent)
                        : isFlagged ? QPen(theme.warning, 1, Qt::DashLine)
                                    : QPen(theme.border));
        painter->setBrush(blend(theme.surface, theme.warning, isFlagged ? 0.12F : 0));
        painter->drawRoundedRect(box, 4, 4);
        painter->setPen(entry.isIgnored ? theme.muted : theme.text);
        painter->drawText(box.adjusted(0, 1, 0, 0), Qt::AlignHCenter | Qt::AlignTop,
                          visibleForm(entry.character));
        QFont small = option.font;
        small.setPointSizeF(QFontInfo(small).pointSizeF() * 0.8);
        painter->setFont(small);
        painter->setPen(isFlagged ? theme.warning : theme.muted);
        painter->drawText(box.adjusted(0, 0, 0, -1), Qt::AlignHCenter | Qt::AlignBottom,
                          entry.count < 10'000      ? QString::number(entry.count)
                          : entry.count < 1'000'000 ? QString("%1k").arg(entry.count / 1000)
                                                    : QString("%1M").arg(entry.count / 1'000'000));
        if (entry.isIgnored) {
            painter->setPen(QPen(theme.error, 1.3));
            painter->drawLine(box.bottomLeft() + QPointF(3, -3), box.topRight() + QPointF(-3, 3));
        }
        painter->restore();
    }

private:
    const std::vector<commands::CharacterCount>& alphabet_;
};

}  // namespace

AlphabetCard::AlphabetCard(DraftOptions& draft)
    : Card(tr("Alphabet")),
      draft_(draft),
      list_(tileList("alphabet", tr("Characters of the training text, rarest first"))),
      hint_(new ElidedLabel("alphabetHint", "muted")) {
    list_->setItemDelegate(new CharacterTile(alphabet_, this));
    list_->viewport()->setAttribute(Qt::WA_Hover);
    list_->installEventFilter(this);
    body()->addWidget(list_, 1);
    body()->addWidget(hint_);
    connect(list_, &QListWidget::clicked, this, [this](const QModelIndex& index) { toggle(index.row()); });
}

void AlphabetCard::display(const std::vector<commands::CharacterCount>& alphabet,
                           const std::vector<std::string>& ignored) {
    if (draft_.options().list("chars_to_ignore").empty()) {
        modelsIgnored_ = ignored;
    }
    const int row = list_->currentRow();
    const int scrolled = list_->verticalScrollBar()->value();
    list_->clear();
    alphabet_ = alphabet;
    int trained = 0;
    int rare = 0;
    for (const commands::CharacterCount& entry : alphabet_) {
        trained += entry.isIgnored ? 0 : 1;
        rare += entry.isRare && !entry.isIgnored ? 1 : 0;
        const QString description = dotted({codePointName(entry.character), tr("count %L1").arg(entry.count),
                                            entry.isIgnored ? tr("ignored")
                                            : entry.isRare  ? tr("rare: a typing error?")
                                                            : tr("trained")});
        auto* item = new QListWidgetItem(visibleForm(entry.character), list_);
        item->setToolTip(plainToolTip(description));
        item->setData(Qt::AccessibleDescriptionRole, description);
    }
    list_->setCurrentRow(row);
    list_->doItemsLayout();
    list_->verticalScrollBar()->setValue(scrolled);
    hint_->setText(tr("%1 characters, %2 of them rare. Click one to ignore it.").arg(trained).arg(rare));
}

bool AlphabetCard::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::KeyPress && static_cast<QKeyEvent*>(event)->key() == Qt::Key_Space &&
        list_->currentRow() >= 0) {
        toggle(list_->currentRow());
        return true;
    }
    return Card::eventFilter(watched, event);
}

void AlphabetCard::toggle(int row) {
    commands::CharacterCount& entry = alphabet_.at(row);
    entry.isIgnored = !entry.isIgnored;  // Show it now: a large corpus's preview takes seconds.
    list_->viewport()->update();
    const std::vector<std::string> own = draft_.options().list("chars_to_ignore");
    std::vector<std::string> ignored =
        commands::withCharacterIgnored(own.empty() ? modelsIgnored_ : own, entry.character, entry.isIgnored);
    if (ignored.empty() && !modelsIgnored_.empty()) {
        ignored.emplace_back();  // An empty list would restore the model's own list.
    }
    draft_.set("chars_to_ignore", ignored);
}

}  // namespace wavtune
