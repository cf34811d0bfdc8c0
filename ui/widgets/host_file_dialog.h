#pragma once

#include <QDialog>
#include <QLineEdit>
#include <QListWidget>

#include "core/commands/host/file_calls.h"
#include "ui/base/background_job.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// Chooses a file or a folder on a server.
class HostFileDialog : public QDialog {
    Q_OBJECT

public:
    /// Opens one that deletes itself, and returns at once.
    static HostFileDialog* ask(const commands::Host& host, const QString& title, QWidget* parent);
    /// Empty if it is cancelled.
    static fs::path askAndWait(const commands::Host& host, const QString& title, QWidget* parent);

signals:
    void chosen(const std::filesystem::path& mirror);

private:
    HostFileDialog(commands::Host host, const QString& title, QWidget* parent);

    fs::path typedPath() const;
    void enter(const fs::path& mirror);
    void display(const commands::FolderListing& listing);
    void choose();

    commands::Host host_;
    fs::path folder_;
    QLineEdit* path_;
    QListWidget* entries_;
    QLabel* status_;
    BackgroundJob listing_;
};

}  // namespace wavtune
