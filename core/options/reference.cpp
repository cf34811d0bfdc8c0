#include "core/options/reference.h"

#include <fmt/format.h>

namespace wavtune {
namespace {

std::string defaultOf(const OptionSpec& spec) {
    if (spec.fallback.is_null() || spec.fallback.is_array()) {
        return "";
    }
    if (spec.fallback.is_number()) {
        return fmt::format("{}{}{}", spec.fallback.get<double>(), spec.unit.empty() ? "" : " ", spec.unit);
    }
    return spec.fallback.is_string() ? spec.fallback.get<std::string>() : spec.fallback.dump();
}

std::string fullHelpOf(const OptionSpec& spec) {
    std::string help(spec.help);
    if (spec.fallback.is_null() && !spec.unit.empty()) {
        help += fmt::format(" Unit: {}.", spec.unit);
    }
    if (!spec.choices.empty()) {
        help += fmt::format(" One of {}.", fmt::join(spec.choices, ", "));
    }
    if (!spec.aliases.empty()) {
        help += fmt::format(" Also --{}.", fmt::join(spec.aliases, ", --"));
    }
    return help;
}

}  // namespace

std::string describeOptions(bool (*wanted)(const OptionSpec&)) {
    std::string text;
    std::optional<OptionGroup> group;
    for (const OptionSpec& spec : optionTable()) {
        if (!wanted(spec)) {
            continue;
        }
        if (std::exchange(group, spec.group) != spec.group) {
            text += fmt::format("\n{}:\n", titleOf(spec.group));
        }
        const std::string fallback = defaultOf(spec);
        text += fmt::format("  --{}{}\n      {}\n", spec.name, fallback.empty() ? "" : " [" + fallback + "]",
                            fullHelpOf(spec));
    }
    return text;
}

std::string optionsAsMarkdown() {
    std::string text =
        "# Options\n\n"
        "<!-- Written by `wavtune train --help --markdown > docs/options.md`. -->\n\n"
        "Each is a flag of `wavtune train` and a key of its config file; [training.md](training.md) has the "
        "syntax.\n";
    std::optional<OptionGroup> group;
    for (const OptionSpec& spec : optionTable()) {
        if (std::exchange(group, spec.group) != spec.group) {
            text += fmt::format("\n## {}\n\n| Option | Default | Meaning |\n|---|---|---|\n",
                                titleOf(spec.group));
        }
        text += fmt::format("| `{}` | {} | {} |\n", spec.name, defaultOf(spec), fullHelpOf(spec));
    }
    return text;
}

}  // namespace wavtune
