#include "ui/widgets/file_dialogs.h"

#include "ui/base/text.h"

namespace wavtune {

QFileDialog* openFileDialog(QWidget* parent, const QString& title, QFileDialog::FileMode mode,
                            const QString& folder) {
    auto* dialog = new QFileDialog(parent, title, folder);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    dialog->open();
    return dialog;
}

QFileDialog* saveFileDialog(QWidget* parent, const QString& title, const QString& filter,
                            const std::filesystem::path& suggested) {
    auto* dialog = new QFileDialog(parent, title, toQString(suggested.parent_path()), filter);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(toQString(suggested.extension()));
    dialog->selectFile(toQString(suggested.filename()));
    dialog->open();
    return dialog;
}

}  // namespace wavtune
