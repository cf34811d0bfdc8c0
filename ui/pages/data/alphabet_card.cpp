#include "ui/pages/data/alphabet_card.h"

#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QToolButton>

#include "core/base/unicode.h"
#include "ui/base/theme.h"

namespace wavtune {
namespace {

QString codePointName(char32_t character) {
    return QString("U+%1").arg(static_cast<uint>(character), 4, 16, QChar('0')).toUpper();
}

bool isTrained(const commands::AlphabetEntry& entry) {
    return entry.use == commands::AlphabetEntry::Use::Trained;
}

/// A combining mark needs something to sit on, and a joiner has no shape at all.
QString visibleForm(const commands::AlphabetEntry& entry) {
    const char32_t character = toCodePoints(entry.text).front();
    const QString text = QString::fromStdString(entry.text);
    return QChar::isMark(character)    ? "◌" + text
           : QChar::isPrint(character) ? text
                                       : codePointName(character).mid(2);
}

class CharacterTile : public QStyledItemDelegate {
public:
    CharacterTile(const std::vector<commands::AlphabetEntry>& alphabet, QObject* parent)
        : QStyledItemDelegate(parent), alphabet_(alphabet) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const int text = option.fontMetrics.horizontalAdvance(index.data().toString());
        return {std::max(option.fontMetrics.horizontalAdvance("0000"), text) + 9,
                2 * option.fontMetrics.height() + 4};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const Theme theme = Theme::current();
        const commands::AlphabetEntry& entry = alphabet_.at(index.row());
        const bool isFlagged = entry.isRare && isTrained(entry);
        const QRectF box = QRectF(option.rect).adjusted(1.5, 1.5, -1.5, -1.5);
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(option.state.testAnyFlags(QStyle::State_HasFocus | QStyle::State_MouseOver)
                            ? QPen(theme.accent)
                        : isFlagged ? QPen(theme.warning, 1, Qt::DashLine)
                                    : QPen(theme.border));
        painter->setBrush(blend(theme.surface, theme.warning, isFlagged ? 0.12F : 0));
        painter->drawRoundedRect(box, 4, 4);
        painter->setPen(!isTrained(entry) ? theme.muted : theme.text);
        painter->drawText(box.adjusted(0, 1, 0, 0), Qt::AlignHCenter | Qt::AlignTop, visibleForm(entry));
        QFont small = option.font;
        small.setPointSizeF(QFontInfo(small).pointSizeF() * 0.8);
        painter->setFont(small);
        painter->setPen(isFlagged ? theme.warning : theme.muted);
        painter->drawText(box.adjusted(0, 0, 0, -1), Qt::AlignHCenter | Qt::AlignBottom,
                          entry.count < 10'000      ? QString::number(entry.count)
                          : entry.count < 1'000'000 ? QString("%1k").arg(entry.count / 1000)
                                                    : QString("%1M").arg(entry.count / 1'000'000));
        if (!isTrained(entry)) {
            painter->setPen(QPen(theme.error, 1.3));
            painter->drawLine(box.bottomLeft() + QPointF(3, -3), box.topRight() + QPointF(-3, 3));
        }
        painter->restore();
    }

private:
    const std::vector<commands::AlphabetEntry>& alphabet_;
};

}  // namespace

AlphabetCard::AlphabetCard(DraftOptions& draft)
    : Card(tr("Alphabet")),
      draft_(draft),
      list_(tileList("alphabet",
                     tr("Characters of the training text, rarest first, and then those that are removed"))),
      ignore_(quietButton("ignoreLetter", {}, tr("Change whether the transcripts keep it (Space)"))),
      hint_(new ElidedLabel("alphabetHint", "muted")) {
    list_->setItemDelegate(new CharacterTile(alphabet_, this));
    list_->setUniformItemSizes(false);
    list_->viewport()->setAttribute(Qt::WA_Hover);
    list_->installEventFilter(this);
    header()->addWidget(ignore_);
    body()->addWidget(list_, 1);
    body()->addWidget(hint_);
    connect(list_, &QListWidget::clicked, this, [this](const QModelIndex& index) { activate(index.row()); });
    connect(list_, &QListWidget::currentRowChanged, this, &AlphabetCard::offerIgnoring);
    connect(ignore_, &QToolButton::clicked, this, [this] { toggle(list_->currentRow()); });
    offerIgnoring();
}

void AlphabetCard::display(const commands::DataPreview& preview) {
    using Entry = commands::AlphabetEntry;
    savedRules_ = preview.savedRules;
    const std::string current = list_->currentRow() >= 0 ? alphabet_.at(list_->currentRow()).text : "";
    const int scrolled = list_->verticalScrollBar()->value();
    list_->clear();
    alphabet_ = preview.alphabet;
    int trained = 0;
    int rare = 0;
    for (const Entry& entry : alphabet_) {
        const bool isTag = entry.kind == Entry::Kind::Tag;
        trained += isTrained(entry) && !isTag ? 1 : 0;
        rare += entry.isRare ? 1 : 0;
        const QString use = entry.use == Entry::Use::Ignored ? tr("ignored")
                            : !isTrained(entry)
                                ? (isTag ? tr("removed: not speech") : tr("removed: punctuation"))
                            : entry.isRare                    ? tr("rare: a typing error?")
                            : entry.kind == Entry::Kind::Mark ? tr("trained as a letter")
                                                              : tr("trained");
        const QString description =
            dotted({isTag ? tr("tag") : codePointName(toCodePoints(entry.text).front()),
                    tr("count %L1").arg(entry.count), use});
        auto* item = new QListWidgetItem(visibleForm(entry), list_);
        item->setToolTip(plainToolTip(description));
        item->setData(Qt::AccessibleDescriptionRole, description);
    }
    if (const auto found = std::ranges::find(alphabet_, current, &Entry::text); found != alphabet_.end()) {
        list_->setCurrentRow(static_cast<int>(found - alphabet_.begin()));
    }
    list_->doItemsLayout();
    list_->verticalScrollBar()->setValue(scrolled);
    const QString counts = tr("%1 characters, %2 of them rare.").arg(trained).arg(rare);
    const QString advice = tr("Click a letter for its clips, or a mark to keep or remove it.");
    hint_->setText(counts + ' ' +
                   (preview.knowsModel ? tr("Click a letter or a mark.")
                                       : tr("The model's own vocabulary may change this.")));
    hint_->setToolTip(plainToolTip(advice));
}

bool AlphabetCard::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::KeyPress && static_cast<QKeyEvent*>(event)->key() == Qt::Key_Space &&
        list_->currentRow() >= 0) {
        toggle(list_->currentRow());
        return true;
    }
    return Card::eventFilter(watched, event);
}

void AlphabetCard::activate(int row) {
    if (const commands::AlphabetEntry& entry = alphabet_.at(row);
        entry.kind == commands::AlphabetEntry::Kind::Letter && isTrained(entry)) {
        emit letterChosen(QString::fromStdString(entry.text));
    } else {
        toggle(row);
    }
}

void AlphabetCard::toggle(int row) {
    using Use = commands::AlphabetEntry::Use;
    commands::AlphabetEntry& entry = alphabet_.at(row);
    const Json changes = commands::changesThatToggle(entry, draft_.options(), savedRules_);
    // Show it now: a large corpus's preview takes seconds.
    entry.use = !isTrained(entry)                                     ? Use::Trained
                : entry.kind == commands::AlphabetEntry::Kind::Letter ? Use::Ignored
                                                                      : Use::Removed;
    list_->viewport()->update();
    offerIgnoring();
    draft_.edit(tr("change to the alphabet"), changes);
}

void AlphabetCard::offerIgnoring() {
    const int row = list_->currentRow();
    ignore_->setVisible(row >= 0);
    if (row >= 0) {
        const commands::AlphabetEntry& entry = alphabet_.at(row);
        ignore_->setText(
            (isTrained(entry) ? tr("Remove %1") : tr("Keep %1")).arg(visibleForm(entry).replace('&', "&&")));
    }
}

}  // namespace wavtune
