#pragma once

#include <chrono>
#include <limits>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/train/run/events.h"

namespace wavtune::train {

/// The `time` of an event that is written now.
double eventTimeNow();

/// Appends to `events.jsonl`. Each event is one write, so several processes can share the file.
class EventWriter : public Reporter {
public:
    explicit EventWriter(const fs::path& file);

    void write(const Event& event);

    void info(const std::string& message) override { write(InfoEvent{{message}}); }
    void warning(const std::string& message) override { write(WarningEvent{{message}}); }
    void progress(const Progress& update) override;

private:
    fs::path path_;
    FileDescriptor file_;
    std::chrono::steady_clock::time_point lastProgress_;
};

/// Follows `events.jsonl` as it grows. Unknown events and garbled lines are skipped; a last line that is
/// still being written waits for its end.
class EventReader {
public:
    explicit EventReader(fs::path file, int64_t offset = 0) : path_(std::move(file)), offset_(offset) {}

    /// Returns the events added since the last call, reading up to about `maxBytes`. The file may be missing.
    std::vector<TimedEvent> poll(int64_t maxBytes = std::numeric_limits<int64_t>::max());
    /// Whether the last call stopped at `maxBytes`.
    bool hasMore() const { return hasMore_; }

private:
    fs::path path_;
    int64_t offset_;
    std::string unfinishedLine_;
    bool hasMore_ = false;
};

}  // namespace wavtune::train
