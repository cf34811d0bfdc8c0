#pragma once

#include <QLineEdit>

#include "ui/pages/transcribe/utterance_table.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// Search and replace in the open transcript. Replacing marks no line as checked, as nobody has listened to
/// it.
class ReplaceBar : public QWidget {
    Q_OBJECT

public:
    explicit ReplaceBar(UtteranceTable& utterances);

    void begin();
    /// Where the next search starts.
    void setChosenRow(int row) { chosenRow_ = row; }

signals:
    void found(int row);
    void left();

private:
    // An accent may be typed as part of its letter or after it, so both texts are composed.
    QString sought() const { return sought_->text().normalized(QString::NormalizationForm_C); }
    QString textOf(int row) const;
    void count();
    void findNext();
    void replaceAll();

    UtteranceTable& utterances_;
    QLineEdit* sought_;
    QLineEdit* replacement_;
    QLabel* result_;
    int chosenRow_ = -1;
};

}  // namespace wavtune
