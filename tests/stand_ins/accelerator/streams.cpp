#include "tests/stand_ins/accelerator/streams.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <sstream>

namespace wavtune::simulated {
namespace {

struct Access {
    std::string_view name;
    int64_t launch = 0;  ///< its number on its stream, from 1
};

/// The last access to each byte. A stream's earlier accesses end before it, so they need not be kept.
class LastAccesses {
public:
    void assign(ByteRange range, Access access) {
        erase(range);
        byEnd_.emplace(range.end, Span{range.begin, access});
    }

    void erase(ByteRange range) {
        auto span = byEnd_.upper_bound(range.begin);
        while (span != byEnd_.end() && span->second.begin < range.end) {
            if (span->second.begin < range.begin) {
                byEnd_.emplace(range.begin, span->second);
            }
            if (span->first > range.end) {
                span->second.begin = range.end;
                return;
            }
            span = byEnd_.erase(span);
        }
    }

    /// An access to `range` that is not among the stream's first `ended` launches.
    const Access* findUnended(ByteRange range, int64_t ended) const {
        for (auto span = byEnd_.upper_bound(range.begin);
             span != byEnd_.end() && span->second.begin < range.end; ++span) {
            if (span->second.access.launch > ended) {
                return &span->second.access;
            }
        }
        return nullptr;
    }

private:
    struct Span {
        uintptr_t begin;
        Access access;
    };

    std::map<uintptr_t, Span> byEnd_;
};

struct StreamHistory {
    VectorClock clock{};
    LastAccesses reads;
    LastAccesses writes;
};

struct DeviceHistory {
    std::mutex mutex;
    std::map<c10::StreamId, StreamHistory> streams;
    VectorClock knownToAnyThread{};
    std::set<std::string, std::less<>> names;  ///< what each Access::name points into
};

/// Never destroyed, since static tensors may be freed after it.
DeviceHistory& history() {
    static auto* all = new DeviceHistory;
    return *all;
}

thread_local VectorClock knownToThisThread{};

void join(VectorClock& clock, const VectorClock& other) {
    std::ranges::transform(clock, other, clock.begin(), std::ranges::max);
}

/// What this thread queues next on the stream comes after all that the thread knows to have ended.
StreamHistory& queueOn(c10::StreamId id) {
    if (id == kDefaultStream) {
        join(knownToThisThread, history().knownToAnyThread);
    }
    StreamHistory& stream = history().streams[id];
    join(stream.clock, knownToThisThread);
    return stream;
}

std::string describeAccess(std::string_view name, bool writes, c10::StreamId stream) {
    return c10::str(name, writes ? " writes" : " reads", " on ",
                    stream == kDefaultStream      ? "the default stream"
                    : stream == kCollectiveStream ? "the collectives' stream"
                                                  : c10::str("stream ", stream));
}

/// Not a plain exception, which the product might catch and recover from. The worker reports this one.
[[noreturn]] void endAtRace(const std::string& later, const std::string& earlier) {
    try {
        throw std::logic_error(c10::str("race on the simulated device: ", later, " what ", earlier,
                                        ", with no wait between them"));
    } catch (const std::logic_error&) {
        std::terminate();
    }
}

void requireOrder(std::string_view name, bool writes, ByteRange range, c10::StreamId stream,
                  const VectorClock& ended) {
    for (const auto& [id, other] : history().streams) {
        if (other.clock[id] <= ended[id]) {
            continue;
        }
        const Access* write = other.writes.findUnended(range, ended[id]);
        const Access* earlier =
            write == nullptr && writes ? other.reads.findUnended(range, ended[id]) : write;
        if (earlier != nullptr) {
            endAtRace(describeAccess(name, writes, stream),
                      describeAccess(earlier->name, write != nullptr, id));
        }
    }
}

}  // namespace

ByteRange rangeOf(const at::Tensor& tensor) {
    if (!tensor.defined() || tensor.numel() == 0) {
        return {};
    }
    int64_t values = 1;
    for (int64_t dim = 0; dim < tensor.dim(); ++dim) {
        values += (tensor.size(dim) - 1) * tensor.stride(dim);
    }
    const auto begin = reinterpret_cast<uintptr_t>(tensor.const_data_ptr());
    return {begin, begin + values * tensor.element_size()};
}

c10::StreamId& currentStream() {
    thread_local c10::StreamId stream = kDefaultStream;
    return stream;
}

void enqueue(std::string_view name, c10::StreamId stream, at::TensorList reads, at::TensorList writes) {
    const std::scoped_lock lock(history().mutex);
    StreamHistory& own = queueOn(stream);
    const Access access{*history().names.emplace(name).first, ++own.clock[stream]};
    for (const bool isWrite : {true, false}) {
        for (const at::Tensor& tensor : isWrite ? writes : reads) {
            if (const ByteRange range = rangeOf(tensor); range.begin < range.end) {
                requireOrder(name, isWrite, range, stream, own.clock);
                (isWrite ? own.writes : own.reads).assign(range, access);
            }
        }
    }
}

void enqueueFree(ByteRange range, c10::StreamId stream, StreamSet recorded) {
    const std::scoped_lock lock(history().mutex);
    VectorClock ended = history().streams[stream].clock;
    join(ended, history().knownToAnyThread);
    for (const auto& [id, other] : history().streams) {
        ended[id] = recorded[id] ? other.clock[id] : ended[id];
    }
    requireOrder("the next user of freed memory", /*writes=*/true, range, stream, ended);
    for (auto& [id, other] : history().streams) {
        other.reads.erase(range);
        other.writes.erase(range);
    }
}

VectorClock recordEvent(c10::StreamId stream) {
    const std::scoped_lock lock(history().mutex);
    return queueOn(stream).clock;
}

void makeStreamWait(c10::StreamId stream, const VectorClock& event) {
    const std::scoped_lock lock(history().mutex);
    join(history().streams[stream].clock, event);
}

void makeThreadWait(const VectorClock& event) {
    const std::scoped_lock lock(history().mutex);
    join(knownToThisThread, event);
    join(history().knownToAnyThread, event);
}

bool hasEnded(const VectorClock& event) {
    const std::scoped_lock lock(history().mutex);
    return std::ranges::equal(event, history().knownToAnyThread, std::less_equal());
}

bool omitsWait(std::string_view kind) {
    static const auto planted = [] {
        const char* text = std::getenv("SIMULATED_MISSING_WAIT");
        std::pair<std::string, int64_t> parsed;
        std::istringstream(text != nullptr ? text : "") >> parsed.first >> parsed.second;
        return parsed;
    }();
    static std::atomic<int64_t> seen = 0;
    return kind == planted.first && ++seen == planted.second;
}

}  // namespace wavtune::simulated
