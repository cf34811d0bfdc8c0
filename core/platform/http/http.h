#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace wavtune::platform {

/// A request that brought no usable answer.
class HttpError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The server could not be reached, stalled, failed, or broke off its reply: trying again may help.
class NetworkError : public HttpError {
public:
    using HttpError::HttpError;
};

struct HttpReply {
    long status = 0;
    std::map<std::string, std::string> headers;  ///< by lower-case name
    std::string redirect;                        ///< an absolute URL, or empty

    bool succeeded() const { return status >= 200 && status < 300; }
    /// Empty if the reply has none.
    std::string header(const std::string& name) const {
        return headers.contains(name) ? headers.at(name) : "";
    }
};

struct HttpRequest {
    std::string url;
    std::vector<std::string> headers;  ///< "Name: value"
    long stallSeconds = 10;            ///< how long the server may stay silent
    /// Takes a successful reply's body piece by piece, and may throw. Without it the request is a HEAD.
    std::function<void(const HttpReply& reply, std::string_view piece)> receive;
    bool followsRedirects = false;
    /// "POST" or "PUT", with `body`. It needs `receive`.
    const char* method = nullptr;
    std::string_view body;
};

/// Keeps its connections open between requests. For one thread at a time.
class HttpSession {
public:
    HttpSession();

    /// Throws NetworkError, or Stopped within a second of a signal.
    HttpReply send(const HttpRequest& request);

private:
    std::unique_ptr<void, void (*)(void*)> curl_;
};

/// Whether two URLs have the same scheme, host and port.
bool haveSameOrigin(const std::string& first, const std::string& second);

/// Percent-encodes one segment of a URL's path.
std::string escapeUrlSegment(const std::string& segment);

/// Where a link on the page at `base` leads. Throws NetworkError if either is malformed.
std::string resolveUrl(const std::string& base, const std::string& link);

}  // namespace wavtune::platform
