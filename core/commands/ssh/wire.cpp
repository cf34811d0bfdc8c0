#include "core/commands/ssh/wire.h"

#include <bit>

#include <unistd.h>
#include <zlib.h>

#include "core/base/error.h"

namespace wavtune::commands {
namespace {

constexpr int64_t kMaxWireBytes = 1024 * kMiB;
constexpr int64_t kMaxBytesBeforeGreeting = 64 * int64_t{1024};

/// Little-endian, as are all machines that wavtune runs on.
struct WireHeader {
    uint32_t jsonBytes;
    uint32_t attachedBytes;
    uint32_t deflatedBytes;  ///< of the two together; 0 if they follow as they are
};
using WireHeaderBytes = std::array<char, sizeof(WireHeader)>;

std::string deflated(std::string_view bytes) {
    uLongf size = compressBound(bytes.size());
    std::string packed(size, '\0');
    compress2(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()),
              bytes.size(), Z_BEST_SPEED);
    packed.resize(size);
    return packed;
}

/// Text shrinks tenfold, while weights and sound would only be slowed down. A sample tells them apart.
bool deflatesWell(std::string_view bytes) {
    const std::string_view sample = bytes.substr(bytes.size() / 2, 4096);
    return 3 * deflated(sample).size() < 2 * sample.size();
}

}  // namespace

void Wire::send(const WireMessage& message) {
    std::string body = toLine(message.content);
    if (std::ssize(body) + std::ssize(message.attachment) > kMaxWireBytes) {
        throw InputError("this is too much to send between machines, at over {} MiB; do it on the server",
                         kMaxWireBytes / kMiB);
    }
    WireHeader header{static_cast<uint32_t>(body.size()), static_cast<uint32_t>(message.attachment.size()),
                      0};
    body += message.attachment;
    if (deflatesWell(body)) {
        body = deflated(body);
        header.deflatedBytes = static_cast<uint32_t>(body.size());
    }
    body.insert(0, std::bit_cast<WireHeaderBytes>(header).data(), sizeof(header));
    const std::scoped_lock lock(sending_);
    writeAll(output_, body, "to the connection");
}

std::optional<WireMessage> Wire::receive() {
    WireHeaderBytes start{};
    if (!readExactly(start)) {
        return std::nullopt;
    }
    const auto header = std::bit_cast<WireHeader>(start);
    uLongf size = uLongf{header.jsonBytes} + header.attachedBytes;
    if (std::max<int64_t>(static_cast<int64_t>(size), header.deflatedBytes) > kMaxWireBytes) {
        throw std::runtime_error("it sent something that is not a message");
    }
    std::string body(header.deflatedBytes > 0 ? header.deflatedBytes : size, '\0');
    if (!readExactly(body)) {
        return std::nullopt;
    }
    if (header.deflatedBytes > 0) {
        const std::string packed = std::exchange(body, std::string(size, '\0'));
        if (uncompress(reinterpret_cast<Bytef*>(body.data()), &size,
                       reinterpret_cast<const Bytef*>(packed.data()), packed.size()) != Z_OK) {
            throw std::runtime_error("it sent a damaged message");
        }
    }
    return WireMessage{parseJson(std::string_view(body).substr(0, header.jsonBytes), "its message"),
                       body.substr(header.jsonBytes)};
}

std::optional<std::string> Wire::receiveGreeting() {
    std::string line;
    char next = 0;
    for (int64_t count = 0; count < kMaxBytesBeforeGreeting && readExactly({&next, 1}); ++count) {
        if (next != '\n') {
            line += next;
        } else if (line.starts_with(kGreetingPrefix)) {
            return line.substr(kGreetingPrefix.size());
        } else {
            line.clear();
        }
    }
    return std::nullopt;
}

bool Wire::readExactly(std::span<char> bytes) {
    while (!bytes.empty()) {
        const ssize_t got = read(input_.get(), bytes.data(), bytes.size());
        if (got == 0 || (got < 0 && errno != EINTR)) {
            return false;
        }
        bytes = bytes.subspan(std::max<ssize_t>(got, 0));
    }
    return true;
}

}  // namespace wavtune::commands
