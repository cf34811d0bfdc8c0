#include "core/commands/cli/help.h"

#include <fmt/format.h>

#include "core/commands/cli/option_reference.h"

namespace wavtune {
namespace {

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

}  // namespace

std::string overview() {
    std::string text = "wavtune fine-tunes wav2vec2 speech models.\n\n";
    for (const Command& command : commands()) {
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
    for (const Command& command : commands()) {
        text += roffItem(fmt::format("{} {}", command.name, command.arguments), command.summary);
    }
    text +=
        ".SH OPTIONS\nEach is also a key of a config file. \\fBwavtune\\fR \\fICOMMAND\\fR "
        "\\fB\\-\\-help\\fR lists those of one command.\n";
    std::optional<OptionGroup> group;
    for (const OptionSpec& spec : optionTable()) {
        if (std::exchange(group, spec.group) != spec.group) {
            text += fmt::format(".SS {}\n", titleOf(spec.group));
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

}  // namespace wavtune
