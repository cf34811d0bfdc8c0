#include "core/commands/cli/completion.h"

#include <fmt/format.h>

#include "core/base/format.h"
#include "core/commands/cli/command_table.h"

namespace wavtune::commands {
namespace {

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
