#pragma once

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/json.h"
#include "core/train/run/run_folder.h"

namespace wavtune::train {

/// A missing file holds the default. Throws InputError for one that is damaged or from a newer wavtune.
template <Record State>
State loadStateFile(const fs::path& file) {
    if (std::error_code hidden; !fs::exists(file, hidden)) {
        return {};
    }
    const auto damaged = [&file](const std::exception& error) {
        return InputError("{} is damaged; mend it, or delete it to begin an empty one ({:.300})",
                          file.string(), error.what());
    };
    Json content;
    try {
        content = readJsonObject(file);
    } catch (const InputError& error) {
        throw damaged(error);
    }
    requireKnownFormat(content, file);
    try {
        return content.get<State>();
    } catch (const Json::exception& error) {
        throw damaged(error);
    }
}

/// Reads, changes and writes the file while no other process can. Readers need no lock.
template <Record State, class Change>
void changeStateFile(const fs::path& file, Change change) {
    SilentReporter silent;
    const FileDescriptor lock = waitForLock(file.string() + ".lock", {}, silent);
    auto state = loadStateFile<State>(file);
    const Json before = state;
    change(state);
    if (Json after = state; after != before) {
        after["format_version"] = kRunFormatVersion;
        writeJson(file, after);
    }
}

}  // namespace wavtune::train
