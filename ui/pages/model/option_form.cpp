#include "ui/pages/model/option_form.h"

#include <QShortcut>

#include "core/config/hf_flags.h"
#include "ui/base/icons.h"
#include "ui/base/theme.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/option_field.h"

namespace wavtune {
namespace {

/// Every word must be in the name, an alias, the help or the group; "--learning-rate" finds learning_rate.
bool matchesSearch(const config::OptionSpec& spec, QString search) {
    QString text = QString::fromUtf8(spec.name) + ' ' + QString::fromUtf8(spec.help) + ' ' +
                   QString::fromUtf8(config::titleOf(spec.group));
    for (const std::string_view alias : spec.aliases) {
        text += ' ' + QString::fromUtf8(alias);
    }
    const QStringList words = search.replace('-', ' ').split(' ', Qt::SkipEmptyParts);
    return std::ranges::all_of(
        words, [&text](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
}

}  // namespace

OptionForm::OptionForm(DraftOptions& draft)
    : draft_(draft),
      search_(new QLineEdit),
      changedOnly_(new QCheckBox),
      groups_(new QVBoxLayout),
      noMatch_(plainLabel("noOptionMatches", "muted")) {
    setNames(search_, "optionSearch", tr("Search the options"));
    search_->setPlaceholderText(tr("Search names and help"));
    search_->setClearButtonEnabled(true);
    setFocusProxy(search_);
    changedOnly_->setObjectName("changedOnly");
    noMatch_->setText(tr("No option matches."));
    noMatch_->setAlignment(Qt::AlignCenter);

    auto* top = new QHBoxLayout;
    top->setSpacing(16);
    top->addWidget(search_, 1);
    top->addWidget(changedOnly_);
    groups_->addWidget(noMatch_);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 10, 0, 0);
    layout->setSpacing(10);
    layout->addLayout(top);
    layout->addWidget(scrollPage(groups_, tr("All options")), 1);
    connect(search_, &QLineEdit::textChanged, this, &OptionForm::filter);
    connect(changedOnly_, &QCheckBox::toggled, this, &OptionForm::filter);
    connect(&draft, &DraftOptions::changed, this, &OptionForm::markChanges);
    new QShortcut(QKeySequence::Find, this, this, [this] { search_->setFocus(Qt::ShortcutFocusReason); });
}

void OptionForm::showEvent(QShowEvent* /*event*/) {
    if (!rows_.empty()) {
        return;
    }
    std::map<config::OptionGroup, Card*> cards;
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (!spec.choiceOf.empty() || !spec.onlyFor.empty() || config::standsForOtherOptions(spec)) {
            continue;  // It only sets other options, or belongs to another command.
        }
        Card*& card = cards[spec.group];
        if (card == nullptr) {
            card = new Card(QString::fromUtf8(config::titleOf(spec.group)));
            groups_->addWidget(card);
        }
        rows_.push_back(makeRow(spec, card));
        card->body()->addWidget(rows_.back().widget);
    }
    groups_->addStretch();
    markChanges();
    filter();
}

OptionForm::Row OptionForm::makeRow(const config::OptionSpec& spec, QWidget* group) {
    const QString name = QString::fromUtf8(spec.name);
    const Row row{&spec,
                  group,
                  new QWidget,
                  plainLabel("name_" + name),
                  paragraphLabel("remark_" + name, "warning"),
                  namedButton("reset_" + name, {}, "quiet")};
    const int digit = fontMetrics().horizontalAdvance('0');
    row.name->setFixedWidth(31 * digit);
    auto* field = new OptionField(draft_, spec, "option_" + name);
    field->setFixedWidth(44 * digit);
    QLabel* help = paragraphLabel({}, "muted", QString::fromUtf8(spec.help).remove("--"));

    const QString fallback = spellingOf(spec.fallback);
    row.reset->setIcon(glyphIcon(Glyph::Reset, &Theme::accent));
    row.reset->setAccessibleName(tr("Reset %1").arg(name));
    row.reset->setToolTip(
        plainToolTip(tr("Back to the default: %1").arg(fallback.isEmpty() ? tr("not set") : fallback)));
    QSizePolicy keepsItsPlace(QSizePolicy::Fixed, QSizePolicy::Fixed);
    keepsItsPlace.setRetainSizeWhenHidden(true);
    row.reset->setSizePolicy(keepsItsPlace);
    connect(row.reset, &QPushButton::clicked, this, [this, &spec, field] {
        field->setFocus();
        draft_.set(spec.name, nullptr);
    });

    auto* words = new QVBoxLayout;
    words->setSpacing(0);
    words->addWidget(help);
    words->addWidget(row.remark);
    auto* layout = new QHBoxLayout(row.widget);
    layout->setContentsMargins(0, 1, 0, 1);
    layout->addWidget(row.name);
    layout->addWidget(field, 0, Qt::AlignVCenter);
    layout->addWidget(row.reset);
    layout->addLayout(words, 1);
    return row;
}

bool OptionForm::isChanged(const config::OptionSpec& spec) const {
    return draft_.options().value(spec.name) != spec.fallback;
}

QString OptionForm::remarkOn(const config::OptionSpec& spec) const {
    if (!spec.outrankedBy.empty() && isChanged(config::requireOption(spec.outrankedBy))) {
        return tr("Has no effect while %1 is set.").arg(QString::fromUtf8(spec.outrankedBy));
    }
    return !spec.saved && isChanged(spec) ? tr("Never written to a config file.") : QString();
}

void OptionForm::markChanges() {
    int changed = 0;
    for (const Row& row : rows_) {
        const bool isMarked = isChanged(*row.spec);
        changed += isMarked ? 1 : 0;
        row.name->setText(QString::fromUtf8(row.spec->name) + (isMarked ? " ●" : ""));
        setLook(row.name, isMarked ? "accent" : "");
        row.reset->setVisible(isMarked || draft_.faults().contains(std::string(row.spec->name)));
        showIfAny(row.remark, remarkOn(*row.spec));
    }
    changedOnly_->setText(tr("Only the %1 changed ●").arg(changed));
}

void OptionForm::filter() {
    std::map<QWidget*, bool> groupHasMatch;
    bool hasMatch = false;
    for (const Row& row : rows_) {
        const bool matches =
            matchesSearch(*row.spec, search_->text()) && (!changedOnly_->isChecked() || isChanged(*row.spec));
        row.widget->setVisible(matches);
        groupHasMatch[row.group] |= matches;
        hasMatch |= matches;
    }
    for (const auto& [group, isShown] : groupHasMatch) {
        group->setVisible(isShown);
    }
    noMatch_->setVisible(!hasMatch);
}

}  // namespace wavtune
