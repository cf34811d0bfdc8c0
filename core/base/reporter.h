#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wavtune {

struct Progress {
    std::string task;  ///< "Reading audio headers"
    int64_t done = 0;
    int64_t total = 0;  ///< 0 if unknown
    std::string unit;   ///< a plural, such as "clips" or "bytes"

    static void fields(auto& self, auto visit) {
        visit("task", self.task);
        visit("done", self.done);
        visit("total", self.total);
        visit("unit", self.unit);
    }
};

/// Where long work tells a person what it is doing: the terminal, or a run's event log.
/// Calls come from one thread at a time. A reporter thins out progress itself.
class Reporter {
public:
    virtual ~Reporter() = default;
    virtual void info(const std::string& message) = 0;
    virtual void warning(const std::string& message) = 0;
    virtual void progress(const Progress& update) = 0;
};

/// For work that nobody watches.
struct SilentReporter : Reporter {
    void info(const std::string& /*message*/) override {}
    void warning(const std::string& /*message*/) override {}
    void progress(const Progress& /*update*/) override {}
};

struct Note {
    std::string message;
    bool isWarning = false;

    static void fields(auto& self, auto visit) {
        visit("message", self.message);
        visit("is_warning", self.isWarning);
    }
};

/// Keeps messages to be shown later, and passes progress on to `listener`, if there is one.
class NoteTaker : public Reporter {
public:
    explicit NoteTaker(Reporter* listener = nullptr) : listener_(listener) {}

    void info(const std::string& message) override { notes_.push_back({message, false}); }
    void warning(const std::string& message) override { notes_.push_back({message, true}); }
    void progress(const Progress& update) override {
        if (listener_ != nullptr) {
            listener_->progress(update);
        }
    }

    const std::vector<Note>& notes() const { return notes_; }

private:
    Reporter* listener_;
    std::vector<Note> notes_;
};

}  // namespace wavtune
