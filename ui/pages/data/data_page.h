#pragma once

#include <QListWidget>
#include <QTabWidget>
#include <QTreeWidget>

#include "ui/state/new_run.h"

class QLabel;

namespace wavtune {

class AlphabetCard;
class AmountCard;
class ClassCard;
class ClipList;
class ColumnMapper;
class HistogramView;
class ProblemTable;

/// Chooses the data, and shows it as the run would see it.
class DataPage : public QWidget {
    Q_OBJECT

public:
    explicit DataPage(NewRun& newRun);

private:
    enum Tab { Clips, Problems, Warnings, Notes, Manifest };

    QTreeWidget* makeChoices();
    /// With none, the list is hidden.
    void offer(const std::vector<data::Choice>& choices);
    QWidget* makeOverview();
    QWidget* makeDetails();
    void refresh();
    void display(const commands::DataPreview& preview);

    NewRun& newRun_;
    std::weak_ptr<const commands::DataPreview> shown_;
    AmountCard* amount_;
    HistogramView* histogram_;
    AlphabetCard* alphabet_;
    ClassCard* classes_;
    ClipList* clips_;
    ProblemTable* problems_;
    ProblemTable* warnings_;
    QListWidget* notes_;
    ColumnMapper* columns_;
    QTabWidget* tabs_;
    QLabel* problem_;
    std::vector<data::Choice> offered_;
    QTreeWidget* choices_;
    QWidget* overview_;
    QWidget* details_;
    QWidget* empty_;
};

}  // namespace wavtune
