#include "ui/state/draft_options.h"

namespace wavtune {

/// Holds only the options that it changed, so that undoing it keeps later advice.
class DraftOptions::Step : public QUndoCommand {
public:
    Step(DraftOptions& draft, const QString& title, Json before, Json after)
        : QUndoCommand(title), draft_(draft), before_(std::move(before)), after_(std::move(after)) {}

    void undo() override { draft_.assign(before_); }
    void redo() override { draft_.assign(after_); }

private:
    DraftOptions& draft_;
    Json before_;
    Json after_;
};

void DraftOptions::edit(const QString& title, const Json& changes) {
    const config::Options edited = with(changes);
    std::erase_if(faults_, [&changes](const auto& fault) { return changes.contains(fault.first); });
    record(title, edited);
}

void DraftOptions::set(std::string_view name, const Json& value) {
    const std::string key(name);
    edit(tr("change of %1").arg(key.c_str()), {{key, value}});
}

void DraftOptions::replace(const QString& title, const config::Options& options) {
    faults_.clear();
    record(title, options);
}

void DraftOptions::advise(const Json& changes) {
    if (config::Options advised = with(changes); Json(advised) != Json(options_)) {
        options_ = std::move(advised);
        emit changed();
    }
}

void DraftOptions::setFault(std::string_view name, const QString& fault) {
    faults_[std::string(name)] = fault;
    emit changed();
}

config::Options DraftOptions::with(const Json& changes) const {
    config::Options options = options_;
    for (const auto& [name, value] : changes.items()) {
        options.set(name, value);
    }
    return options;
}

void DraftOptions::record(const QString& title, const config::Options& edited) {
    Json before;
    Json after;
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (const std::string name(spec.name); edited.value(name) != options_.value(name)) {
            before[name] = options_.value(name);
            after[name] = edited.value(name);
        }
    }
    if (after.empty()) {
        emit changed();  // Editors go back to showing the value as it is kept.
    } else {
        undoStack_.push(new Step(*this, title, std::move(before), std::move(after)));
    }
}

void DraftOptions::assign(const Json& values) {
    options_ = with(values);
    std::erase_if(faults_, [&values](const auto& fault) { return values.contains(fault.first); });
    emit changed();
}

Json valuesOf(const config::Options& options, bool (*wanted)(const config::OptionSpec&)) {
    Json values;
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (wanted(spec)) {
            values.push_back(options.value(spec.name));
        }
    }
    return values;
}

}  // namespace wavtune
