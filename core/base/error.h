#pragma once

#include <cerrno>
#include <stdexcept>
#include <system_error>

#include <fmt/core.h>

namespace wavtune {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitSignalBase = 128;

/// A fault that the user can mend. The message is one line that names the file, row or option, and the fix.
class InputError : public std::runtime_error {
public:
    template <class... Args>
    explicit InputError(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Unwinds work that SIGINT or SIGTERM has asked to stop.
class Stopped : public std::runtime_error {
public:
    explicit Stopped(int signal) : std::runtime_error("stopped"), signal_(signal) {}
    int signal() const { return signal_; }

private:
    int signal_;
};

/// A worker has reported that it could not write a file for lack of space.
class DiskFull : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Whether an `errno` means a full disk, a used-up quota or the limit on a file's size.
inline bool isDiskFull(int code) {
    return code == ENOSPC || code == EDQUOT || code == EFBIG;
}

inline bool isDiskFull(const std::exception& error) {
    const auto* system = dynamic_cast<const std::system_error*>(&error);
    return system != nullptr ? isDiskFull(system->code().value())
                             : dynamic_cast<const DiskFull*>(&error) != nullptr;
}

inline int exitStatusOf(const std::exception& error) {
    if (const auto* stopped = dynamic_cast<const Stopped*>(&error)) {
        return kExitSignalBase + stopped->signal();
    }
    return dynamic_cast<const InputError*>(&error) != nullptr ? kExitBadInput : kExitFailure;
}

}  // namespace wavtune
