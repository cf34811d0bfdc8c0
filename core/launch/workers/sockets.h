#pragma once

#include <string>
#include <string_view>

#include "core/base/files.h"

namespace wavtune::launch {

inline constexpr const char* kLoopback = "127.0.0.1";

/// A listener at one IPv4 address of this machine. It does not block. With port 0 the system picks a free
/// one. Empty if the port is taken.
FileDescriptor listenOn(const std::string& address, int port);

/// Empty if no connection is waiting.
FileDescriptor acceptFrom(const FileDescriptor& listener);

/// Empty if nothing answers there. With `family` AF_INET it tries only IPv4 addresses.
FileDescriptor connectTo(const std::string& host, int port, int family);

/// False if the peer has gone, or has taken nothing for half a minute.
bool sendBytes(const FileDescriptor& socket, std::string_view bytes);

/// Of an IPv4 socket's own end.
int portOf(const FileDescriptor& socket);
std::string addressOf(const FileDescriptor& socket);

/// The network interface that has this IPv4 address; empty if none has.
std::string interfaceWith(const std::string& address);

/// The IPv4 address at which other machines reach this one as `host`; empty if `host` is another machine.
std::string ownAddressFor(const std::string& host);

bool isLoopback(const std::string& host);

}  // namespace wavtune::launch
