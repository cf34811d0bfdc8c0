#include "ui/start/start_page.h"

#include <QFileDialog>

#include "ui/base/theme.h"
#include "ui/base/widgets.h"

namespace wavtune {
namespace {

/// A large button with an icon, a title and a line that explains it.
class ChoiceButton : public QPushButton {
public:
    ChoiceButton(const QString& name, Glyph glyph, const QString& title, const QString& explanation) {
        setObjectName(name);
        setAccessibleName(title);
        setAccessibleDescription(explanation);
        setCursor(Qt::PointingHandCursor);
        QLabel* detail = plainLabel({}, "muted");
        detail->setText(explanation);

        auto* grid = new QGridLayout(this);
        grid->setContentsMargins(18, 14, 18, 14);
        grid->setHorizontalSpacing(16);
        grid->setVerticalSpacing(3);
        grid->addWidget(iconView(glyphIcon(glyph, &Theme::accent), 28), 0, 0, 2, 1);
        grid->addWidget(headingLabel(title, 1.15), 0, 1);
        grid->addWidget(detail, 1, 1);
    }

    QSize sizeHint() const override { return layout()->sizeHint(); }
    QSize minimumSizeHint() const override { return sizeHint(); }
};

}  // namespace

StartPage::StartPage(RunSession& session) : session_(session) {
    setObjectName("startPage");
    auto* demo = new ChoiceButton("demoButton", Glyph::Play, tr("Try the demo"),
                                  tr("Teach an English model Italian. Downloads the model and the speech."));
    auto* config = new ChoiceButton("configButton", Glyph::Document, tr("Run a config…"),
                                    tr("Start the fine-tune that a JSON file of options describes."));
    auto* folder = new ChoiceButton("folderButton", Glyph::Folder, tr("Open a run folder…"),
                                    tr("Watch a run that is going, or review one that has ended."));
    setFocusProxy(demo);
    QLabel* purpose = plainLabel({}, "muted");
    purpose->setText(tr("Fine-tune wav2vec2 on your own speech, and hear where it is wrong."));
    QLabel* dropHint = plainLabel({}, "muted");
    dropHint->setText(tr("Or drop a config or a run folder on this window."));
    QLabel* refusal = paragraphLabel("refusal", "alert");
    refusal->hide();

    auto* column = new QVBoxLayout;
    column->setSpacing(10);
    column->addStretch(2);
    column->addWidget(iconView(applicationIcon(), 84), 0, Qt::AlignCenter);
    column->addWidget(headingLabel("wavtune", 2.4), 0, Qt::AlignCenter);
    column->addWidget(purpose, 0, Qt::AlignCenter);
    column->addSpacing(22);
    for (QWidget* choice : {demo, config, folder}) {
        column->addWidget(choice);
    }
    column->addSpacing(8);
    column->addWidget(dropHint, 0, Qt::AlignCenter);
    column->addWidget(refusal);
    column->addStretch(3);
    auto* row = new QHBoxLayout(this);
    row->addStretch(1);
    row->addLayout(column, 2);
    row->addStretch(1);

    connect(demo, &QPushButton::clicked, &session, &RunSession::startDemo);
    connect(config, &QPushButton::clicked, this, &StartPage::chooseConfig);
    connect(folder, &QPushButton::clicked, this, &StartPage::chooseRunFolder);
    connect(&session, &RunSession::opened, refusal, &QWidget::hide);
    connect(&session, &RunSession::refused, refusal, [refusal](const QString& cause) {
        refusal->setText(cause);
        refusal->show();
    });
}

void StartPage::chooseConfig() {
    const QString file =
        QFileDialog::getOpenFileName(this, tr("Run a config"), {}, tr("Configs (*.json);;All files (*)"));
    if (!file.isEmpty()) {
        session_.open(toPath(file));
    }
}

void StartPage::chooseRunFolder() {
    const QString folder = QFileDialog::getExistingDirectory(this, tr("Open a run folder"));
    if (!folder.isEmpty()) {
        session_.open(toPath(folder));
    }
}

}  // namespace wavtune
