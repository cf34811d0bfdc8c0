#include "tests/support/suite.h"

#include <map>
#include <vector>

#include <fmt/core.h>

#include "tests/support/fixtures.h"

namespace wavtune::test {
namespace {

std::map<std::string, SuiteFactory>& suites() {
    static std::map<std::string, SuiteFactory> registered;
    return registered;
}

}  // namespace

bool registerSuite(const std::filesystem::path& sourceFile, SuiteFactory factory) {
    const std::string stem = sourceFile.stem();
    return suites().emplace(stem.substr(0, stem.rfind("_test")), std::move(factory)).second;
}

std::string absenceOf(std::string_view part, std::string_view text) {
    return text.find(part) == std::string_view::npos ? fmt::format("no '{}' in: {}", part, text) : "";
}

int runSuites(int argc, char** argv) {
    std::vector<char*> arguments(argv, argv + argc);
    std::string wanted;
    if (argc > 1 && argv[1][0] != '-') {
        wanted = argv[1];
        arguments.erase(arguments.begin() + 1);
        if (!suites().contains(wanted)) {
            fmt::print(stderr, "no suite is named {}\n", wanted);
            return 1;
        }
    }
    qputenv("WAVTUNE_CPU_HAS_BF16", "0");  // The oracles compute in fp32.
    int failures = 0;
    for (const auto& [name, factory] : suites()) {
        if ((wanted.empty() && !name.ends_with("_bench")) || name == wanted) {
            // The list of runs and the queue, which every `wavtune` that a test starts inherits.
            const Scratch state;
            qputenv("WAVTUNE_STATE", state.path().c_str());
            failures += QTest::qExec(factory().get(), static_cast<int>(arguments.size()), arguments.data());
        }
    }
    return failures == 0 ? 0 : 1;
}

}  // namespace wavtune::test
