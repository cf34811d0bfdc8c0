#pragma once

#include "core/commands/ssh/host.h"

namespace wavtune::commands {

/// The machine that can read the options' training data. A dataset of the hub goes to `chosen`.
Host hostOfData(const config::Options& options, const Host& chosen);
/// The same for a path or a hub name.
Host hostOfPlace(const std::string& place, const Host& chosen);

/// Sends the host what the options name on this machine, as far as it lacks that, and returns the changes
/// that name the copies instead. Of a corpus it sends only the recordings that are used, with new manifests.
/// Throws InputError for data that lies on several machines.
Json sendInputs(const config::Options& options, const Host& host, Reporter& reporter);

/// `options` with those changes.
config::Options withInputsSent(config::Options options, const Host& host, Reporter& reporter);

/// The same for the entries of `--vary`.
std::vector<std::string> withVariedSent(std::vector<std::string> entries, const Host& host,
                                        Reporter& reporter);

/// Puts text into a file on the host that is named after its content, and returns that.
fs::path sendText(const std::string& text, const std::string& name, const Host& host);

}  // namespace wavtune::commands
