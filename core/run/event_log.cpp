#include "core/run/event_log.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/json.h"

namespace wavtune {
namespace {

constexpr size_t kMaxEventBytes = kMiB;

template <size_t Index = 0>
std::optional<Event> eventNamed(const std::string& name, const Json& json) {
    if constexpr (Index == std::variant_size_v<Event>) {
        return std::nullopt;
    } else {
        using Candidate = std::variant_alternative_t<Index, Event>;
        return name == Candidate::kName ? Event(json.get<Candidate>()) : eventNamed<Index + 1>(name, json);
    }
}

std::optional<TimedEvent> parseEvent(std::string_view line) {
    try {
        const Json json = parseJson(line, "an event");
        std::optional<Event> event = eventNamed(json.at("event").get<std::string>(), json);
        return event ? std::optional(TimedEvent{json.value("time", 0.0), std::move(*event)}) : std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    } catch (const Json::exception&) {
        return std::nullopt;
    }
}

}  // namespace

EventWriter::EventWriter(const fs::path& file)
    : path_(file), file_(openFile(file, O_RDWR | O_CREAT | O_APPEND)) {
    // A crash may have torn the last line; the next event must not be glued to it.
    const off_t size = lseek(file_.get(), 0, SEEK_END);
    if (size > 0 && readAt(file_, size - 1, 1) != "\n") {
        writeAll(file_, "\n", path_);
    }
}

void EventWriter::write(const Event& event) {
    Json json;
    std::visit(
        [&json]<class Kind>(const Kind& kind) {
            json = kind;
            json["event"] = Kind::kName;
        },
        event);
    json["time"] = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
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

std::vector<TimedEvent> EventReader::poll() {
    std::vector<TimedEvent> events;
    const FileDescriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    while (file) {
        const std::string block = readAt(file, offset_, kMiB / 16);
        if (block.empty()) {
            break;
        }
        offset_ += std::ssize(block);
        std::string_view rest = block;
        for (size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
            if (auto event = parseEvent(unfinishedLine_.append(rest.substr(0, end)))) {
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

}  // namespace wavtune
