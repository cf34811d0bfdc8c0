#pragma once

#include <filesystem>

#include <QFileDialog>

namespace wavtune {

// Each opens a dialog that deletes itself, and returns at once.

QFileDialog* openFileDialog(QWidget* parent, const QString& title, QFileDialog::FileMode mode,
                            const QString& folder = {});

/// A name that is typed without a suffix gets that of `suggested`.
QFileDialog* saveFileDialog(QWidget* parent, const QString& title, const QString& filter,
                            const std::filesystem::path& suggested);

}  // namespace wavtune
