#pragma once

#include <array>
#include <bitset>
#include <string_view>

#include <ATen/core/Tensor.h>

/// The order that CUDA guarantees, as vector clocks. The simulated device does all work at once, on the
/// thread that asks for it; these clocks tell whether a GPU could have done it in another order.
///
/// Work follows the earlier work of its stream, the events that its stream has waited for, and whatever its
/// thread has waited for. Futures and locks cannot be seen from here. So a thread that uses the default
/// stream is taken to know of every wait that has ended on any thread. Other threads know only of their own.
namespace wavtune::simulated {

constexpr c10::StreamId kDefaultStream = 0;
constexpr c10::StreamId kCollectiveStream = 1;
constexpr c10::StreamId kFirstPoolStream = 2;
constexpr c10::StreamId kStreamCount = kFirstPoolStream + 32;

/// For each stream, how many of its launches have surely ended.
using VectorClock = std::array<int64_t, kStreamCount>;
using StreamSet = std::bitset<kStreamCount>;

struct ByteRange {
    uintptr_t begin = 0;
    uintptr_t end = 0;

    bool overlaps(ByteRange other) const { return begin < other.end && other.begin < end; }
};

/// From a tensor's first byte to its last, gaps included.
ByteRange rangeOf(const at::Tensor& tensor);

/// Of this thread.
c10::StreamId& currentStream();

/// Ends the process if another stream's work on the same bytes may not have ended, and one of the two writes.
void enqueue(std::string_view name, c10::StreamId stream, at::TensorList reads, at::TensorList writes);

/// CUDA's caching allocator may hand freed memory to the next work on the stream that allocated it. It first
/// waits only for the streams that were `recorded`.
void enqueueFree(ByteRange range, c10::StreamId stream, StreamSet recorded);

VectorClock recordEvent(c10::StreamId stream);
void makeStreamWait(c10::StreamId stream, const VectorClock& event);
void makeThreadWait(const VectorClock& event);

/// Whether any thread has waited for it. Until then the device counts as still busy with it.
bool hasEnded(const VectorClock& event);

/// Call it once for each wait of that kind. True for the one that SIMULATED_MISSING_WAIT names.
bool omitsWait(std::string_view kind);

}  // namespace wavtune::simulated
