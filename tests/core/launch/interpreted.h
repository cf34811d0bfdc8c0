#pragma once

#include <iterator>
#include <sstream>

#include "core/config/command_line.h"
#include "core/launch/options/interpretation.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

/// What flags come to on two ranks, and what was said of them.
struct Interpreted : RecordingReporter {
    /// `flags` are split at spaces.
    explicit Interpreted(const std::string& flags, Options base = {}) : options(std::move(base)) {
        std::istringstream text(flags);
        const std::vector<std::string> words(std::istream_iterator<std::string>(text), {});
        CommandLine(words, {}).applyTo(options);
        interpretOptions(
            options, [](const Options&) { return 2; }, *this);
    }

    /// Empty if the options have all these values.
    std::string mismatch(const Json& expected) const {
        std::string faults;
        for (const auto& [name, value] : expected.items()) {
            if (options.value(name) != value) {
                faults += fmt::format("{} is {}, not {}. ", name, toLine(options.value(name)), toLine(value));
            }
        }
        return faults;
    }

    Options options;
};

inline std::string refusalOf(const std::string& flags, const Options& base = {}) {
    return inputErrorOf([&] { const Interpreted refused(flags, base); });
}

}  // namespace wavtune::test
