#pragma once

#include <functional>

#include <QPushButton>

#include "core/eval/analysis/evaluation.h"
#include "ui/pages/review/table_card.h"

namespace wavtune {

/// Writes what the table lists as CSV, or its whole evaluation as a corrected manifest or a report.
class ExportButton : public QPushButton {
    Q_OBJECT

public:
    ExportButton(const TableCard& table, const ScoreKeeper& keeper);

    /// `home` is the open run's folder, and `evaluated` holds the listed predictions. An export never
    /// overwrites the records or the data of either.
    void setFolders(fs::path home, EvaluationFiles evaluated);

signals:
    void reported(const QString& message, bool isProblem);

private:
    /// Writes the file on another thread, and says what it did.
    using Writer = std::function<QString(const fs::path& file)>;

    void exportCsv();
    void exportManifest();
    void exportReport();
    void askWhere(const QString& title, const QString& fileName, const QString& filter, const Writer& writer);

    const TableCard& table_;
    const ScoreKeeper& keeper_;
    fs::path home_;
    EvaluationFiles evaluated_;
    BackgroundJob writing_;
};

}  // namespace wavtune
