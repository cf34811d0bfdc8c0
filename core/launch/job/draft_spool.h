#pragma once

#include <optional>

#include "core/eval/archive/draft.h"
#include "core/train/run/run_folder.h"

namespace wavtune::launch {

/// The file through which one rank hands over each recording as soon as it has transcribed it.
class DraftSpool {
public:
    DraftSpool(const train::RunFolder& folder, int64_t rank) : path_(folder.draftSpool(rank)) {}

    void add(int64_t clip, const eval::Draft& draft);
    /// The next clip and its draft; empty until another is whole.
    std::optional<std::pair<int64_t, eval::Draft>> next();
    void remove() const { fs::remove(path_); }

private:
    fs::path path_;
    FileDescriptor file_;
    int64_t offset_ = 0;
};

}  // namespace wavtune::launch
