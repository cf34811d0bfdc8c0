#pragma once

#include <mutex>
#include <span>

#include "core/base/json.h"

namespace wavtune::commands {

/// The first line that `wavtune serve` writes. Both ends must have the very same. Raise the last number with
/// any change to the calls or their records.
inline constexpr std::string_view kGreetingPrefix = "wavtune-serves ";
inline constexpr std::string_view kServedVersion = WAVTUNE_VERSION "/2";

struct WireMessage {
    Json content;
    std::string attachment;
};

/// Messages over a pair of pipes, deflated if that pays. Any thread may send, and one receives.
class Wire {
public:
    Wire(FileDescriptor input, FileDescriptor output)
        : input_(std::move(input)), output_(std::move(output)) {}

    const FileDescriptor& output() const { return output_; }

    /// Throws std::system_error if the other end has gone.
    void send(const WireMessage& message);
    /// Blocks. Empty at the end. Throws std::runtime_error for anything that is no message, or is too large.
    std::optional<WireMessage> receive();

    /// The rest of the line that starts with kGreetingPrefix. A login script may have printed others before
    /// it.
    std::optional<std::string> receiveGreeting();

private:
    bool readExactly(std::span<char> bytes);

    FileDescriptor input_;
    FileDescriptor output_;
    std::mutex sending_;
};

}  // namespace wavtune::commands
