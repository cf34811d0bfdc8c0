

#include "core/commands/cli/commands.h"
#include "core/commands/terminal/terminal.h"
#include "core/platform/libtorch/fetch.h"
#include "core/platform/libtorch/libtorch.h"

namespace wavtune::commands {
namespace {

/// False if the person declines.
bool fetchOffered(const platform::LibTorchOffer& offer, bool asks) {
    Terminal terminal;
    if (!offer.caveat.empty()) {
        terminal.warning(offer.caveat + '.');
    }
    if (!offer.wheels.empty() && asks && !agreesTo(offer.question())) {
        return false;
    }
    offer.accept(terminal);
    return true;
}

void fetchAsAsked(const config::CommandLine& line) {
    if (platform::pinnedWheels().empty()) {
        throw InputError(
            "this wavtune is built for {}, which it cannot fetch; name that with `wavtune runtime use "
            "FOLDER`",
            platform::describeBuiltLibTorch());
    }
    if (line.hasSwitch("gpu") && line.hasSwitch("cpu")) {
        throw InputError("give either --gpu or --cpu");
    }
    const bool isChosen = line.hasSwitch("gpu") || line.hasSwitch("cpu");
    const platform::LibTorchOffer offer(platform::surveyGpus(),
                                        isChosen ? std::optional(line.hasSwitch("gpu")) : std::nullopt);
    if (!fetchOffered(offer, /*asks=*/!line.hasSwitch("yes"))) {
        throw InputError("nothing was fetched");
    }
}

void describeRuntime(bool asJson) {
    const platform::TorchFolder forCpu = platform::requireLibTorch(/*forGpus=*/false);
    Json report = {{"built_for", platform::describeBuiltLibTorch()}, {"cpu", forCpu.path}, {"gpu", nullptr}};
    std::string forGpus;
    try {
        report["gpu"] = forGpus = platform::requireLibTorch(/*forGpus=*/true).path;
    } catch (const InputError& error) {
        forGpus = error.what();
    }
    fmt::print("{}\n", asJson
                           ? toLine(report)
                           : fmt::format("Built for {}\nOn the CPU: {}\nOn GPUs: {}",
                                         platform::describeBuiltLibTorch(), forCpu.path.string(), forGpus));
}

}  // namespace

bool offerToFetchRuntime() {
    if (!hasPersonAtTerminal()) {
        return false;
    }
    Terminal().info(
        "wavtune computes with PyTorch's libraries. If you have them, answer n and see `wavtune runtime "
        "--help`.");
    return fetchOffered(platform::LibTorchOffer(platform::surveyGpus()), /*asks=*/true);
}

void runtimeCommand(const config::CommandLine& line) {
    const std::vector<std::string>& words = line.positionals();
    if (words.size() == 1 && words[0] == "fetch") {
        fetchAsAsked(line);
    } else if (words.size() == 2 && words[0] == "use") {
        platform::chooseLibTorch(words[1]);
    } else if (!words.empty()) {
        throw InputError("runtime takes nothing, `fetch`, or `use FOLDER`");
    }
    describeRuntime(line.hasSwitch("json"));
}

}  // namespace wavtune::commands
