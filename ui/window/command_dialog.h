#pragma once

#include <QCheckBox>
#include <QDialog>
#include <QFormLayout>
#include <QLineEdit>

#include "core/base/files.h"
#include "ui/widgets/command_view.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// A form for a command whose arguments are paths, names and switches, and what the command prints.
class CommandDialog : public QDialog {
    Q_OBJECT

public:
    struct Field {
        QString title;
        QString flag;  ///< empty for a positional argument
        std::optional<QFileDialog::FileMode> mode =
            QFileDialog::Directory;  ///< empty for text that is no path
        QString value;
        QString whenEmpty;  ///< what leaving it empty means; without this, it must be filled in
        QString variable;   ///< carries a secret instead of `flag`, since any user can read a command line
    };

    struct Form {
        QString command;
        QString title;
        QString explanation;
        QList<Field> fields;
        QList<std::pair<QString, QString>> switches;  ///< a title, and the argument that it adds
        QStringList arguments;                        ///< that it always has
        /// Says what Start would do, given the first field. It throws InputError if that will not do.
        std::function<QString(const fs::path&)> preview;
    };

    CommandDialog(const QString& program, const Form& form, QWidget* parent);

    // Each takes the open run's folder, which may be empty.
    static Form exportForm(const QString& run);
    static Form publishingForm(const QString& run);
    static Form languageModelForm(const QString& run);
    static Form alignmentForm(const QString& run);
    static Form locatingForm(const QString& run);

private:
    void addField(QFormLayout& layout, const Field& field);
    /// Of the switches that give one option different values, at most one is on.
    void clearRivalsOf(qsizetype chosen);
    void check();
    void start();

    Form form_;
    QList<QLineEdit*> editors_;
    QList<QCheckBox*> switches_;
    QLabel* preview_;
    CommandView* output_;
    QPushButton* start_;
};

}  // namespace wavtune
