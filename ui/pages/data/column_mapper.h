#pragma once

#include <array>

#include <QComboBox>
#include <QLabel>
#include <QStandardItemModel>
#include <QTableView>

#include "core/data/clips/dataset.h"
#include "ui/state/draft_options.h"

namespace wavtune {

/// The first rows of a manifest, under a choice of column for the audio, the transcript or class, and the
/// speaker.
class ColumnMapper : public QWidget {
    Q_OBJECT

public:
    explicit ColumnMapper(DraftOptions& draft);

    void display(const data::TablePreview& table);

private:
    struct Role {
        const char* option;
        std::optional<size_t> data::TablePreview::*column;
        QString title;
        QComboBox* chooser = new QComboBox;
        QLabel* heading = nullptr;
    };

    DraftOptions& draft_;
    std::array<Role, 4> roles_;
    QStandardItemModel* cells_;
    QTableView* view_;
};

}  // namespace wavtune
