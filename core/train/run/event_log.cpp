#include "core/train/run/event_log.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/record_reader.h"

namespace wavtune::train {
namespace {

constexpr size_t kMaxEventBytes = kMiB;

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

}  // namespace wavtune::train
