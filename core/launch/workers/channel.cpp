#include "core/launch/workers/channel.h"

#include <array>

#include <sys/socket.h>

#include "core/base/error.h"
#include "core/launch/workers/sockets.h"

namespace wavtune::launch {

void Channel::send(const std::string& kind, Json message, std::string_view attachment) {
    message.update({{"kind", kind}, {"attached", attachment.size()}});
    const std::scoped_lock lock(sending_);
    if (!sendBytes(socket_, toLine(message) + '\n') || !sendBytes(socket_, attachment)) {
        // Half a message may have gone out, and nothing can follow that.
        shutdown(socket_.get(), SHUT_RDWR);
    }
}

std::optional<Channel::Message> Channel::receive(bool takesAttachments) {
    std::array<char, 1 << 16> block;
    while (open_) {
        if (std::optional<Message> message = takeMessage(takesAttachments)) {
            return message;
        }
        const ssize_t got = recv(socket_.get(), block.data(), block.size(), MSG_DONTWAIT);
        if (got > 0) {
            received_.append(block.data(), got);
        } else if (got < 0 && (errno == EAGAIN || errno == EINTR)) {
            break;
        } else {
            open_ = false;
        }
    }
    return std::nullopt;
}

std::optional<Channel::Message> Channel::takeMessage(bool takesAttachments) {
    const size_t end = received_.find('\n');
    if (end == std::string::npos) {
        open_ = std::ssize(received_) < kMiB;
        return std::nullopt;
    }
    try {
        Json content = parseJson(std::string_view(received_).substr(0, end), "a message");
        const auto attached = content.at("attached").get<size_t>();
        open_ = takesAttachments || attached == 0;
        if (!open_ || received_.size() - end - 1 < attached) {
            return std::nullopt;
        }
        Message message{content.at("kind").get<std::string>(), std::move(content),
                        received_.substr(end + 1, attached)};
        received_.erase(0, end + 1 + attached);
        return message;
    } catch (const InputError&) {
        open_ = false;
    } catch (const Json::exception&) {
        open_ = false;
    }
    return std::nullopt;
}

}  // namespace wavtune::launch
