#include "core/commands/cli/option_reference.h"

#include <fmt/format.h>

#include "core/config/hf_flags.h"
#include "core/launch/hf/recipes.h"

namespace wavtune {
namespace {

std::string defaultOf(const OptionSpec& spec) {
    if (spec.fallback.is_null() || spec.fallback.is_array()) {
        return "";
    }
    if (spec.fallback.is_number()) {
        return fmt::format("{}{}{}", spec.fallback.get<double>(), spec.unit.empty() ? "" : " ", spec.unit);
    }
    return asText(spec.fallback);
}

std::string hfFlagsAsMarkdown(FlagFate fate, std::string_view title, std::string_view column) {
    std::string text = fmt::format("\n## {}\n\n| Flags | {} |\n|---|---|\n", title, column);
    const std::vector<HfFlag>& flags = hfFlags();
    for (auto first = flags.begin(); first != flags.end();) {
        const HfFlag& family = *first;
        std::vector<std::string_view> names;
        for (; first != flags.end() && first->spec.help == family.spec.help; ++first) {
            names.push_back(first->spec.name);
        }
        if (family.fate == fate) {
            const std::string harmless =
                family.harmless.empty() ? ""
                                        : fmt::format(" (accepted: {})", fmt::join(family.harmless, ", "));
            text += fmt::format("| `{}` | {}{} |\n", fmt::join(names, "`, `"), family.spec.help, harmless);
        }
    }
    return text;
}

std::string recipesAsMarkdown() {
    std::string text = "\n## The recipes' defaults\n\n| Recipe | Inferred from | Defaults |\n|---|---|---|\n";
    for (const Recipe& recipe : recipes()) {
        std::vector<std::string> settings;
        for (const auto& [name, value] : recipe.defaults.items()) {
            settings.push_back(fmt::format("`{}` {}", name, asText(value)));
        }
        text += fmt::format("| `{}` ({}) | `{}` | {} |\n", recipe.name, recipe.script,
                            fmt::join(recipe.telltales, "`, `"), fmt::join(settings, ", "));
    }
    return text;
}

}  // namespace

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

std::string flagWithDefault(const OptionSpec& spec) {
    const std::string fallback = defaultOf(spec);
    return fmt::format("--{}{}", spec.name, fallback.empty() ? "" : " [" + fallback + "]");
}

std::string describeOptions(const Command& command) {
    std::string text;
    std::optional<OptionGroup> group;
    for (const OptionSpec& spec : optionTable()) {
        if (!command.takes(spec)) {
            continue;
        }
        if (std::exchange(group, spec.group) != spec.group) {
            text += fmt::format("\n{}:\n", titleOf(spec.group));
        }
        text += fmt::format("  {}\n      {}\n", flagWithDefault(spec), fullHelpOf(spec));
    }
    return text;
}

std::string optionsAsMarkdown() {
    std::string text =
        "# Options\n\n"
        "<!-- Written by `wavtune train --help --markdown > docs/options.md`. -->\n\n"
        "Each is a flag of `wavtune train` and a key of its config file; [training.md](training.md) has the "
        "syntax, and [from-hf.md](from-hf.md) explains recipes and DeepSpeed files.\n";
    std::optional<OptionGroup> group;
    for (const OptionSpec& spec : optionTable()) {
        if (std::exchange(group, spec.group) != spec.group) {
            text += fmt::format("\n## {}\n\n| Option | Default | Meaning |\n|---|---|---|\n",
                                titleOf(spec.group));
        }
        text += fmt::format("| `{}` | {} | {} |\n", spec.name, defaultOf(spec), fullHelpOf(spec));
    }
    return text + recipesAsMarkdown() +
           hfFlagsAsMarkdown(FlagFate::Translated, "HF's flags that stand for other options", "Meaning") +
           hfFlagsAsMarkdown(FlagFate::NotNeeded, "HF's flags that are not needed", "Why") +
           hfFlagsAsMarkdown(FlagFate::Refused, "HF's flags that are refused, unless they are off",
                             "Instead");
}

}  // namespace wavtune
