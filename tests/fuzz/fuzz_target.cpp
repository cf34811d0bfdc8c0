#include "tests/fuzz/fuzz_target.h"

#include <map>

#include <fcntl.h>

#include "core/base/error.h"
#include "core/base/temporary_files.h"

namespace wavtune::test {
namespace {

std::map<std::string, FuzzTarget::Parser>& fuzzedParsers() {
    static std::map<std::string, FuzzTarget::Parser> parsers;
    return parsers;
}

}  // namespace

FuzzTarget::FuzzTarget(const char* name, Parser parser) {
    fuzzedParsers()[name] = parser;
}

fs::path fuzzFile(std::string_view name, std::string_view bytes) {
    static const TemporaryFolder kFolder;
    fs::path file = fs::path(kFolder.path()) / name;
    fs::create_directories(file.parent_path());
    writeAll(openFile(file, O_WRONLY | O_CREAT | O_TRUNC), bytes, file);
    return file;
}

void fuzzRequire(bool holds, const char* property) {
    if (!holds) {
        throw std::logic_error(property);
    }
}

}  // namespace wavtune::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static const auto kParser = wavtune::test::fuzzedParsers().at(wavtune::environmentValue("FUZZ_TARGET"));
    try {
        kParser({reinterpret_cast<const char*>(data), size});
    } catch (const wavtune::InputError&) {
        // A refusal is a right answer.
    }
    return 0;
}
