#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wavtune::launch {

struct Check {
    std::string name;
    bool passed = false;
    std::string detail;

    static void fields(auto& self, auto visit) {
        visit("name", self.name);
        visit("passed", self.passed);
        visit("detail", self.detail);
    }
};

/// The workers' answer to `wavtune doctor`.
struct CollectiveFindings {
    std::string torchVersion;
    int64_t bytes = 0;   ///< of the timed all-reduce
    double seconds = 0;  ///< its median
    int threads = 0;     ///< of rank 0, for tensors on the CPU
    std::vector<Check> checks;

    static void fields(auto& self, auto visit) {
        visit("torch_version", self.torchVersion);
        visit("bytes", self.bytes);
        visit("seconds", self.seconds);
        visit("threads", self.threads);
        visit("checks", self.checks);
    }
};

}  // namespace wavtune::launch
