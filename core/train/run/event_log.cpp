#include "core/train/run/event_log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/record_reader.h"
#include "core/platform/devices/usage.h"

namespace wavtune::train {
namespace {

constexpr size_t kMaxEventBytes = kMiB;
/// A run writes each second, but a network mount lags, and clocks differ.
constexpr double kLongestHealthySilence = 300;

int64_t inodeOf(const fs::path& file) {
    struct stat status {};
    return stat(file.c_str(), &status) == 0 ? static_cast<int64_t>(status.st_ino) : 0;
}

template <size_t Index = 0>
std::optional<Event> eventNamed(std::string_view name, simdjson::dom::element object) {
    if constexpr (Index == std::variant_size_v<Event>) {
        return std::nullopt;
    } else {
        using Candidate = std::variant_alternative_t<Index, Event>;
        if (name != Candidate::kName) {
            return eventNamed<Index + 1>(name, object);
        }
        Candidate event;
        return readQuickly(object, event) ? std::optional<Event>(std::move(event)) : std::nullopt;
    }
}

std::optional<TimedEvent> parseEvent(simdjson::dom::parser& parser, const std::string& line) {
    simdjson::dom::element object;
    std::string_view name;
    if (parser.parse(line).get(object) != simdjson::SUCCESS ||
        object["event"].get(name) != simdjson::SUCCESS) {
        return std::nullopt;
    }
    std::optional<Event> event = eventNamed(name, object);
    if (!event) {
        return std::nullopt;
    }
    double time = 0;
    return TimedEvent{object["time"].get(time) == simdjson::SUCCESS ? time : 0, std::move(*event)};
}

}  // namespace

double eventTimeNow() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

RunOrigin ownOrigin(const fs::path& log) {
    return {platform::hostName(), getpid(), birthOf(getpid()), environmentValue("SLURM_JOB_ID"), log,
            inodeOf(log)};
}

EventWriter::EventWriter(const fs::path& file)
    : path_(file), file_(openFile(file, O_RDWR | O_CREAT | O_APPEND)) {
    endTornLine(file_, path_);
}

void EventWriter::write(const Event& event) {
    Json json;
    std::visit(
        [&json]<class Kind>(const Kind& kind) {
            json = kind;
            json["event"] = Kind::kName;
        },
        event);
    json["time"] = eventTimeNow();
    writeAll(file_, toLine(json) + '\n', path_);
}

void EventWriter::progress(const Progress& update) {
    const auto now = std::chrono::steady_clock::now();
    if (update.done == 0 || update.done == update.total ||
        now - lastProgress_ > std::chrono::milliseconds(500)) {
        lastProgress_ = now;
        write(ProgressEvent{update});
    }
}

std::vector<TimedEvent> EventReader::poll(int64_t maxBytes) {
    simdjson::dom::parser parser;
    const int64_t start = offset_;
    hasMore_ = false;
    std::vector<TimedEvent> events;
    const FileDescriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    while (file && !hasMore_) {
        const std::string block = readAt(file, offset_, kMiB / 16);
        if (block.empty()) {
            break;
        }
        offset_ += std::ssize(block);
        hasMore_ = offset_ - start >= maxBytes;
        std::string_view rest = block;
        for (size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
            if (auto event = parseEvent(parser, unfinishedLine_.append(rest.substr(0, end)))) {
                events.push_back(std::move(*event));
            }
            unfinishedLine_.clear();
            rest.remove_prefix(end + 1);
        }
        if (unfinishedLine_.size() < kMaxEventBytes) {
            unfinishedLine_ += rest;
        }
    }
    return events;
}

RunNews RunFollower::poll(const RunProcess* process) {
    RunNews news;
    // Life is checked first: a run that ends between the two looks then shows its last event, not a crash.
    news.isProcessAlive = process != nullptr && process->isAlive();
    news.hasOwner = folder_.owner().has_value();
    news.startsOver = reopenIfReplaced();
    if (log_) {
        constexpr int64_t kBytesPerPart = 8 * kMiB;
        news.events = reader_.poll(kBytesPerPart);
        news.hasMore = reader_.hasMore();
    }
    for (const TimedEvent& timed : news.events) {
        newestTime_ = timed.time;
        if (const auto* start = std::get_if<StartEvent>(&timed.event)) {
            origin_ = start->origin;
        }
    }
    const bool isJob = process != nullptr && !process->job().empty();
    news.isJobAlive = isJob && news.isProcessAlive;
    // Slurm knows of its job's end, wherever that ran.
    if (!news.hasOwner && !origin_.host.empty() && !(isJob && process->job() == origin_.job)) {
        lookElsewhere(news);
    }
    std::error_code unreadable;
    news.hasConfig = fs::exists(folder_.config(), unreadable);
    if (process != nullptr) {
        news.lastLogLine = process->lastLogLine();
        news.processFailure = process->failure();
    }
    return news;
}

void RunFollower::lookElsewhere(RunNews& news) const {
    const bool isThisHost = origin_.host == platform::hostName();
    // Containers have names of their own, but share the kernel and its locks.
    const bool isThisKernel = isThisHost || origin_.birth.starts_with(platform::bootId() + '/');
    const bool isThisLog =
        origin_.inode == inodeOf(folder_.events()) || (isThisHost && origin_.log == folder_.events());
    news.isElsewhere = !isThisKernel || !isThisLog;
    news.isAliveElsewhere =
        news.isElsewhere && (isThisHost ? birthOf(origin_.pid) == origin_.birth
                                        : eventTimeNow() - newestTime_ < kLongestHealthySilence);
}

bool RunFollower::reopenIfReplaced() {
    FileDescriptor named(open(folder_.events().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat now {};
    struct stat before {};
    if (!named || fstat(named.get(), &now) != 0) {
        return false;
    }
    if (log_ && fstat(log_.get(), &before) == 0 && before.st_ino == now.st_ino &&
        before.st_dev == now.st_dev) {
        return false;
    }
    log_ = std::move(named);
    reader_ = EventReader(folder_.events());
    return true;
}

}  // namespace wavtune::train
