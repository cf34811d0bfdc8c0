#include "core/commands/cli/remote_commands.h"

#include "core/base/format.h"
#include "core/base/temporary_files.h"
#include "core/commands/cli/commands.h"
#include "core/commands/export/exported_folder.h"
#include "core/commands/host/mirror.h"
#include "core/commands/host/sending.h"
#include "core/commands/terminal/terminal.h"
#include "core/launch/hf/local_corpus.h"

namespace wavtune::commands {
namespace {

bool startsRuns(const Command& command) {
    return command.name == "train" || command.name == "retrain" || command.name == "sweep";
}

bool takesConfig(const Command& command) {
    return command.arguments.starts_with("[CONFIG");
}

/// The leading arguments that may be runs. Later ones may be any text, such as a corrected transcript.
size_t runArgumentsOf(const Command& command) {
    const std::string_view usage = command.arguments;
    return command.name == "compare" ? SIZE_MAX
           : usage.starts_with("RUN") || usage.starts_with("[RUN") || takesConfig(command) ||
                   command.name == "suggest" || command.name == "check"
               ? 1
               : 0;
}

/// An input that is not here may be on any host.
std::string resolveAnyHost(const std::string& text) {
    std::error_code hidden;
    const std::optional<RemotePath> remote =
        fs::exists(text, hidden) ? std::nullopt : RemotePath::parse(text);
    return remote ? remote->mirror().native() : text;
}

/// A config file may name places on a server as a flag may. They become flags, unless one overrides them.
config::CommandLine withServerPlacesOfConfig(const Command& command, config::CommandLine line) {
    std::error_code hidden;
    if (!takesConfig(command) || line.positionals().size() != 1 ||
        !fs::is_regular_file(line.positionals().front(), hidden) || addedHosts().empty()) {
        return line;
    }
    const Json file = readJsonObject(line.positionals().front());
    for (const auto& [key, value] : file.items()) {
        const config::OptionSpec* spec = config::findOption(key);
        if (spec != nullptr && config::namesPlaces(*spec) && value.is_string() &&
            resolveAddedHost(value) != asText(value) &&
            std::ranges::count(line.assignments(), spec, &config::CommandLine::Assignment::spec) == 0) {
            line = line.with(key, value);
        }
    }
    return line;
}

config::CommandLine withMirrors(const Command& command, const config::CommandLine& line) {
    size_t position = 0;
    return line.withTexts([&](const config::OptionSpec* spec, const std::string& text) {
        if (spec == nullptr) {
            return position++ < runArgumentsOf(command) ? resolveAnyHost(text)
                   : command.name == "report"           ? resolveAddedHost(text)
                                                        : text;
        }
        return spec->name == "model_name_or_path" ? resolveAnyHost(text)
               : config::namesPlaces(*spec)       ? resolveAddedHost(text)
                                                  : text;
    });
}

std::string lastValueOf(const config::CommandLine& line, std::string_view option) {
    std::string last;
    for (const auto& [spec, flag, value] : line.assignments()) {
        last = spec->name == option ? asText(value) : last;
    }
    return last;
}

/// A mistyped server would have the run train on this computer.
void warnOfUnknownHost(const std::string& output, Reporter& reporter) {
    std::error_code hidden;
    const std::string name = output.substr(0, output.find(':'));
    if (name != output && isHostName(name) && !fs::exists(output, hidden) && !addedHosts().empty()) {
        reporter.warning(
            fmt::format("{} is not one of your servers ({}), so {} is a folder on this computer.", name,
                        fmt::join(addedHosts(), ", "), output));
    }
}

std::string runLineOnHost(const Host& host, const Command& command, const config::CommandLine& line) {
    // It works in the home folder there.
    std::vector<std::string> words =
        line.withTexts([&host](const config::OptionSpec* /*spec*/, const std::string& text) {
                const std::string own = host.ownPathOf(text);
                return own != text && own.starts_with('~') ? '.' + own.substr(1) : own;
            })
            .words();
    if (startsRuns(command) && !line.hasSwitch("queue")) {  // It must outlive the connection.
        words.insert(words.begin(), "--detach");
    }
    words.insert(words.begin(), std::string(command.name));
    return runOnHost(host, words);
}

/// The line that starts the same run from a config on the host, to which its inputs have gone too.
config::CommandLine withRunSent(const Host& host, const Command& command, const config::CommandLine& line) {
    Terminal terminal;
    config::Options asked = askedOptions(line);
    if (asked.has("data_dir") && Host::of(asked.text("data_dir")).isLocal()) {
        launch::locateCorpus(asked, terminal);
    }
    Json config = asked.givenFlags();
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (asked.value(spec.name) != spec.fallback) {
            config[std::string(spec.name)] = asked.value(spec.name);
        }
    }
    if (config.value("deepspeed", Json()).is_string()) {
        config["deepspeed"] = readJsonObject(config["deepspeed"].get<std::string>());
    }
    for (const char* secret : {"token", "hub_token", "use_auth_token"}) {
        if (config.contains(secret)) {
            throw InputError("--{} is never written down, so it cannot go to {}; use HF's token file there",
                             secret, host.name());
        }
    }
    if (command.name == "train") {
        host.call(kCheckRoomForRun, asked);
    }
    config.update(sendInputs(asked, host, terminal));
    std::vector<std::string> flags;
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (const auto value = config.find(spec.name); value != config.end()) {
            *value = config::withPlacesChanged(
                spec, *value, [&host](const std::string& place) { return host.ownPathOf(place); });
        }
    }
    const std::vector<std::string> varied = variedIn(line);
    config["vary"] = varied.empty() ? Json() : Json(withVariedSent(varied, host, terminal));
    std::set<std::string> switches;
    for (const char* name : {"json", "queue"}) {
        switches.insert(name);
        if (line.hasSwitch(name)) {
            flags.push_back(fmt::format("--{}", name));
        }
    }
    return config::CommandLine(flags, switches)
        .withPositionals({sendText(toLine(config), "config.json", host)});
}

/// Has the host write into a folder of its cache, and fetches that. `lineFor` gives the command that writes
/// there.
void makeThereAndFetch(const Host& host, const Command& command, const config::CommandLine& line,
                       const fs::path& target,
                       const std::function<config::CommandLine(const fs::path&)>& lineFor) {
    const fs::path outbox = host.call(kOutboxFor, toLine(line.words()), fs::path(line.positionals().front()));
    const fs::path made = outbox / (command.name == "report" ? "report.html" : "model");
    const std::string output = runLineOnHost(host, command, lineFor(made));
    Terminal terminal;
    const std::vector<FileStamp> files = fetchFiles({made}, terminal);
    terminal.clearStatus();
    if (files.empty()) {
        throw std::runtime_error(fmt::format("{} has sent nothing", host.name()));
    }
    const PartialFile partial(fmt::format("{}.{}", target.native(), getpid()));
    for (const FileStamp& file : files) {
        const fs::path copy =
            file.path == made ? partial.path() : partial.path() / file.path.lexically_relative(made);
        fs::create_directories(copy.parent_path());
        fs::copy_file(file.path, copy);
        fs::remove(file.path);
    }
    moveIntoPlace(partial.path(), target);
    host.call(kRemoveOutbox, outbox);
    if (line.hasSwitch("json")) {
        Json results = parseJson(output, "the reply of " + host.name());
        results["output_dir"] = target.native();
        fmt::print("{}\n", toLine(results));
    } else {
        fmt::print("{}{}\n", command.name == "report" ? "" : "Wrote ", printable(target.native()));
    }
}

void fetchExport(const Host& host, const Command& command, const config::CommandLine& line) {
    config::Options asked;
    line.applyTo(asked);
    const fs::path target = asked.text("output_dir");
    requireRoomForExport(target);
    if (asked.givenFlags().value("push_to_hub", Json()) == true) {
        throw InputError("fetch the export first, and then publish it with `wavtune export {} --push_to_hub`",
                         shellWord(target.native()));
    }
    makeThereAndFetch(host, command, line, target,
                      [&line](const fs::path& made) { return line.with("output_dir", made.native()); });
}

void fetchReport(const Host& host, const Command& command, const config::CommandLine& line) {
    const fs::path target = fs::absolute(line.positionals().back());
    requireRoomForReport(target);
    makeThereAndFetch(host, command, line, target, [&line](const fs::path& made) {
        return line.withPositionals({line.positionals().front(), made});
    });
}

}  // namespace

std::string runOnHost(const Host& host, const std::vector<std::string>& words) {
    Terminal terminal;
    const CommandOutcome outcome = host.call(kRunCommand, words, terminal);
    std::string output =
        isatty(STDOUT_FILENO) == 0
            ? outcome.output
            : withControlsSpelled(outcome.output, [](char32_t control) {
                  return std::string(1,
                                     control == '\n' || control == '\t' ? static_cast<char>(control) : ' ');
              });
    if (outcome.status == 0) {
        return output;
    }
    if (!output.empty()) {
        fmt::print("{}", output);
    }
    const std::string cause = fmt::format(
        "on {}: {}", host.name(), outcome.error.empty() ? "wavtune was stopped or killed" : outcome.error);
    outcome.status == kExitBadInput ? throw InputError("{}", cause) : throw std::runtime_error(cause);
}

std::optional<config::CommandLine> runWhereItsRunIs(const Command& command,
                                                    const config::CommandLine& given) {
    const config::CommandLine line = withMirrors(command, withServerPlacesOfConfig(command, given));
    const std::vector<std::string>& words = line.positionals();
    if (command.name == "gui" || (command.name == "compare" && words.size() > 1)) {
        return line;
    }
    const std::string output = lastValueOf(line, "output_dir");
    const Host ofRun = runArgumentsOf(command) > 0 && !words.empty() ? Host::of(words.front()) : Host();
    const Host host = ofRun.isLocal() ? Host::of(output) : ofRun;
    if (host.isLocal()) {
        Terminal terminal;
        warnOfUnknownHost(output, terminal);
        return line.withTexts([&](const config::OptionSpec* spec, const std::string& text) -> std::string {
            const bool isFetched =
                spec != nullptr && spec->name == "model_name_or_path" && !Host::of(text).isLocal();
            return isFetched ? fetchModelFolder(text, terminal) : host.ownPathOf(text);
        });
    }
    if (command.name == "export" && !output.empty() && Host::of(output).isLocal()) {
        fetchExport(host, command, line);
    } else if (command.name == "report" && words.size() == 2 && Host::of(words.back()).isLocal()) {
        fetchReport(host, command, line);
    } else {
        const bool sendsRun = ofRun.isLocal() && takesConfig(command);
        if (ofRun.isLocal() && command.arguments.starts_with("RUN") && !words.empty()) {
            throw InputError("the run {} is on this computer, so its --output_dir must be too",
                             words.front());
        }
        fmt::print("{}", runLineOnHost(host, command, sendsRun ? withRunSent(host, command, line) : line));
        if (startsRuns(command) || command.name == "stop" || command.name == "status") {
            Terminal().info(
                fmt::format("Those paths are on {0}. From here, write {0}: before them.", host.name()));
        }
    }
    return std::nullopt;
}

}  // namespace wavtune::commands
