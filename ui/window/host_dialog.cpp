#include "ui/window/host_dialog.h"

#include <QBoxLayout>

#include "core/commands/host/draft_calls.h"
#include "core/commands/host/file_calls.h"
#include "core/commands/host/installing.h"

namespace wavtune {

HostDialog::HostDialog(const commands::Host& host, QWidget* parent)
    : QDialog(parent),
      name_(new QLineEdit(host.name().c_str())),
      message_(paragraphLabel("hostMessage")),
      remove_(namedButton("removeHost", tr("Remove"))),
      install_(namedButton("installOnHost", tr("Install"))),
      connect_(namedButton("connectHost", tr("Connect"), "primary")) {
    setWindowTitle(tr("Server"));
    setAttribute(Qt::WA_DeleteOnClose);
    setMinimumWidth(76 * fontMetrics().horizontalAdvance('0'));
    setNames(name_, "hostName", tr("SSH name"));
    name_->setPlaceholderText(tr("gpu-box, or me@gpu-box.example.org"));
    message_->setMinimumHeight(4 * fontMetrics().lineSpacing());
    message_->setAlignment(Qt::AlignTop);
    remove_->setToolTip(tr("Take it off the list. Its runs and files stay."));
    QPushButton* close = namedButton("closeHostDialog", tr("Close"));
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(remove_);
    buttons->addStretch();
    for (QPushButton* button : {close, install_, connect_}) {
        buttons->addWidget(button);
    }
    connect_->setDefault(true);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(paragraphLabel({}, "muted",
                                     tr("Give the name that you type after “ssh”. wavtune uses your own SSH "
                                        "settings and keys, opens no port, and keeps no password.")));
    layout->addWidget(name_);
    layout->addWidget(message_, 1);
    layout->addWidget(progressView("hostProgress", job_, tr("Connecting…")));
    layout->addLayout(buttons);

    const auto enable = [this] {
        for (QPushButton* button : {remove_, connect_}) {
            button->setEnabled(!typedName().empty() && !job_.isRunning());
        }
    };
    connect(name_, &QLineEdit::textChanged, this, enable);
    connect(name_, &QLineEdit::textChanged, this, [this] { say({}, ""); });
    connect(&job_, &ReportingJob::progressed, this, enable);
    connect(connect_, &QPushButton::clicked, this, [this] { connectTo(/*installs=*/false); });
    connect(install_, &QPushButton::clicked, this, [this] { connectTo(/*installs=*/true); });
    connect(remove_, &QPushButton::clicked, this, &HostDialog::remove);
    connect(close, &QPushButton::clicked, this, &QDialog::reject);
    enable();
    say({}, "");
    if (!host.isLocal()) {
        connectTo(/*installs=*/false);
    }
}

void HostDialog::connectTo(bool installs) {
    say({}, "");
    job_.start(
        [name = typedName(), installs](Reporter& reporter) {
            Finding finding{commands::Host(name)};
            NoteTaker notes(&reporter);
            if (!finding.host.isConnected()) {
                finding.host.disconnect();  // So that it is tried again at once.
            }
            try {
                if (installs) {
                    commands::installOn(finding.host, notes);
                }
                finding.host.call(commands::kSurveyMachine);
                commands::setHostAdded(name, true);
                if (finding.host.call(commands::kRunCommand, std::vector<std::string>{"runtime"}, notes)
                            .status != 0 &&
                    !installs) {
                    finding.lack =
                        tr("%1 lacks PyTorch's libraries, which training needs.").arg(name.c_str());
                }
            } catch (const commands::HostLacksWavtune& error) {
                finding.lack = QString(error.what()).section(';', 0, 0) + '.';
            }
            for (const Note& note : notes.notes()) {
                finding.warning = note.isWarning ? QString::fromStdString(note.message) : finding.warning;
            }
            return finding;
        },
        [this](const Finding& finding) { display(finding); },
        [this](const QString& cause) { say(cause, "error"); });
}

void HostDialog::display(const Finding& finding) {
    if (finding.host.isConnected()) {
        emit settled(finding.host);
    }
    if (!finding.lack.isEmpty()) {
        say(finding.lack + ' ' + commands::describeInstalling(finding.host).c_str(), "");
        install_->setEnabled(true);
    } else if (!finding.warning.isEmpty()) {
        say(finding.warning, "warning");
    } else {
        accept();
    }
}

void HostDialog::remove() {
    job_.start(
        [name = typedName()](Reporter& /*reporter*/) {
            commands::setHostAdded(name, false);
            return commands::Host();
        },
        [this](const commands::Host& local) {
            emit settled(local);
            accept();
        },
        [this](const QString& cause) { say(cause, "error"); });
}

void HostDialog::say(const QString& message, const char* look) {
    message_->setText(message);
    setLook(message_, look);
    install_->setEnabled(false);
}

}  // namespace wavtune
