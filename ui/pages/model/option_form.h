#pragma once

#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QVBoxLayout>

#include "ui/state/draft_options.h"

namespace wavtune {

/// Every option of the table, by group, with a search.
class OptionForm : public QWidget {
    Q_OBJECT

public:
    explicit OptionForm(DraftOptions& draft);

protected:
    /// Builds the rows when first shown, so that the window opens sooner.
    void showEvent(QShowEvent* event) override;

private:
    struct Row {
        const config::OptionSpec* spec;
        QWidget* group;
        QWidget* widget;
        QLabel* name;
        QLabel* remark;
        QPushButton* reset;
    };

    Row makeRow(const config::OptionSpec& spec, QWidget* group);
    bool isChanged(const config::OptionSpec& spec) const;
    QString remarkOn(const config::OptionSpec& spec) const;
    void markChanges();
    void filter();

    DraftOptions& draft_;
    QLineEdit* search_;
    QCheckBox* changedOnly_;
    QVBoxLayout* groups_;
    QLabel* noMatch_;
    std::vector<Row> rows_;
};

}  // namespace wavtune
