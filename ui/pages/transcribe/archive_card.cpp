#include "ui/pages/transcribe/archive_card.h"

#include <QHeaderView>

#include "ui/widgets/text_table.h"

namespace wavtune {

ArchiveCard::ArchiveCard(ArchiveWatch& archive)
    : archive_(archive),
      recordings_(new RecordingTable(archive, this)),
      tabs_(new QTabWidget),
      list_(new QTableView),
      suggestionList_(new QTableWidget(0, 2)),
      totals_(paragraphLabel("archiveTotals", "muted")),
      locate_(namedButton("locateRecordings", tr("Locate the missing recordings…"))),
      train_(namedButton("addToTraining", tr("Add to training…"))) {
    setAccessibleName(tr("The archive"));
    setFixedWidth(44 * fontMetrics().horizontalAdvance('0'));
    list_->setModel(recordings_);
    styleAsPathTable(list_, "recordings", tr("Recordings"));
    QHeaderView* header = list_->horizontalHeader();
    header->setStretchLastSection(false);
    header->setSectionResizeMode(RecordingTable::Name, QHeaderView::Stretch);
    header->resizeSection(RecordingTable::Length, fontMetrics().horizontalAdvance("0:00:00") + 12);
    header->resizeSection(RecordingTable::State,
                          fontMetrics().horizontalAdvance(tr("%1 checked").arg("00:00")) + 12);
    setNames(tabs_, "archiveViews", tr("Ways through the archive"));
    tabs_->tabBar()->setAccessibleName(tabs_->accessibleName());
    tabs_->setDocumentMode(true);
    tabs_->tabBar()->setDrawBase(false);
    tabs_->addTab(list_, tr("Recordings"));
    tabs_->addTab(makeSuggestions(), tr("To check next"));
    train_->setToolTip(tr("Train a model on the checked lines too"));
    for (QWidget* widget : std::initializer_list<QWidget*>{tabs_, totals_, locate_, train_}) {
        body()->addWidget(widget, widget == tabs_ ? 1 : 0);
    }

    connect(&archive, &ArchiveWatch::changed, this, &ArchiveCard::refresh);
    connect(&archive, &ArchiveWatch::opened, this, [this] { tabs_->setCurrentWidget(list_); });
    connect(tabs_, &QTabWidget::currentChanged, this, &ArchiveCard::suggest);
    connect(list_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& current) {
                if (const eval::RecordingStatus* status = recordings_->at(current.row())) {
                    chosenId_ = status->recording.id;
                    emit chosenChanged();
                }
            });
    connect(locate_, &QPushButton::clicked, this, [this] {
        connect(openFileDialog(this, tr("Choose the folder that the recordings are in now"),
                               QFileDialog::Directory),
                &QFileDialog::fileSelected, this,
                [this](const QString& folder) { archive_.locate(toPath(folder)); });
    });
    connect(train_, &QPushButton::clicked, this, &ArchiveCard::trainingRequested);
    refresh();
}

QWidget* ArchiveCard::makeSuggestions() {
    styleAsTextTable(suggestionList_, "suggestions", tr("Lines to check next"));
    suggestionList_->setHorizontalHeaderLabels({tr("Where"), tr("Text")});
    suggestionList_->horizontalHeader()->setStretchLastSection(true);
    suggestionList_->setColumnWidth(0, 17 * fontMetrics().horizontalAdvance('0'));
    suggestionList_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    connect(suggestionList_, &QTableWidget::currentCellChanged, this,
            [this](int row, int /*column*/, int before) {
                if (row >= 0 && row != before) {
                    const eval::Suggestion line = suggestions_.at(row);
                    choose(line.recording.id);
                    emit lineChosen((line.utterance.start + line.utterance.end) / 2);
                }
            });
    auto* page = new QWidget;
    auto* layout = marginlessLayout<QVBoxLayout>(page);
    layout->addWidget(progressView("suggestionProgress", suggesting_, tr("Reading transcripts")));
    layout->addWidget(suggestionList_, 1);
    return page;
}

void ArchiveCard::choose(const std::string& id) {
    list_->setCurrentIndex(recordings_->index(recordings_->rowOf(id), RecordingTable::Name));
}

void ArchiveCard::refresh() {
    double seconds = 0;
    double checked = 0;
    int transcribed = 0;
    for (const eval::RecordingStatus& status : archive_.recordings()) {
        seconds += status.recording.seconds;
        checked += status.checkedSeconds;
        transcribed += status.draftTime ? 1 : 0;
    }
    totals_->setText(dotted({tr("%L1 of %L2 transcribed").arg(transcribed).arg(recordings_->rowCount()),
                             tr("%1 of %2 checked").arg(clockText(std::ceil(checked)), clockText(seconds))}));
    locate_->setVisible(std::ranges::any_of(archive_.recordings(), &eval::RecordingStatus::isMissing));
    train_->setEnabled(checked > 0);
    if (!list_->currentIndex().isValid() && recordings_->rowCount() > 0) {
        list_->setCurrentIndex(
            recordings_->index(std::max(0, recordings_->rowOf(chosenId_)), RecordingTable::Name));
    } else {
        emit chosenChanged();
    }
}

void ArchiveCard::suggest() {
    showSuggestions({});
    suggesting_.cancel();
    if (tabs_->currentWidget() != list_) {
        suggesting_.start([archive = archive_.archive()](
                              Reporter& reporter) { return eval::suggestWhatToCheck(archive, reporter); },
                          [this](std::vector<eval::Suggestion> found) { showSuggestions(std::move(found)); },
                          [this](const QString& cause) { emit reported(cause, true); });
    }
}

void ArchiveCard::showSuggestions(std::vector<eval::Suggestion> suggestions) {
    suggestionList_->setCurrentCell(-1, -1);
    suggestions_ = std::move(suggestions);
    suggestionList_->setRowCount(static_cast<int>(suggestions_.size()));
    for (int row = 0; const auto& [recording, utterance] : suggestions_) {
        auto* place = new QTableWidgetItem(dotted({clockText(utterance.start), toQString(recording.name)}));
        place->setToolTip(plainToolTip(place->text()));
        suggestionList_->setItem(row, 0, place);
        suggestionList_->setItem(row++, 1, new QTableWidgetItem(QString::fromStdString(utterance.text())));
    }
    goToNextSuggestion();
}

bool ArchiveCard::goToNextSuggestion() {
    const int next = suggestionList_->currentRow() + 1;
    if (next >= suggestionList_->rowCount()) {
        return false;
    }
    suggestionList_->setCurrentCell(next, 0);
    return true;
}

}  // namespace wavtune
