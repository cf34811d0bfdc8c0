#include "core/launch/workers/agent_store.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include "core/launch/workers/sockets.h"

namespace wavtune::launch {
namespace {

// From torch/csrc/distributed/c10d/TCPStoreBackend.hpp.
enum class StoreQuery : uint8_t { Validate = 0, Set = 1, Get = 3, Check = 5 };
constexpr uint32_t kStoreMagic = 0x3C85F7CE;
constexpr uint8_t kStoreHasKeys = 0;

template <class T>
std::string storeBytes(T value) {
    return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string withLength(const std::string& bytes) {
    return storeBytes<uint64_t>(bytes.size()) + bytes;
}

std::string leaderPortKey() {
    return withLength("/wavtune/leader_port");
}

template <class T>
std::optional<T> storeAnswer(const FileDescriptor& store) {
    T value{};
    const bool whole = recv(store.get(), &value, sizeof(value), MSG_WAITALL) == sizeof(value);
    return whole ? std::optional(value) : std::nullopt;
}

/// Sends `queries`, and returns the connection if the store then has the key.
FileDescriptor storeWithKey(const LaunchedRank& place, const std::string& queries) {
    FileDescriptor store = connectTo(place.host, place.port, AF_UNSPEC);
    const std::string greeting = storeBytes(StoreQuery::Validate) + storeBytes(kStoreMagic);
    const std::string check = storeBytes(StoreQuery::Check) + storeBytes<uint64_t>(1) + leaderPortKey();
    const bool hasKey =
        store && sendBytes(store, greeting + queries + check) && storeAnswer<uint8_t>(store) == kStoreHasKeys;
    return hasKey ? std::move(store) : FileDescriptor();
}

}  // namespace

void postLeaderPort(const LaunchedRank& place, int port) {
    if (!storeWithKey(place, storeBytes(StoreQuery::Set) + leaderPortKey() + withLength(storeBytes(port)))) {
        throw std::runtime_error(fmt::format("torchrun does not answer at {}:{}; check its --master_addr",
                                             place.host, place.port));
    }
}

int postedLeaderPort(const LaunchedRank& place) {
    const FileDescriptor store = storeWithKey(place, "");
    const bool comes = store && sendBytes(store, storeBytes(StoreQuery::Get) + leaderPortKey()) &&
                       storeAnswer<uint64_t>(store) == sizeof(int);
    return comes ? storeAnswer<int>(store).value_or(0) : 0;
}

}  // namespace wavtune::launch
