#pragma once

#include "core/base/files.h"
#include "core/train/run/events.h"

namespace wavtune::train {

/// Writes a run's curves as a TensorBoard event file, under the tags that HF's Trainer uses.
class TensorBoardWriter {
public:
    /// Starts a file in `<runsFolder>/<time>_<host>/`.
    explicit TensorBoardWriter(const fs::path& runsFolder);

    /// Writes a step or an evaluation at once, and ignores other events.
    void add(const TimedEvent& timed);

private:
    void writeRecord(const std::string& message);

    fs::path path_;
    FileDescriptor file_;
};

}  // namespace wavtune::train
