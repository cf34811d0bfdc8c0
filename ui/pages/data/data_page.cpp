#include "ui/pages/data/data_page.h"

#include <QHeaderView>
#include <QTabBar>

#include "core/base/format.h"
#include "core/base/text_file.h"
#include "ui/base/icons.h"
#include "ui/base/theme.h"
#include "ui/pages/data/alphabet_card.h"
#include "ui/pages/data/clip_list.h"
#include "ui/pages/data/column_mapper.h"
#include "ui/pages/data/overview_cards.h"
#include "ui/pages/data/source_card.h"
#include "ui/state/target_view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text_table.h"

namespace wavtune {
namespace {

QTableView* problemView(ProblemTable* model, const QString& objectName, const QString& accessibleName) {
    QTableView* view = textTable(objectName, accessibleName);
    view->setModel(model);
    view->setTextElideMode(Qt::ElideMiddle);  // A reason ends with its fix, after a long path.
    for (const auto& [column, digits] :
         {std::pair(ProblemTable::Kind, 29), {ProblemTable::File, 18}, {ProblemTable::Row, 7}}) {
        view->horizontalHeader()->resizeSection(column, view->fontMetrics().horizontalAdvance('0') * digits);
    }
    view->horizontalHeader()->setStretchLastSection(true);
    return view;
}

}  // namespace

DataPage::DataPage(NewRun& newRun)
    : newRun_(newRun),
      amount_(new AmountCard),
      histogram_(new HistogramView),
      alphabet_(new AlphabetCard(newRun.draft())),
      classes_(new ClassCard),
      clips_(new ClipList(newRun.draft())),
      problems_(new ProblemTable(&commands::DataPreview::problems, tr("Why it is set aside"), this)),
      warnings_(new ProblemTable(&commands::DataPreview::warnings, tr("Why it deserves a look"), this)),
      notes_(new QListWidget),
      columns_(new ColumnMapper(newRun.draft())),
      tabs_(new QTabWidget),
      problem_(paragraphLabel("dataProblem", "alert")),
      choices_(makeChoices()),
      overview_(makeOverview()),
      details_(makeDetails()) {
    setObjectName("dataPage");
    QLabel* hint = paragraphLabel(
        "dataHint", "muted",
        tr("Choose your recordings above, or drop their folder on this window.\n\n"
           "Each needs its transcript: in a text file of the same name, or in a table with the columns "
           "“path” and “text”.\nCommon Voice, LibriSpeech and NeMo corpora work as they come."));
    empty_ = emptyState(glyphIcon(Glyph::Folder, &Theme::muted), hint);
    auto* source = new SourceCard(newRun);
    setFocusProxy(source);

    auto* layout = marginlessLayout<QVBoxLayout>(this, /*spacing=*/10);
    layout->addWidget(source);
    layout->addWidget(problem_);
    layout->addWidget(choices_, 1);
    layout->addWidget(overview_);
    layout->addWidget(details_, 1);
    layout->addWidget(empty_, 1);
    connect(alphabet_, &AlphabetCard::letterChosen, this, [this](const QString& letter) {
        tabs_->setCurrentIndex(Clips);
        clips_->showClipsWith(letter);
    });
    connect(&newRun.data(), &DataWatch::changed, this, &DataPage::refresh);
    refresh();
}

QTreeWidget* DataPage::makeChoices() {
    auto* list = new QTreeWidget;
    setNames(list, "dataChoices", tr("Ways to read the data"));
    list->setHeaderLabels({tr("Click the right one"), tr("Example")});
    list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    list->setRootIsDecorated(false);
    const auto choose = [this, list](QTreeWidgetItem* item) {
        const data::Choice choice = offered_.at(list->indexOfTopLevelItem(item));
        if (choice.folder.empty()) {
            newRun_.draft().edit(tr("choice of data"), choice.options);
        } else {
            newRun_.chooseData(choice.folder);
        }
    };
    connect(list, &QTreeWidget::itemClicked, this, choose);
    connect(list, &QTreeWidget::itemActivated, this, choose);
    return list;
}

void DataPage::offer(const std::vector<data::Choice>& choices) {
    choices_->setVisible(!choices.empty());
    if (std::exchange(offered_, choices) == choices) {
        return;
    }
    choices_->clear();
    for (const data::Choice& choice : choices) {
        new QTreeWidgetItem(choices_,
                            {QString::fromStdString(choice.name), QString::fromStdString(choice.sample)});
    }
}

QWidget* DataPage::makeOverview() {
    auto* lengths = new Card(tr("Clip lengths"));
    lengths->body()->addWidget(histogram_, 1);
    auto* overview = new QWidget;
    overview->setFixedHeight(fontMetrics().height() * 11);
    auto* layout = marginlessLayout<QHBoxLayout>(overview, /*spacing=*/10);
    layout->addWidget(amount_);
    layout->addWidget(lengths, 1);
    layout->addWidget(alphabet_, 2);
    layout->addWidget(classes_, 2);
    return overview;
}

QWidget* DataPage::makeDetails() {
    setNames(notes_, "dataNotes", tr("Notes"));
    notes_->setWordWrap(true);
    notes_->setSpacing(4);
    tabs_->setObjectName("dataTabs");
    tabs_->tabBar()->setAccessibleName(tr("Details of the data"));
    tabs_->addTab(clips_, tr("Clips"));
    tabs_->addTab(problemView(problems_, "dataProblems", tr("Rows that are set aside")), {});
    tabs_->addTab(problemView(warnings_, "dataWarnings", tr("Rows that are used, but look wrong")), {});
    tabs_->addTab(notes_, {});
    tabs_->addTab(columns_, tr("Columns"));
    auto* card = new Card;
    card->body()->setContentsMargins(12, 4, 12, 8);
    card->body()->addWidget(tabs_);
    return card;
}

void DataPage::refresh() {
    const DataWatch& watch = newRun_.data();
    const std::shared_ptr<const commands::DataPreview>& preview = watch.preview();
    const std::optional<data::TablePreview>& table = watch.onDisk().table;
    if (preview && shown_.lock() != preview) {
        shown_ = preview;
        clips_->setHost(watch.host());
        clips_->display(preview);
        problems_->display(preview);
        warnings_->display(preview);
        display(*preview);
    }
    if (table && !watch.isBusy()) {
        columns_->display(*table);
    }
    // Without a preview only the columns can be shown, and choosing others is the likely fix.
    const bool gainsClips = preview && !tabs_->isTabVisible(Clips) && !table;
    for (const Tab tab : {Clips, Problems, Warnings, Notes}) {
        tabs_->setTabVisible(tab, preview != nullptr);
    }
    tabs_->setTabVisible(Manifest, table.has_value());
    if (!preview && table) {
        tabs_->setCurrentIndex(Manifest);
    } else if (gainsClips || (preview && details_->isHidden())) {
        tabs_->setCurrentIndex(Clips);
    }
    const bool hasDetails = preview || (table && !watch.problem().isEmpty());
    showIfAny(problem_, withControlsNamed(watch.problem()));
    offer(watch.onDisk().choices);
    overview_->setVisible(preview != nullptr);
    details_->setVisible(hasDetails);
    empty_->setVisible(!hasDetails && choices_->isHidden());
}

void DataPage::display(const commands::DataPreview& preview) {
    amount_->display(preview);
    histogram_->display(preview.histogram);
    alphabet_->display(preview);
    classes_->display(preview.labels);
    alphabet_->setVisible(viewOf(preview.target).hasWords);
    classes_->setVisible(!viewOf(preview.target).hasWords);
    notes_->clear();
    for (const std::vector<Note>* notes : {&newRun_.data().onDisk().notes, &preview.notes}) {
        for (const Note& note : *notes) {
            const QString message = withControlsNamed(QString::fromStdString(note.message));
            notes_->addItem(note.isWarning ? tr("Warning: %1").arg(message) : message);
        }
    }
    tabs_->setTabText(Warnings, tr("Warnings (%L1)").arg(preview.warnings.size()));
    tabs_->setTabText(Notes, tr("Notes (%1)").arg(notes_->count()));
    tabs_->setTabText(Problems, preview.problems.empty()
                                    ? tr("Problems (0)")
                                    : tr("⚠ Problems (%L1)").arg(preview.problems.size()));
}

}  // namespace wavtune
