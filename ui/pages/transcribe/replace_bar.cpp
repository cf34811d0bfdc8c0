#include "ui/pages/transcribe/replace_bar.h"

#include <QShortcut>

namespace wavtune {

ReplaceBar::ReplaceBar(UtteranceTable& utterances)
    : utterances_(utterances),
      sought_(new QLineEdit),
      replacement_(new QLineEdit),
      result_(plainLabel("searchResult", "muted")) {
    setNames(sought_, "soughtText", tr("Find"));
    setNames(replacement_, "replacementText", tr("Replace with"));
    QPushButton* replace = namedButton("replaceAll", tr("Replace all"));
    auto* row = marginlessLayout<QHBoxLayout>(this);
    for (QLineEdit* field : {sought_, replacement_}) {
        field->setPlaceholderText(field->accessibleName());
        row->addWidget(field, 1);
    }
    row->addWidget(replace);
    row->addWidget(result_);
    hide();

    connect(sought_, &QLineEdit::textChanged, this, &ReplaceBar::count);
    connect(sought_, &QLineEdit::returnPressed, this, &ReplaceBar::findNext);
    connect(replacement_, &QLineEdit::returnPressed, this, &ReplaceBar::replaceAll);
    connect(replace, &QPushButton::clicked, this, &ReplaceBar::replaceAll);
    const auto leave = [this] {
        emit left();
        hide();
    };
    new QShortcut(Qt::Key_Escape, this, this, leave, Qt::WidgetWithChildrenShortcut);
}

void ReplaceBar::begin() {
    show();
    sought_->setFocus();
    sought_->selectAll();
    count();
}

QString ReplaceBar::textOf(int row) const {
    return QString::fromStdString(utterances_.utterances()[row].text())
        .normalized(QString::NormalizationForm_C);
}

void ReplaceBar::count() {
    int lines = 0;
    for (int row = 0; row < utterances_.rowCount(); ++row) {
        lines += textOf(row).contains(sought()) ? 1 : 0;
    }
    result_->setText(sought().isEmpty() ? QString() : tr("Lines found: %1").arg(lines));
}

void ReplaceBar::findNext() {
    for (int step = 1; step <= utterances_.rowCount() && !sought().isEmpty(); ++step) {
        if (const int row = (chosenRow_ + step) % utterances_.rowCount(); textOf(row).contains(sought())) {
            emit found(row);
            return;
        }
    }
}

void ReplaceBar::replaceAll() {
    const eval::OpenRecording& open = utterances_.recording();
    std::vector<eval::TranscriptEdit> edits;
    for (int row = 0; row < utterances_.rowCount() && !sought().isEmpty(); ++row) {
        if (QString text = textOf(row); text.contains(sought())) {
            const std::string replaced = text.replace(sought(), replacement_->text()).toStdString();
            edits.push_back(eval::editTo(eval::realigned(utterances_.utterances()[row], replaced,
                                                         open.draft.frames, open.vocabulary)));
        }
    }
    utterances_.edit(edits);
    result_->setText(tr("Lines changed: %1").arg(edits.size()));
}

}  // namespace wavtune
