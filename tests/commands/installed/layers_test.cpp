#include <set>
#include <span>

#include <fmt/format.h>

#include <QRegularExpression>

#include "core/base/programs.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace wavtune::test {

/// The rules of "Layers" in docs/architecture.md.
class LayersTest : public QObject {
    Q_OBJECT

    using Order = std::vector<std::string>;
    const Order coreLayers_ = {"base",  "config", "platform", "speech",  "data",
                               "train", "eval",   "launch",   "commands"};

    /// The lines of the C++ sources under `folder` in which `expression` is found, each after its file's
    /// path.
    static std::string linesIn(const std::string& folder, const std::string& expression) {
        const QRegularExpression pattern(QString::fromStdString(expression));
        std::string found;
        for (const auto& entry : fs::recursive_directory_iterator(sourceFolder() / folder)) {
            const bool isSource = entry.path().extension() == ".cpp" || entry.path().extension() == ".h";
            for (const QString& line :
                 QString::fromStdString(isSource ? readFile(entry, kMiB) : "").split('\n')) {
                if (line.contains(pattern)) {
                    found += fmt::format("{}: {}\n", entry.path().string(), line.toStdString());
                }
            }
        }
        return found;
    }

    static std::string includesIn(const std::string& folder, const std::string& forbidden) {
        return linesIn(folder, "^#include [<\"](" + forbidden + ")");
    }

    /// The includes of anything under `top` but the folder itself and those before it.
    static std::string includesAgainst(const std::string& top, const Order& order) {
        std::string found;
        for (auto folder = order.begin(); folder != order.end(); ++folder) {
            found += includesIn(top + '/' + *folder,
                                fmt::format("{}/(?!({})/)", top, fmt::join(order.begin(), folder + 1, "|")));
        }
        return found;
    }

    /// The subfolders of `parent` that are left once all that include none of the others have been removed.
    static std::string cycleIn(const std::string& parent) {
        std::set<std::string> left;
        for (const auto& entry : fs::directory_iterator(sourceFolder() / parent)) {
            if (entry.is_directory()) {
                left.insert(entry.path().filename());
            }
        }
        const auto isLowest = [&](const std::string& name) {
            return includesIn(parent + '/' + name,
                              fmt::format("{}/(?!{}/)({})/", parent, name, fmt::join(left, "|")))
                .empty();
        };
        for (auto lowest = std::ranges::find_if(left, isLowest); lowest != left.end();
             lowest = std::ranges::find_if(left, isLowest)) {
            left.erase(lowest);
        }
        return fmt::to_string(fmt::join(left, " "));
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
    }

    void noLayerIncludesALaterOne() {
        QVERIFY(!includesAgainst("core", {"config", "base"}).empty());
        VERIFY_NO_FAULT(includesAgainst("core", coreLayers_));
        VERIFY_NO_FAULT(includesAgainst("model", {"kernels", "device", "cuda", "network", "distributed",
                                                  "state", "engine", "doctor", "training", "inference"}));
        VERIFY_NO_FAULT(includesAgainst("ui", {"base", "audio", "state", "widgets", "pages", "window"}));
        VERIFY_NO_FAULT(includesIn("model", "core/commands/"));
    }

    void subfoldersHaveNoCycle() {
        for (const std::string& layer : coreLayers_) {
            VERIFY_NO_FAULT(cycleIn("core/" + layer));
        }
        VERIFY_NO_FAULT(cycleIn("model/kernels") + cycleIn("model/network") + cycleIn("ui/pages/review"));
    }

    void noPageIncludesAnother() {
        for (const auto& page : fs::directory_iterator(sourceFolder() / "ui/pages")) {
            const std::string name = page.path().filename();
            VERIFY_NO_FAULT(includesIn("ui/pages/" + name, "ui/pages/(?!" + name + "/)"));
        }
    }

    void eachLayerHasItsNamespace() {
        for (const std::string& layer : std::span(coreLayers_).subspan(1)) {
            VERIFY_NO_FAULT(linesIn("core/" + layer, "^namespace wavtune(?!::" + layer + ")"));
        }
    }

    void onlyThreeLayersReadOptionsByName() {
        const std::string reading = R"(\bOptions\b|[oO]ptions_?\.\w+\(\x22|spec\.name [!=]=)";
        QVERIFY(!linesIn("core/launch", reading).empty());
        for (const char* folder :
             {"core/base", "core/platform", "core/speech", "core/data", "core/train", "core/eval"}) {
            VERIFY_NO_FAULT(linesIn(folder, reading));
        }
        VERIFY_NO_FAULT(linesIn("model", R"(config::Options|job\.options)"));
    }

    void onlyTheTasksOwnFilesAskForItsName() {
        const std::string asking = "(?<!recipe.name )[!=]= \"(ctc|classification)\"";
        QCOMPARE(linesIn("model", asking), linesIn("model/network/heads", asking));
        VERIFY_NO_FAULT(linesIn("core", asking) + linesIn("ui", asking));
    }

    void eachProgramLoadsOnlyWhatItMay() {
        QVERIFY(loads("wavtune-worker", "libtorch_cpu"));
        for (const char* library : {"libQt", "libtorch_cuda", "libtorch_python", "libpython"}) {
            QVERIFY2(!loads("wavtune-worker", library), library);
        }
        QVERIFY(loads("wavtune-predictor", "libdnnl") && !loads("wavtune-predictor", "libtorch"));
        QVERIFY(!loads("wavtune", "libtorch") && !loads("wavtune", "libQt"));
        if (fs::exists(siblingProgram("wavtune-gui"))) {
            QVERIFY(loads("wavtune-gui", "libQt6Widgets") && !loads("wavtune-gui", "libtorch"));
        }
    }
};

WAVTUNE_TEST_SUITE(LayersTest)

}  // namespace wavtune::test

#include "layers_test.moc"
