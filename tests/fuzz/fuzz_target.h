#pragma once

#include <string_view>

#include "core/base/files.h"
#include "tests/support/layers.h"

namespace wavtune::test {

/// Registers a parser under the name that `./run bench fuzz` knows it by. The parser may refuse its input
/// with InputError. Any other exception, a crash, a hang or a vast allocation is a finding.
class FuzzTarget {
public:
    using Parser = void (*)(std::string_view bytes);

    FuzzTarget(const char* name, Parser parser);
};

/// Saves the input as `name`, in a folder that is this process's own.
fs::path fuzzFile(std::string_view name, std::string_view bytes);

/// A finding, unless `holds`.
void fuzzRequire(bool holds, const char* property);

}  // namespace wavtune::test
