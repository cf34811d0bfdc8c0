#include "core/launch/workers/sockets.h"

#include <algorithm>
#include <array>
#include <memory>
#include <system_error>
#include <vector>

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>

namespace wavtune::launch {
namespace {

constexpr time_t kConnectSeconds = 3;
constexpr time_t kTransferSeconds = 30;

void limitWaits(const FileDescriptor& socket, time_t seconds) {
    const timeval limit{.tv_sec = seconds};
    setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
    setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
}

void enableSocketOption(const FileDescriptor& socket, int level, int option) {
    const int on = 1;
    setsockopt(socket.get(), level, option, &on, sizeof(on));
}

FileDescriptor tunedForMessages(FileDescriptor socket) {
    if (socket) {
        limitWaits(socket, kTransferSeconds);
        enableSocketOption(socket, IPPROTO_TCP, TCP_NODELAY);
    }
    return socket;
}

sockaddr_in ownEndOf(const FileDescriptor& socket) {
    sockaddr_in address{};
    socklen_t size = sizeof(address);
    getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return address;
}

std::string dotted(const sockaddr_in& address) {
    std::array<char, INET_ADDRSTRLEN> text{};
    inet_ntop(AF_INET, &address.sin_addr, text.data(), text.size());
    return text.data();
}

/// Null if the name is unknown.
std::unique_ptr<addrinfo, void (*)(addrinfo*)> resolveHost(const std::string& host, int port, int family) {
    const addrinfo wanted{.ai_family = family, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    const bool isKnown = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found) == 0;
    return {isKnown ? found : nullptr, freeaddrinfo};
}

struct NetworkInterface {
    std::string name;
    std::string address;  ///< IPv4
};

/// Those that are up, and have a link.
std::vector<NetworkInterface> runningInterfaces() {
    ifaddrs* found = nullptr;
    getifaddrs(&found);
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(found, freeifaddrs);
    std::vector<NetworkInterface> interfaces;
    for (const ifaddrs* entry = found; entry != nullptr; entry = entry->ifa_next) {
        if (entry->ifa_addr != nullptr && entry->ifa_addr->sa_family == AF_INET &&
            (entry->ifa_flags & IFF_RUNNING) != 0) {
            interfaces.push_back(
                {entry->ifa_name, dotted(*reinterpret_cast<const sockaddr_in*>(entry->ifa_addr))});
        }
    }
    return interfaces;
}

}  // namespace

FileDescriptor listenOn(const std::string& address, int port) {
    FileDescriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (port != 0) {
        // An earlier run's connections must not hold the port once it has stopped listening.
        enableSocketOption(listener, SOL_SOCKET, SO_REUSEADDR);
    }
    const sockaddr_in place{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<uint16_t>(port)),
                            .sin_addr = {inet_addr(address.c_str())}};
    if (bind(listener.get(), reinterpret_cast<const sockaddr*>(&place), sizeof(place)) == 0 &&
        listen(listener.get(), SOMAXCONN) == 0) {
        return listener;
    }
    if (const int code = errno; code != EADDRINUSE || port == 0) {
        throw std::system_error(code, std::generic_category(), "cannot listen for the other ranks");
    }
    return FileDescriptor();
}

FileDescriptor acceptFrom(const FileDescriptor& listener) {
    return tunedForMessages(FileDescriptor(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)));
}

FileDescriptor connectTo(const std::string& host, int port, int family) {
    const auto found = resolveHost(host, port, family);
    for (const addrinfo* entry = found.get(); entry != nullptr; entry = entry->ai_next) {
        FileDescriptor connection(socket(entry->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
        limitWaits(connection, kConnectSeconds);
        if (connect(connection.get(), entry->ai_addr, entry->ai_addrlen) == 0) {
            return tunedForMessages(std::move(connection));
        }
    }
    return FileDescriptor();
}

bool sendBytes(const FileDescriptor& socket, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t sent = send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (sent >= 0) {
            bytes.remove_prefix(sent);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

int portOf(const FileDescriptor& socket) {
    return ntohs(ownEndOf(socket).sin_port);
}

std::string addressOf(const FileDescriptor& socket) {
    return dotted(ownEndOf(socket));
}

std::string interfaceWith(const std::string& address) {
    const std::vector<NetworkInterface> interfaces = runningInterfaces();
    const auto found = std::ranges::find(interfaces, address, &NetworkInterface::address);
    return found == interfaces.end() ? "" : found->name;
}

std::string ownAddressFor(const std::string& host) {
    bool namesLoopback = false;
    const auto found = resolveHost(host, 0, AF_INET);
    for (const addrinfo* entry = found.get(); entry != nullptr; entry = entry->ai_next) {
        std::string address = dotted(*reinterpret_cast<const sockaddr_in*>(entry->ai_addr));
        if (!isLoopback(address) && !interfaceWith(address).empty()) {
            return address;
        }
        namesLoopback = namesLoopback || isLoopback(address);
    }
    if (!namesLoopback) {
        return "";
    }
    // Debian and Ubuntu give a machine's own name the address 127.0.1.1, which no other can reach.
    const std::vector<NetworkInterface> interfaces = runningInterfaces();
    const auto outward = std::ranges::find_if_not(interfaces, isLoopback, &NetworkInterface::address);
    return outward == interfaces.end() ? kLoopback : outward->address;
}

bool isLoopback(const std::string& host) {
    return host == "localhost" || host == "::1" || host.starts_with("127.");
}

}  // namespace wavtune::launch
