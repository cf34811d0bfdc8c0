#include "core/commands/cli/help.h"

#include <fmt/format.h>

#include "core/base/format.h"
#include "core/config/hf_flags.h"
#include "core/launch/hf/recipes.h"

namespace wavtune::commands {
namespace {

std::string defaultOf(const config::OptionSpec& spec) {
    if (spec.fallback.is_null() || spec.fallback.is_array()) {
        return "";
    }
    if (spec.fallback.is_number()) {
        return fmt::format("{}{}{}", spec.fallback.get<double>(), spec.unit.empty() ? "" : " ", spec.unit);
    }
    return asText(spec.fallback);
}

std::string hfFlagsAsMarkdown(config::FlagFate fate, std::string_view title, std::string_view column) {
    std::string text = fmt::format("\n## {}\n\n| Flags | {} |\n|---|---|\n", title, column);
    const std::vector<config::HfFlag>& flags = config::hfFlags();
    for (auto first = flags.begin(); first != flags.end();) {
        const config::HfFlag& family = *first;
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
    for (const launch::Recipe& recipe : launch::recipes()) {
        std::vector<std::string> settings;
        for (const auto& [name, value] : recipe.defaults.items()) {
            settings.push_back(fmt::format("`{}` {}", name, asText(value)));
        }
        text += fmt::format("| `{}` ({}) | `{}` | {} |\n", recipe.name, recipe.script,
                            fmt::join(recipe.telltales, "`, `"), fmt::join(settings, ", "));
    }
    return text;
}

std::string asRoff(std::string_view text) {
    std::string escaped = "\\&";  // A leading dot would be a request.
    for (const char character : text) {
        escaped += character == '\\' ? "\\e" : character == '-' ? "\\-" : std::string(1, character);
    }
    return escaped;
}

std::string roffItem(std::string_view term, std::string_view meaning) {
    return fmt::format(".TP\n\\fB{}\\fR\n{}\n", asRoff(term), asRoff(meaning));
}

struct CompletedFlag {
    std::string name;                          ///< with its dashes
    const config::OptionSpec* spec = nullptr;  ///< null for a switch
};

std::vector<CompletedFlag> completedFlagsOf(const Command& command) {
    std::vector<CompletedFlag> flags = {{"--help"}};
    for (const std::string& name : command.switches) {
        flags.push_back({"--" + name});
    }
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (command.takes(spec)) {
            flags.push_back({fmt::format("--{}", spec.name), &spec});
        }
    }
    return flags;
}

/// In the language of zsh's _arguments.
std::string zshArgumentOf(const CompletedFlag& flag) {
    if (flag.spec == nullptr) {
        return flag.name;
    }
    const config::OptionSpec& spec = *flag.spec;
    std::string help;
    for (const char character : spec.help.substr(0, spec.help.find(". "))) {
        help += std::string_view("[]\\").find(character) == std::string_view::npos ? "" : "\\";
        help += character;
    }
    if (spec.type == config::OptionType::Flag) {
        return fmt::format("{}[{}]", flag.name, help);
    }
    const bool isNumber = spec.type == config::OptionType::Integer || spec.type == config::OptionType::Number;
    return fmt::format("{}=[{}]:{}:{}", flag.name, help, spec.name,
                       !spec.choices.empty() ? fmt::format("({})", fmt::join(spec.choices, " "))
                       : isNumber            ? " "
                                             : "_files");
}

}  // namespace

std::string fullHelpOf(const config::OptionSpec& spec) {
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

std::string flagWithDefault(const config::OptionSpec& spec) {
    const std::string fallback = defaultOf(spec);
    return fmt::format("--{}{}", spec.name, fallback.empty() ? "" : " [" + fallback + "]");
}

std::string describeOptions(const Command& command) {
    std::string text;
    std::optional<config::OptionGroup> group;
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (!command.takes(spec)) {
            continue;
        }
        if (std::exchange(group, spec.group) != spec.group) {
            text += fmt::format("\n{}:\n", config::titleOf(spec.group));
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
    std::optional<config::OptionGroup> group;
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (std::exchange(group, spec.group) != spec.group) {
            text += fmt::format("\n## {}\n\n| Option | Default | Meaning |\n|---|---|---|\n",
                                config::titleOf(spec.group));
        }
        text += fmt::format("| `{}` | {} | {} |\n", spec.name, defaultOf(spec), fullHelpOf(spec));
    }
    return text + recipesAsMarkdown() +
           hfFlagsAsMarkdown(config::FlagFate::Translated, "HF's flags that stand for other options",
                             "Meaning") +
           hfFlagsAsMarkdown(config::FlagFate::NotNeeded, "HF's flags that are not needed", "Why") +
           hfFlagsAsMarkdown(config::FlagFate::Refused, "HF's flags that are refused, unless they are off",
                             "Instead");
}

std::string overview() {
    std::string text = "wavtune fine-tunes wav2vec2 speech models.\n\n";
    for (const Command& command : commandTable()) {
        text += fmt::format("  wavtune {} {}\n      {}\n", command.name, command.arguments, command.summary);
    }
    return text + "\n`wavtune COMMAND --help` lists a command's options.\n";
}

std::string helpOf(const Command& command) {
    return fmt::format("wavtune {} {}\n\n{}\n{}", command.name, command.arguments, command.summary,
                       describeOptions(command));
}

std::string manualPage() {
    std::string text = ".TH WAVTUNE 1 \"\" \"wavtune " WAVTUNE_VERSION
                       "\"\n.nh\n.ad l\n"
                       ".SH NAME\nwavtune, wavtune-gui \\- fine-tune wav2vec2 speech models\n"
                       ".SH SYNOPSIS\n\\fBwavtune\\fR \\fICOMMAND\\fR [\\fIARGUMENT\\fR...] "
                       "[\\fB\\-\\-option\\fR \\fIvalue\\fR...]\n"
                       ".SH COMMANDS\n";
    for (const Command& command : commandTable()) {
        text += roffItem(fmt::format("{} {}", command.name, command.arguments), command.summary);
    }
    text +=
        ".SH OPTIONS\nEach is also a key of a config file. \\fBwavtune\\fR \\fICOMMAND\\fR "
        "\\fB\\-\\-help\\fR lists those of one command.\n";
    std::optional<config::OptionGroup> group;
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (std::exchange(group, spec.group) != spec.group) {
            text += fmt::format(".SS {}\n", config::titleOf(spec.group));
        }
        text += roffItem(flagWithDefault(spec), fullHelpOf(spec));
    }
    return text + ".SH ENVIRONMENT\n" +
           roffItem("WAVTUNE_TORCH_DIR", "A Python environment, or a torch folder, whose PyTorch to use.") +
           roffItem("WAVTUNE_CACHE", "For downloads and logs, instead of ~/.cache/wavtune.") +
           roffItem("WAVTUNE_STATE",
                    "For the list of runs and the queue, instead of ~/.local/state/wavtune.") +
           roffItem("PIP_INDEX_URL", "The package index that PyTorch is fetched from.") +
           roffItem("HF_HOME, HF_TOKEN, HF_ENDPOINT, HF_HUB_OFFLINE", "As for Hugging Face's libraries.") +
           ".SH EXIT STATUS\n0 when done, 2 for a bad option or input, 1 for any other failure, and 128 plus "
           "the signal after a clean stop.\n"
           ".SH SEE ALSO\nThe manual, in share/doc/wavtune of the installation.\n";
}

std::string bashCompletion() {
    std::string choices;
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (!spec.choices.empty()) {
            choices += fmt::format("    *:--{}:*) words='{}' ;;\n", spec.name, fmt::join(spec.choices, " "));
        }
    }
    std::string names;
    for (const Command& command : commandTable()) {
        names += fmt::format("{} ", command.name);
        std::string flags;
        for (const CompletedFlag& flag : completedFlagsOf(command)) {
            flags += flag.name + ' ';
        }
        choices += fmt::format("    {}:*:-*) words='{}' ;;\n", command.name, flags);
        if (!command.actions.empty()) {
            choices +=
                fmt::format("    {0}:{0}:*) words='{1}' ;;\n", command.name, fmt::join(command.actions, " "));
        }
    }
    return fmt::format(R"script(# Written by `wavtune help bash`.
_wavtune() {{
    local words='' typed=${{COMP_WORDS[COMP_CWORD]}}
    case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}}:$typed in
{}    esac
    ((COMP_CWORD > 1)) || words='{}--help --version'
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}}
complete -o default -F _wavtune wavtune
)script",
                       choices, names);
}

std::string zshCompletion() {
    std::string names;
    std::string cases;
    for (const Command& command : commandTable()) {
        names += fmt::format("\n        {}", shellWord(fmt::format("{}:{}", command.name, command.summary)));
        cases += fmt::format("{})\n    _arguments", command.name);
        for (const CompletedFlag& flag : completedFlagsOf(command)) {
            cases += " \\\n        " + shellWord(zshArgumentOf(flag));
        }
        if (!command.actions.empty()) {
            cases += fmt::format(" \\\n        '1:action:({})'", fmt::join(command.actions, " "));
        }
        cases += " \\\n        '*:file:_files'\n    ;;\n";
    }
    return fmt::format(R"script(#compdef wavtune
# Written by `wavtune help zsh`.
if ((CURRENT == 2)); then
    local -a names=({})
    _describe command names
    return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)script",
                       names, cases);
}

}  // namespace wavtune::commands
