#pragma once

#include <map>

#include <QObject>
#include <QUndoStack>

#include "core/config/options.h"

namespace wavtune {

/// The new run's options, with an undo stack. `changes` is always a JSON object as in a config file, where
/// null restores the default. A bad value throws InputError, and changes nothing.
class DraftOptions : public QObject {
    Q_OBJECT

public:
    const config::Options& options() const { return options_; }
    QUndoStack& undoStack() { return undoStack_; }

    /// One step that can be undone; `title` follows "Undo" in the menu.
    void edit(const QString& title, const Json& changes);
    void set(std::string_view name, const Json& value);
    void replace(const QString& title, const config::Options& options);
    /// Applies a change that the user did not make, and so cannot undo.
    void advise(const Json& changes);

    /// Why the value typed for an option was rejected, by option name. It lasts until that option is set.
    const std::map<std::string, QString>& faults() const { return faults_; }
    void setFault(std::string_view name, const QString& fault);

signals:
    void changed();

private:
    class Step;

    config::Options with(const Json& changes) const;
    void record(const QString& title, const config::Options& edited);
    void assign(const Json& values);

    config::Options options_;
    std::map<std::string, QString> faults_;
    QUndoStack undoStack_;
};

/// The values of the options that `wanted` picks, to tell whether any of them has changed.
Json valuesOf(const config::Options& options, bool (*wanted)(const config::OptionSpec&));

}  // namespace wavtune
