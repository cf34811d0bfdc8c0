#pragma once

#include "core/launch/queue/run_queue.h"
#include "core/train/run/run_summary.h"

namespace wavtune::launch {

/// One combination of a sweep's values. It is an ordinary run, in a subfolder of the sweep's.
struct Trial {
    std::string name;  ///< of that subfolder
    Json values;       ///< of the varied options
    QueuedRun run;
    bool isBehind = false;  ///< it was stopped for that
    int64_t restarts = 0;

    static void fields(auto& self, auto visit) {
        visit("name", self.name);
        visit("values", self.values);
        visit("run", self.run);
        visit("behind", self.isBehind);
        visit("restarts", self.restarts);
    }
};

/// The content of `sweep.json`.
struct Sweep {
    std::vector<Trial> trials;
    bool stopsLaggards = true;

    static fs::path fileIn(const fs::path& folder) { return folder / "sweep.json"; }

    static void fields(auto& self, auto visit) {
        visit("trials", self.trials);
        visit("stop_laggards", self.stopsLaggards);
    }
};

inline bool holdsSweep(const fs::path& folder) {
    std::error_code hidden;
    return fs::exists(Sweep::fileIn(folder), hidden);
}

struct VariedOption {
    const config::OptionSpec* spec = nullptr;
    std::vector<std::string> values;
};

/// One entry of `--vary`. Throws InputError if it has no values, or its option cannot vary.
VariedOption splitVaried(const std::string& entry);

/// Every combination of `--vary`'s entries, as objects of option names and the texts of their values. The
/// first option changes slowest. Throws InputError.
std::vector<Json> combinationsOf(const std::vector<std::string>& entries);

/// Reads the data and the models' configs, so that bad input shows now. `optionsWith` gives the options of a
/// combination. All trials get the same held-out clips, the batch of one device, and the fewest devices that
/// fit.
Sweep planSweep(const std::vector<Json>& combinations,
                const std::function<config::Options(const Json&)>& optionsWith, Reporter& reporter);

/// The evaluation of `rival` that leaves `trial` no real chance, by their scores so far; else null.
const train::EvalEvent* clearLeadOf(const train::RunSummary& rival, const train::RunSummary& trial);

}  // namespace wavtune::launch
