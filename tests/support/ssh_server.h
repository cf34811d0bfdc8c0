#pragma once

#include "core/base/programs.h"
#include "tests/support/fixtures.h"
#include "tests/support/scoped_environment.h"

namespace wavtune::test {

/// A real sshd on loopback, with a home folder of its own. While it lives, `ssh` reaches it under any name,
/// and nothing else.
class SshServer {
public:
    static constexpr const char* kName = "box";

    explicit SshServer(double roundTripSeconds = 0);
    /// Also ends the runs that were started there.
    ~SshServer();

    fs::path home() const { return fs::canonical(scratch_ / "home"); }
    /// The `wavtune` that it finds. At first it is a link to the real one.
    fs::path program() const { return home() / ".local/bin/wavtune"; }

    /// Breaks the connections, and refuses new ones.
    void cut() const { scratch_.write("cut", ""); }
    void mend() const { fs::remove(scratch_ / "cut"); }

    /// In both directions, so far.
    int64_t bytesMoved() const { return static_cast<int64_t>(fs::file_size(scratch_ / "traffic")); }

private:
    Scratch scratch_;
    ScopedEnvironment environment_;
    std::optional<ChildProcess> sshd_;
};

}  // namespace wavtune::test
