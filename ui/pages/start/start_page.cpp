#include "ui/pages/start/start_page.h"

#include "ui/base/icons.h"
#include "ui/base/theme.h"
#include "ui/pages/start/recent_runs.h"
#include "ui/widgets/choice_button.h"

namespace wavtune {

StartPage::StartPage() : refusal_(paragraphLabel("refusal", "alert")) {
    setObjectName("startPage");
    auto* choices = new QVBoxLayout;
    const auto offer = [&](const char* name, Glyph glyph, const QString& title, const QString& explanation,
                           void (StartPage::*signal)()) {
        auto* button = new ChoiceButton(name, glyphIcon(glyph, &Theme::accent), title, explanation);
        choices->addWidget(button);
        connect(button, &QPushButton::clicked, this, signal);
        return button;
    };
    setFocusProxy(offer("newRunButton", Glyph::Plus, tr("New run"),
                        tr("Fine-tune a model on your own recordings."), &StartPage::newRunRequested));
    offer("demoButton", Glyph::Play, tr("Try the demo"),
          tr("Teach an English model Italian. Downloads 0.4 GB."), &StartPage::demoRequested);
    offer("folderButton", Glyph::Folder, tr("Open a run…"),
          tr("Watch one that is going, or review one that has ended."), &StartPage::openRequested);
    offer("configButton", Glyph::Document, tr("Import a config…"),
          tr("Look over a JSON file of options, then run it."), &StartPage::importRequested);

    auto* recent = new RecentRuns;
    recent->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    connect(recent, &RecentRuns::chosen, this, &StartPage::runChosen);
    auto* columns = new QHBoxLayout;
    columns->addLayout(choices, 1);
    columns->addWidget(recent, 1);

    QLabel* purpose = plainLabel({}, "muted");
    purpose->setText(tr("Fine-tune wav2vec2 on your own speech, and hear where it is wrong."));
    QLabel* dropHint = plainLabel({}, "muted");
    dropHint->setText(tr("Or drop recordings, a manifest, a config or a run folder on this window."));
    refusal_->hide();

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(48, 0, 48, 0);
    layout->setSpacing(10);
    layout->addStretch(2);
    layout->addWidget(iconView(applicationIcon(), 76), 0, Qt::AlignCenter);
    layout->addWidget(headingLabel("wavtune", 2.4), 0, Qt::AlignCenter);
    layout->addWidget(purpose, 0, Qt::AlignCenter);
    layout->addSpacing(18);
    layout->addLayout(columns);
    layout->addSpacing(8);
    layout->addWidget(dropHint, 0, Qt::AlignCenter);
    layout->addWidget(refusal_);
    layout->addStretch(3);
}

void StartPage::showRefusal(const QString& cause) {
    showIfAny(refusal_, cause);
}

}  // namespace wavtune
