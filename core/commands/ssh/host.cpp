#include "core/commands/ssh/host.h"

#include "core/base/stopwatch.h"
#include "core/config/places.h"
#include "core/train/run/state_file.h"

namespace wavtune::commands {

/// This is outside the unnamed namespace, where lookup would not find a Record's JSON conversions.
struct AddedHostList {
    std::set<std::string> hosts;

    static void fields(auto& self, auto visit) { visit("hosts", self.hosts); }
};

namespace {

/// A server may lock out whoever keeps failing to log in, so the pause doubles up to this.
constexpr double kLongestPauseSeconds = 30;

struct HostLink {
    std::shared_ptr<Connection> connection;
    Stopwatch sinceTried;
    double pauseSeconds = 0;
};

struct HostLinks {
    std::mutex mutex;
    std::map<std::string, HostLink> byName;
};

HostLinks& hostLinks() {
    static HostLinks links;
    return links;
}

fs::path addedHostsFile() {
    return stateFolder() / "hosts.json";
}

/// Not through Options::set, which would look for the places on this machine.
void changePlaces(config::Options& options,
                  const std::function<std::string(const config::OptionSpec&, const std::string&)>& change) {
    Json changed = options;
    for (const config::OptionSpec& spec : config::optionTable()) {
        Json& value = changed["values"][std::string(spec.name)];
        value = config::withPlacesChanged(spec, value,
                                          [&](const std::string& place) { return change(spec, place); });
    }
    options = changed.get<config::Options>();
}

}  // namespace

Host::Host(std::string name) : name_(std::move(name)) {
    if (!name_.empty() && !isHostName(name_)) {
        throw InputError(
            "{:.80} is not an SSH name; give a name such as gpu-box or me@gpu-box, and put ports and keys in "
            "~/.ssh/config",
            name_);
    }
}

Host Host::of(const fs::path& path) {
    return Host(RemotePath::behind(path).value_or(RemotePath()).host);
}

fs::path Host::ownPathOf(const fs::path& mirror) const {
    const std::optional<RemotePath> remote = RemotePath::behind(mirror);
    if (remote && remote->host != name_) {
        throw InputError("{} is on another machine than the run; copy it there first", shownPath(mirror));
    }
    return remote ? remote->path : mirror;
}

Crossing Host::outward(Reporter*& reporter) const {
    return {.path = [this](fs::path& path) { path = ownPathOf(path); },
            .options =
                [this](config::Options& options) {
                    changePlaces(options, [this](const config::OptionSpec& /*spec*/,
                                                 const std::string& place) { return ownPathOf(place); });
                },
            .reporter = [&reporter](ReporterSlot& slot) { reporter = slot.reporter; }};
}

Crossing Host::inward() const {
    // Nothing that a host names may pass for a file of this machine, which would then be written, or sent to
    // it.
    const auto placeHere = [this](const config::OptionSpec& spec, const std::string& place) -> std::string {
        std::error_code hidden;
        const bool isPath = spec.type == config::OptionType::Path || place.starts_with('/') ||
                            place.starts_with('~') || fs::exists(place, hidden);
        return isPath ? mirrorOf(place).native() : place;
    };
    return {.path = [this](fs::path& path) { path = path.empty() ? path : mirrorOf(path); },
            .options =
                [placeHere](config::Options& options) {
                    for (const config::OptionSpec& spec : config::optionTable()) {
                        if (!spec.saved || spec.type == config::OptionType::Settings) {
                            options.set(spec.name, nullptr);
                        }
                    }
                    changePlaces(options, placeHere);
                }};
}

std::shared_ptr<Connection> Host::connection() const {
    const std::scoped_lock lock(hostLinks().mutex);
    HostLink& link = hostLinks().byName[name_];
    if (link.connection && link.connection->wasGreeted()) {
        link.pauseSeconds = 0;
    }
    // Until the next try, the ended connection answers with its cause.
    if (!link.connection || (link.connection->hasEnded() && link.sinceTried.seconds() >= link.pauseSeconds)) {
        link = {std::make_shared<Connection>(name_),
                {},
                std::clamp(2 * link.pauseSeconds, 1.0, kLongestPauseSeconds)};
    }
    return link.connection;
}

bool Host::isConnected() const {
    const std::scoped_lock lock(hostLinks().mutex);
    const std::shared_ptr<Connection>& own = hostLinks().byName[name_].connection;
    return own && own->wasGreeted() && !own->hasEnded();
}

void Host::disconnect() const {
    const std::scoped_lock lock(hostLinks().mutex);
    if (const HostLink link = std::exchange(hostLinks().byName[name_], {}); link.connection) {
        link.connection->close();
    }
}

void Host::disconnectAll() {
    const std::scoped_lock lock(hostLinks().mutex);
    for (const auto& [name, link] : std::exchange(hostLinks().byName, {})) {
        if (link.connection) {
            link.connection->close();
        }
    }
}

std::vector<std::string> addedHosts() {
    const auto list = train::loadStateFile<AddedHostList>(addedHostsFile());
    return {list.hosts.begin(), list.hosts.end()};
}

void setHostAdded(const std::string& name, bool isAdded) {
    train::changeStateFile<AddedHostList>(addedHostsFile(), [&](AddedHostList& list) {
        list.hosts.erase(name);
        if (isAdded) {
            list.hosts.insert(name);
        }
    });
}

std::string resolveAddedHost(const std::string& text) {
    const size_t colon = text.find(':');
    const bool isAdded =
        colon != std::string::npos && std::ranges::count(addedHosts(), text.substr(0, colon)) > 0;
    const std::optional<RemotePath> remote = isAdded ? RemotePath::parse(text) : std::nullopt;
    return remote ? remote->mirror().native() : text;
}

}  // namespace wavtune::commands
