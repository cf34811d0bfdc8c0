#pragma once

#include <QDialog>
#include <QLineEdit>

#include "core/commands/ssh/host.h"
#include "ui/base/reporting_job.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// Adds a server by its SSH name, offers to install wavtune there, or removes it. It deletes itself when it
/// is closed.
class HostDialog : public QDialog {
    Q_OBJECT

public:
    /// It connects at once to a `host` that is not this machine.
    HostDialog(const commands::Host& host, QWidget* parent);

signals:
    /// The server answers; or it has been removed, and `host` is this machine.
    void settled(const wavtune::commands::Host& host);

private:
    struct Finding {
        commands::Host host;
        QString lack;  ///< that installing would mend
        QString warning;
    };

    std::string typedName() const { return name_->text().trimmed().toStdString(); }
    void connectTo(bool installs);
    void display(const Finding& finding);
    void remove();
    void say(const QString& message, const char* look);

    QLineEdit* name_;
    QLabel* message_;
    QPushButton* remove_;
    QPushButton* install_;
    QPushButton* connect_;
    ReportingJob job_;
};

}  // namespace wavtune
