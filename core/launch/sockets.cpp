#include "core/launch/sockets.h"

#include <array>
#include <memory>
#include <system_error>

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/tcp.h>

namespace wavtune {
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

}  // namespace

FileDescriptor listenOn(int port, bool loopbackOnly) {
    FileDescriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (port != 0) {
        // An earlier run's connections must not hold the port once it has stopped listening.
        enableSocketOption(listener, SOL_SOCKET, SO_REUSEADDR);
    }
    const sockaddr_in address{.sin_family = AF_INET,
                              .sin_port = htons(static_cast<uint16_t>(port)),
                              .sin_addr = {htonl(loopbackOnly ? INADDR_LOOPBACK : INADDR_ANY)}};
    if (bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0 &&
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
    const addrinfo wanted{.ai_family = family, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found) != 0) {
        return FileDescriptor();
    }
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
    for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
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
    ifaddrs* found = nullptr;
    getifaddrs(&found);
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(found, freeifaddrs);
    for (const ifaddrs* entry = found; entry != nullptr; entry = entry->ifa_next) {
        if (entry->ifa_addr != nullptr && entry->ifa_addr->sa_family == AF_INET &&
            dotted(*reinterpret_cast<const sockaddr_in*>(entry->ifa_addr)) == address) {
            return entry->ifa_name;
        }
    }
    return "";
}

bool isLoopback(const std::string& host) {
    return host == "localhost" || host == "::1" || host.starts_with("127.");
}

}  // namespace wavtune
