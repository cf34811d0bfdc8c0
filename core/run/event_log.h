#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/run/events.h"

namespace wavtune {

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

    /// The events added since the last call. The file need not exist yet.
    std::vector<TimedEvent> poll();

private:
    fs::path path_;
    int64_t offset_;
    std::string unfinishedLine_;
};

}  // namespace wavtune
