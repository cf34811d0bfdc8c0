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

    QTreeWidget* makeEncodings();
    /// Lists the encodings in which the raw bytes of `line` are valid. An empty line hides the list.
    void offerEncodings(const std::string& line);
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
    std::string undecodedLine_;
    QTreeWidget* encodings_;
    QWidget* overview_;
    QWidget* details_;
    QWidget* empty_;
};

}  // namespace wavtune
