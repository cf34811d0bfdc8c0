#pragma once

#include <QAbstractTableModel>

#include "core/commands/draft/data_preview.h"
#include "ui/state/target_view.h"

namespace wavtune {

/// Rows of a DataPreview. The text of a cell is also its tooltip, and never markup.
class PreviewTable : public QAbstractTableModel {
public:
    PreviewTable(QStringList titles, QObject* parent)
        : QAbstractTableModel(parent), titles_(std::move(titles)) {}

    void display(std::shared_ptr<const commands::DataPreview> preview);

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

protected:
    const TargetView& targetView() const {
        return viewOf(preview_ ? preview_->target : config::Target::Transcript);
    }
    const commands::DataPreview& preview() const { return *preview_; }
    /// Called inside the reset that brings a new preview.
    virtual void takePreview() {}
    bool hasPreview() const { return preview_ != nullptr; }
    virtual size_t rows() const = 0;
    virtual QString cell(int row, int column) const = 0;

private:
    QStringList titles_;
    std::shared_ptr<const commands::DataPreview> preview_;
};

class ClipTable : public PreviewTable {
    Q_OBJECT

public:
    enum Column { Recording, Use, Speaker, Length, Written, Trained };

    explicit ClipTable(QObject* parent);

    const commands::PreviewRow& entry(int row) const { return preview().rows.at(shown_.at(row)); }
    const data::Clip& clip(int row) const { return entry(row).clip; }

    /// Shows only the clips whose text, class, speaker or file's name has `text`; with `textOnly`, whose
    /// trained text has.
    void search(const QString& text, bool textOnly);

    Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    /// -1 for none.
    void markPlaying(int row);
    int playingRow() const { return playing_; }
    QVariant data(const QModelIndex& index, int role) const override;

signals:
    void corrected(int row, const QString& text);

private:
    void takePreview() override;
    size_t rows() const override { return shown_.size(); }
    QString cell(int row, int column) const override;

    int playing_ = -1;
    std::string searched_;
    bool searchesTextOnly_ = false;
    std::vector<size_t> shown_;  ///< among the preview's rows
};

class ProblemTable : public PreviewTable {
    Q_OBJECT

public:
    enum Column { Kind, File, Row, Reason };
    using List = std::vector<data::Problem> commands::DataPreview::*;

    ProblemTable(List list, const QString& reasonTitle, QObject* parent);

private:
    size_t rows() const override { return (preview().*list_).size(); }
    QString cell(int row, int column) const override;

    List list_;
};

}  // namespace wavtune
