#pragma once

#include <QDialog>

#include "core/config/options.h"

namespace wavtune {

/// Shows the command that runs an exported config. It deletes itself when it is closed.
class ExportDialog : public QDialog {
    Q_OBJECT

public:
    ExportDialog(const fs::path& file, const Options& options, QWidget* parent);
};

}  // namespace wavtune
