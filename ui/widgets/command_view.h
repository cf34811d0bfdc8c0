#pragma once

#include <QPlainTextEdit>
#include <QProcess>

namespace wavtune {

/// Runs a short `wavtune` command, and shows what it prints. It is hidden until then, and stops the command
/// when it goes.
class CommandView : public QPlainTextEdit {
    Q_OBJECT

public:
    explicit CommandView(const QString& program);
    ~CommandView() override;

    void run(const QStringList& arguments,
             const QProcessEnvironment& environment = QProcessEnvironment::systemEnvironment());
    bool isRunning() const { return process_.state() != QProcess::NotRunning; }

signals:
    void stateChanged();

private:
    QProcess process_;
    QByteArray output_;
};

}  // namespace wavtune
