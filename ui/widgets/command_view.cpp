#include "ui/widgets/command_view.h"

#include "ui/widgets/controls.h"

namespace wavtune {

CommandView::CommandView(const QString& program) {
    setNames(this, "commandOutput", tr("Progress and results"));
    setReadOnly(true);
    hide();
    process_.setProgram(program);
    process_.setProcessChannelMode(QProcess::MergedChannels);
    connect(&process_, &QProcess::readyRead, this, [this] {
        setPlainText(QString::fromUtf8(output_ += process_.readAll()));
        moveCursor(QTextCursor::End);
    });
    connect(&process_, &QProcess::errorOccurred, this, [this] { appendPlainText(process_.errorString()); });
    connect(&process_, &QProcess::stateChanged, this, &CommandView::stateChanged);
}

CommandView::~CommandView() {
    // It gets a moment to remove its temporary files, and is then killed.
    constexpr int kGraceMilliseconds = 2000;
    process_.disconnect(this);
    process_.terminate();
    process_.waitForFinished(kGraceMilliseconds);
}

void CommandView::run(const QStringList& arguments, const QProcessEnvironment& environment) {
    output_.clear();
    setPlainText(tr("Starting…"));
    show();
    process_.setArguments(arguments);
    process_.setProcessEnvironment(environment);
    process_.start(QIODevice::ReadOnly);
}

}  // namespace wavtune
