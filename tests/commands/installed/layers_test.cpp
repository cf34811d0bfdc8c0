#include <regex>

#include "core/base/programs.h"
#include "core/base/unicode.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

/// The table of parts in docs/architecture.md.
class LayersTest : public QObject {
    Q_OBJECT

    /// The lines of a folder's sources that include something that `forbidden` matches.
    static std::string includesIn(const std::string& folder, const std::string& forbidden) {
        const std::regex pattern("#include [<\"](" + forbidden + ").*");
        std::string found;
        for (const auto& entry : fs::recursive_directory_iterator(sourceFolder() / folder)) {
            const std::string text = entry.is_regular_file() ? readFile(entry, kMiB) : "";
            for (const std::string_view line : cutAt(text, '\n')) {
                if (line.starts_with("#include") && std::regex_match(line.begin(), line.end(), pattern)) {
                    found += fmt::format("{}: {}\n", entry.path().string(), line);
                }
            }
        }
        return found;
    }

    static bool loads(const char* program, const char* library) {
        return runProgram({{"sh", "-c", R"(ldd "$0" | grep -q "^\s*$1")", siblingProgram(program), library}})
            .succeeded;
    }

private slots:
    void eachFolderIncludesOnlyWhatItMay() {
        const std::string torch = "ATen/|c10/|torch/|cuda|nccl";
        const std::string qt = "Q[A-Zt]|qcustomplot|portaudio";
        QVERIFY(!includesIn("model", torch).empty() && !includesIn("ui", qt).empty());
        VERIFY_NO_FAULT(includesIn("core", torch + '|' + qt + "|model/|ui/|app/|tests/"));
        VERIFY_NO_FAULT(includesIn("model", qt + "|ui/|app/|tests/"));
        VERIFY_NO_FAULT(includesIn("ui", torch + "|model/|app/|tests/"));
        VERIFY_NO_FAULT(includesIn("app", torch + "|tests/"));
        VERIFY_NO_FAULT(includesIn("core/base", "core/(?!base/)"));
    }

    void eachProgramLoadsOnlyWhatItMay() {
        QVERIFY(loads("wavtune-worker", "libtorch_cpu"));
        for (const char* library : {"libQt", "libtorch_cuda", "libtorch_python", "libpython"}) {
            QVERIFY2(!loads("wavtune-worker", library), library);
        }
        QVERIFY(!loads("wavtune", "libtorch") && !loads("wavtune", "libQt"));
        if (fs::exists(siblingProgram("wavtune-gui"))) {
            QVERIFY(loads("wavtune-gui", "libQt6Widgets") && !loads("wavtune-gui", "libtorch"));
        }
    }
};

WAVTUNE_TEST_SUITE(LayersTest)

}  // namespace wavtune::test

#include "layers_test.moc"
