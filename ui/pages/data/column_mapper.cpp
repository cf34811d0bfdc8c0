#include "ui/pages/data/column_mapper.h"

#include <QHeaderView>

#include "core/config/settings.h"
#include "ui/state/target_view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text_table.h"

namespace wavtune {

ColumnMapper::ColumnMapper(DraftOptions& draft)
    : draft_(draft),
      roles_{{{"audio_column_name", &data::TablePreview::audio, tr("Audio")},
              {"text_column_name", &data::TablePreview::text, tr("Transcript")},
              {"label_column_name", &data::TablePreview::label, tr("Class")},
              {"speaker_column_name", &data::TablePreview::speaker, tr("Speaker")}}},
      cells_(new QStandardItemModel(this)),
      view_(textTable("manifestRows", tr("The manifest's first rows"))) {
    auto* row = new QHBoxLayout;
    for (Role& role : roles_) {
        setNames(role.chooser, QString("columnOf_") + role.option, tr("%1 column").arg(role.title));
        role.chooser->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        role.chooser->setMinimumContentsLength(20);
        role.chooser->setMinimumWidth(12 *
                                      fontMetrics().averageCharWidth());  // It shrinks in a small window.
        role.heading = headingLabel(role.title, 1);
        role.heading->setContentsMargins(&role == roles_.data() ? 0 : 18, 0, 0, 0);
        row->addWidget(role.heading);
        row->addWidget(role.chooser);
        connect(role.chooser, &QComboBox::activated, this, [this, &role](int index) {
            draft_.set(role.option, index == 0 ? Json() : Json(role.chooser->currentText().toStdString()));
        });
    }
    row->addStretch();
    view_->setModel(cells_);
    view_->horizontalHeader()->setMaximumSectionSize(fontMetrics().averageCharWidth() * 44);
    view_->horizontalHeader()->setStretchLastSection(true);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 8, 0, 0);
    layout->addLayout(row);
    layout->addWidget(view_, 1);
}

void ColumnMapper::display(const data::TablePreview& table) {
    QStringList names;
    for (const std::string& name : table.columns) {
        names << QString::fromStdString(name);
    }
    QStringList titles = names;
    const auto unused = viewOf(config::taskOf(draft_.options()).target).unusedColumn;
    for (const Role& role : roles_) {
        role.heading->setVisible(role.column != unused);
        role.chooser->setVisible(role.column != unused);
        const std::optional<size_t> found = role.column != unused ? table.*role.column : std::nullopt;
        const int column = found ? static_cast<int>(*found) : -1;
        const bool isNamed = draft_.options().has(role.option);
        role.chooser->clear();
        role.chooser->addItem(isNamed ? tr("automatic")
                              : found ? tr("automatic: %1").arg(names[column])
                                      : tr("none found"));
        role.chooser->addItems(names);
        role.chooser->setCurrentIndex(!isNamed ? 0 : found ? column + 1 : -1);
        if (found) {
            titles[column] += " → " + role.title;
        }
    }
    cells_->clear();
    for (const std::vector<std::string>& cells : table.rows) {
        QList<QStandardItem*> items;
        for (const std::string& cell : cells) {
            items << new QStandardItem(QString::fromStdString(cell));
            items.back()->setToolTip(plainToolTip(items.back()->text()));
        }
        cells_->appendRow(items);
    }
    cells_->setHorizontalHeaderLabels(titles);
    view_->resizeColumnsToContents();
}

}  // namespace wavtune
