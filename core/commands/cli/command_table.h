#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/config/command_line.h"

namespace wavtune::commands {

struct Command {
    std::string_view name;
    std::string_view arguments;
    std::string_view summary;
    void (*run)(const config::CommandLine&);
    std::set<std::string> switches;
    unsigned optionTags = 0;
    bool spansRanks = false;                ///< under a launcher, all ranks run it together
    std::vector<std::string_view> actions;  ///< words that may follow its name

    bool takes(const config::OptionSpec& spec) const;
};

/// Every command. Dispatch, `--help`, the manual page and the shells' completion all come from here.
const std::vector<Command>& commandTable();

/// Throws InputError if there is none.
const Command& commandNamed(const std::string& name);

}  // namespace wavtune::commands
