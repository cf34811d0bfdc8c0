#pragma once

#include <mutex>
#include <optional>

#include "core/base/json.h"

namespace wavtune::launch {

/// Messages between two of a run's processes: JSON objects, one a line, each with a "kind".
class Channel {
public:
    explicit Channel(FileDescriptor socket) : socket_(std::move(socket)) {}

    const FileDescriptor& socket() const { return socket_; }

    /// Any thread may send. What is sent to a peer that has gone is dropped.
    void send(const std::string& kind, Json message = Json::object(), std::string_view attachment = {});

    struct Message {
        std::string kind;
        Json content;
        std::string attachment;
    };

    /// The next message, if all of it has come. Does not block. Anything that is not a message closes the
    /// channel, and so does an attachment, unless `takesAttachments`.
    std::optional<Message> receive(bool takesAttachments = false);

    /// False once receive() has found that no more will come.
    bool isOpen() const { return open_; }

private:
    std::optional<Message> takeMessage(bool takesAttachments);

    FileDescriptor socket_;
    std::mutex sending_;
    std::string received_;
    bool open_ = true;
};

}  // namespace wavtune::launch
